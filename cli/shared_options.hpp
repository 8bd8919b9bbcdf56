#pragma once
// Options that mean the same in every command that has them.

#include "cli/command.hpp"

namespace metavox::options {

Option one_of(std::string name, std::vector<std::string> choices, std::string help, std::string default_value = "");

/// `count` is 0 for any number of them.
Option numbers(std::string name, std::string value_name, std::string help, double min, double max, int count = 0);

/// What completes and narrows the files: --space, --subjects, --select.
Options reading();

/// The files, and those.
Options inputs();

/// --sign, --pool and --transform. Without a default, all signs are kept unless one is asked for.
Options choice(const std::string& default_sign);

/// --voxel-size, --mask, --mask-space, --output-space.
Options grid();

/// --keep-repeats, and those.
Options analysis();

Option keep_repeats();
Option seed();
Option device();
Option format();

/// --resume and --checkpoint-every. A command that has them is shared among ranks.
Options checkpoints();

/// --permutations, --seed, --device, those, and --shard.
Options permutations();

Options threads();

/// -o, --force and --dry-run.
Options output(const std::string& value_name, const std::string& help);

/// Those for a folder, and --no-report.
Options result_folder();

}  // namespace metavox::options
