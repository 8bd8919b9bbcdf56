#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/foci/sleuth.hpp"
#include "io/foci/sleuth_line.hpp"

namespace metavox {

std::string sleuth_text(const Literature& literature, Space space) {
  std::string text = fmt::format("// Reference={}\n", space_name(space));
  const auto out = std::back_inserter(text);
  for (std::size_t number = 1; const Experiment& experiment : literature.experiments) {
    std::string name = full_name(experiment);
    std::ranges::replace_if(name, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    const SleuthLine as_read = SleuthLine::parse("// " + name);
    if (as_read.kind != SleuthLine::Kind::name || as_read.text.empty())
      name = fmt::format("Experiment {}: {}", number, name);
    fmt::format_to(out, "// {}\n", name);
    if (experiment.subjects > 0) fmt::format_to(out, "// Subjects={}\n", experiment.subjects);
    for (const Focus& focus : experiment.foci) fmt::format_to(out, "{}\n", fmt::join(focus.mm, "\t"));
    text += '\n';
    ++number;
  }
  return text;
}

}  // namespace metavox
