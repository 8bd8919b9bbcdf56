#include <fmt/format.h>

#include "cli/commands/commands.hpp"

namespace metavox {
namespace {

std::string usage_of(const Option& option) {
  std::string text;
  if (option.is_named()) text = (option.letter != 0 ? fmt::format("-{}, --", option.letter) : "--") + option.name;
  if (option.is_named() && option.type != Option::Type::flag) text += ' ';
  for (const char c : option.placeholder()) text += c == '|' ? "\\|" : std::string(1, c);
  return text;
}

void run(const Invocation& invocation) {
  invocation.out << "# Commands\n\n`metavox reference` prints this page. The exit status is 0 when done, 2 for bad "
                    "input or usage, "
                    "and 1 for anything else.\nResults go to standard output and to files, progress and errors to "
                    "standard error.\n";
  for (const Command& command : commands()) {
    invocation.out << fmt::format("\n## metavox {}\n\n{}.\n", command.name, command.summary);
    if (!command.options.empty()) invocation.out << "\n| Option | Default | Meaning |\n| --- | --- | --- |\n";
    for (const Option& option : command.options) {
      invocation.out << fmt::format("| `{}` | {} | {}{} |\n", usage_of(option),
                                    option.required ? "required" : option.default_value, option.help,
                                    option.max > 0 ? fmt::format(" ({} to {})", option.min, option.max) : "");
    }
  }
}

}  // namespace

Command reference_command() { return {"reference", "Print all commands and options as Markdown", {}, run}; }

}  // namespace metavox
