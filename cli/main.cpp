#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  // A file size limit then fails the write, which is reported and cleaned up, and does not kill the process.
  std::signal(SIGXFSZ, SIG_IGN);
  metavox::clean_up_on_signals();
  return metavox::run_command_line({argv + 1, argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}
