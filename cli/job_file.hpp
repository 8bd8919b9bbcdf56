#pragma once
// Job files: the same commands and options, in TOML.

#include "cli/command.hpp"
#include "io/formats/files.hpp"

namespace metavox {

struct Step {
  /// Refuses faulty options, with the step's place.
  [[nodiscard]] Arguments arguments() const;

  /// Takes over --force, --resume, --dry-run and --no-report from the command that runs it.
  void inherit_flags(const Arguments& given);

  const Command* command;
  Arguments::Typed typed;
  Path base;
  std::string place;  ///< "job.toml:12"
};

/// With a step for each case of a sweep.
std::vector<Step> read_job(const Path& file);

/// The job that repeats a run into a folder beside its own, for a file in `folder`.
std::string job_text(const std::string& command, const Arguments& arguments, const Path& folder);

/// Whether an option only says how a run goes, and not what it finds.
bool is_incidental(const std::string& option);

const Command& command_named(const std::string& name);

/// The text of such a file, for a copy of its result in another folder.
std::string moved_job_text(const Path& file, const Path& folder);

}  // namespace metavox
