#include "cli/commands/commands.hpp"
#include "io/inputs/built_in.hpp"

namespace metavox {

Command example_command() {
  return {"example", "Print the example, 21 experiments on pain, as Sleuth text", {}, [](const Invocation& invocation) {
            invocation.out << example_foci();
          }};
}

}  // namespace metavox
