#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/literature/collect.hpp"
#include "io/foci/open.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {

/// An experiment on one line: "name|N|x y z SPACE,...", with - or + after a signed focus.
inline std::string brief(const Experiment& experiment) {
  std::string text = fmt::format("{}|{}|", full_name(experiment), experiment.subjects);
  for (const Focus& focus : experiment.foci) {
    text += fmt::format("{}{} {:.3}{}", &focus == experiment.foci.data() ? "" : ",", fmt::join(focus.mm, " "),
                        space_name(focus.space),
                        focus.sign == Sign::negative   ? "-"
                        : focus.sign == Sign::positive ? "+"
                                                       : "");
  }
  return text;
}

class ReadingTest : public InScratch {
 protected:
  /// Throws if the inputs have errors.
  Literature read_paths(const std::vector<Path>& paths, const Choice& choice = {.sign = SignChoice::both}) {
    findings = Findings();
    InputFiles files;
    const Sources sources = open_sources(paths, files, findings, 2);
    Literature literature = collect(select_all(sources), choice, choice.pool.empty(), findings).literature;
    findings.throw_errors();
    return literature;
  }

  static std::vector<std::string> briefs(const Literature& literature) {
    std::vector<std::string> lines;
    lines.reserve(literature.experiments.size());
    for (const Experiment& experiment : literature.experiments) lines.push_back(brief(experiment));
    return lines;
  }

  std::vector<std::string> read(std::string_view bytes, const std::string& name = "f") {
    return briefs(read_paths({file(name, bytes)}));
  }

  /// Each content must be refused with a message that holds its text.
  void expect_refusals(const std::vector<std::pair<std::string, std::string>>& cases, const std::string& name = "f") {
    for (const auto& entry : cases)
      EXPECT_THAT([&] { read(entry.first, name); }, refuses(entry.second)) << entry.first.substr(0, 200);
  }

  Findings findings;
};

}  // namespace metavox::test
