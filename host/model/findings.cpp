#include "host/model/findings.hpp"

#include <algorithm>
#include <array>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

struct Wording {
  std::string_view name, singular, plural, treatment;
};

const Wording& wording(Finding::Kind kind) {
  static constexpr std::array<Wording, 8> wordings{{
      {"error", "error", "errors", ""},
      {"repeated_focus", "repeated focus", "repeated foci", ""},
      {"empty_experiment", "experiment without foci", "experiments without foci", ", left out"},
      {"duplicate_experiment", "experiment with the same foci as an earlier one",
       "experiments with the same foci as an earlier one", ", kept, but possibly entered twice"},
      {"outside_mask", "focus outside the mask", "foci outside the mask", ", kept in place"},
      {"unknown_space", "experiment of unknown space", "experiments of unknown space", ", taken as MNI"},
      {"other_sign", "experiment with foci of the other sign only", "experiments with foci of the other sign only",
       ", left out"},
      {"skipped_row", "row without coordinates", "rows without coordinates", ", skipped"},
  }};
  return wordings.at(static_cast<std::size_t>(kind));
}

}  // namespace

std::string Finding::place() const {
  if (line > 0) return fmt::format("{}:{}", file, line);
  return experiment.empty() ? file : fmt::format("{}, {}", file, quote(experiment));
}

std::string_view Finding::kind_name() const { return wording(kind).name; }

void Findings::add(Finding finding) {
  if (finding.kind != Finding::Kind::error) {
    if (++counts_[{finding.kind, finding.file}] <= kept_each_) kept_.push_back(std::move(finding));
    return;
  }
  errors_.push_back(std::move(finding));
  if (errors_.size() < max_errors) return;
  errors_.back().message += fmt::format("\n(stopped after {} errors)", max_errors);
  throw_errors();
}

void Findings::add_all(const Findings& others) {
  std::map uncounted = others.counts_;
  for (const Finding& finding : others.kept_) --uncounted[{finding.kind, finding.file}];
  for (const auto* list : {&others.kept_, &others.errors_}) {
    for (const Finding& finding : *list) add(finding);
  }
  for (const auto& [key, count] : uncounted) counts_[key] += count;
  for (const std::string& text : others.remarks_) remark(text);
  faulty_rows += others.faulty_rows;
}

void Findings::error(const std::string& file, std::uint32_t line, std::string message) {
  add({Finding::Kind::error, file, line, {}, std::move(message)});
}

void Findings::remark(std::string text) {
  if (!std::ranges::contains(remarks_, text)) remarks_.push_back(std::move(text));
}

std::size_t Findings::count(Finding::Kind kind) const {
  std::size_t total = kind == Finding::Kind::error ? errors_.size() : 0;
  for (const auto& [key, count] : counts_) total += key.first == kind ? count : 0;
  return total;
}

std::vector<Finding> Findings::errors() const {
  std::vector<Finding> sorted = errors_;
  std::ranges::stable_sort(sorted, {}, [](const Finding& error) { return std::tie(error.file, error.line); });
  return sorted;
}

void Findings::throw_errors() const {
  std::vector<std::string> lines;
  for (const Finding& error : errors()) lines.push_back(error.place() + ": " + error.message);
  if (!lines.empty()) throw InputError("{}", join(lines, "\n"));
}

std::vector<std::string> Findings::notes() const {
  constexpr std::size_t max_lines = 10;
  constexpr std::size_t max_names = 3;
  std::map<std::pair<Finding::Kind, std::string>, std::vector<const Finding*>> groups;
  for (const Finding& finding : kept_) groups[{finding.kind, finding.file}].push_back(&finding);

  std::vector<std::string> notes = remarks_;
  for (const auto& [key, group] : groups) {
    const bool has_lines = group.front()->line > 0;
    std::vector<std::string> places;
    for (std::size_t i = 0; i < std::min(group.size(), has_lines ? max_lines : max_names); ++i) {
      places.push_back(group[i]->line > 0 ? std::to_string(group[i]->line) : quote(group[i]->experiment));
    }
    const std::size_t count = counts_.at(key);
    const bool more = count > places.size();
    places.erase(std::unique(places.begin(), places.end()), places.end());
    const Wording& words = wording(key.first);
    notes.push_back(fmt::format("{}: {}{} ({} {}{})", key.second, count_of(count, words.singular, words.plural),
                                words.treatment,
                                !has_lines   ? "in"
                                : count == 1 ? "line"
                                             : "lines",
                                join(places, ", "), more ? ", ..." : ""));
  }
  return notes;
}

}  // namespace metavox
