#include <iostream>
#include <metavox/command_line.hpp>
#include <sstream>

int main() {
  std::ostringstream out;
  return metavox::run_command_line({"example"}, out, std::cerr, false) == 0 && !out.str().empty() ? 0 : 1;
}
