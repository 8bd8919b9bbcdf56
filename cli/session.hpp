#pragma once
// What the commands of one process share, and how each is started.

#include <list>

#include "cli/command.hpp"
#include "host/model/findings.hpp"
#include "host/model/source.hpp"
#include "io/formats/array_view.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

/// What --dry-run learns.
struct Rehearsal {
  /// Thrown once the rest of the run can be foreseen.
  struct Enough {
    double seconds_left;
  };

  double bytes = 0;
  double repeats = 1;  ///< Of the first long stage.
  std::vector<std::string> notes{};
};

struct Session {
  /// The steps of a job do not read again what one of the last few has read.
  std::shared_ptr<const Sources> open(const std::vector<Path>& paths, InputFiles& files, Findings& findings,
                                      int threads);

  std::shared_ptr<Peers> peers{};
  std::map<std::string, ArrayView> arrays{};  ///< Matrices in the caller's memory, by the names given as inputs.
  std::vector<Path> shards{};                 ///< Those that merge gives to its command.
  std::optional<Rehearsal> rehearsal{};
  bool resumes_job = false;

  struct Opened {
    std::string key;
    std::shared_ptr<const Sources> sources;
    InputFiles::Log log;
    Findings findings;
  };
  bool keeps_inputs = false;
  std::list<Opened> opened{};
};

/// Runs a command: on all ranks if it can be shared, and else on the first.
void execute(const Command& command, const Invocation& invocation);

}  // namespace metavox
