#pragma once

#include "cli/command.hpp"
#include "host/model/findings.hpp"
#include "io/formats/input_files.hpp"
#include "io/results/checkpoint_folder.hpp"

namespace metavox {

std::optional<Share> shard_of(const Arguments& arguments);

/// The output, or a shard's folder in it.
Path own_output(const Arguments& arguments);

/// Null for a command that has none. All arguments must outlive it.
std::shared_ptr<CheckpointFolder> checkpoints_of(const Invocation& invocation, const InputFiles& files,
                                                 Findings& findings);

}  // namespace metavox
