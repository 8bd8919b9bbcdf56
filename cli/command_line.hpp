#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace metavox {

/// Runs the words that follow "metavox". Returns 0 when done, 2 for bad input or usage, and 1 otherwise.
__attribute__((visibility("default"))) int run_command_line(const std::vector<std::string>& words, std::ostream& out,
                                                            std::ostream& err, bool err_is_terminal);

/// Makes an interrupt, a hang-up or a request to end first save a checkpoint and remove half-written results, and
/// SIGUSR1 save a checkpoint. Call it before any thread starts.
__attribute__((visibility("default"))) void clean_up_on_signals();

}  // namespace metavox
