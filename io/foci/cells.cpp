#include "io/foci/cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/formats/text.hpp"

namespace metavox {

Experiment Reading::experiment(std::string name, std::shared_ptr<const Paper> paper, std::uint32_t line) const {
  Experiment result;
  result.name = std::move(name);
  result.paper = std::move(paper);
  result.file = file;
  result.line = line;
  return result;
}

bool names_space(std::string_view text) {
  const std::string word = lower(text.substr(0, 10));
  return word == "mni" || word == "tal" || word == "talairach";
}

bool names_statistic(std::string_view name) {
  std::string rest = lower(name.substr(0, 100));
  if (const std::size_t open = rest.find('('); open < rest.size() - 1 && is_digit(rest[open + 1])) rest.erase(open);
  std::erase_if(rest, [](char c) { return !is_letter(c) && !is_digit(c); });
  bool worded = false;
  for (const std::string_view word :
       {"statistic", "stat", "maximum", "max", "peak", "value", "score", "voxel", "val"}) {
    const std::size_t at = rest.find(word);
    if (at != std::string::npos) rest.erase(at, word.size());
    worded |= at != std::string::npos && word.starts_with("stat");
  }
  return rest == "t" || rest == "z" || rest == "tz" || rest == "zt" || rest == "ze" || (worded && rest.empty());
}

std::optional<double> parse_statistic(std::string_view text) {
  if (const auto number = parse_number(text)) return number;
  const std::string plain = plain_punctuation(text);
  if (const auto number = parse_typed_number(trim(plain, " <>=*"))) return number;
  if (is_missing(plain) || !plain.contains('-')) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

std::string statistic_fault(std::string_view text) {
  return fmt::format("the statistic {} is not a number, so the sign of its focus is not clear", quote(text));
}

std::optional<std::string> coordinate_fault(const Vec3& mm) {
  if (std::ranges::all_of(mm, [](double value) { return std::abs(value) <= max_coordinate_mm; })) return std::nullopt;
  return fmt::format("({:g}) is not a place in a head: coordinates are millimetres from -{:g} to {:g}",
                     fmt::join(mm, ", "), max_coordinate_mm, max_coordinate_mm);
}

std::optional<Vec3> parse_point(const std::array<std::string_view, 3>& cells, std::uint32_t line,
                                const Reading& reading) {
  Vec3 mm{};
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto plain = parse_number(cells[axis])) {  // Nearly every cell, and inlined.
      mm[axis] = *plain;
      continue;
    }
    const std::optional<double> number = parse_typed_number(cells[axis]);
    if (!number) {
      reading.row_error(line, fmt::format("{} is {}, which is not a number", "xyz"[axis],
                                          cells[axis].empty() ? "empty" : quote(cells[axis])));
      return std::nullopt;
    }
    mm[axis] = *number;
  }
  std::optional<std::string> fault = coordinate_fault(mm);
  if (fault) reading.row_error(line, std::move(*fault));
  return fault ? std::nullopt : std::optional(mm);
}

std::optional<int> parse_subjects(std::string_view text) {
  if (is_missing(text)) return 0;
  // "1,200" and "1.000" are thousands in one country and decimals in the next.
  const std::string_view digits = trim(text);
  if (digits.size() > 4 && digits.find_last_of(",.") == digits.size() - 4) return std::nullopt;
  return whole_number(parse_typed_number(text), 1, max_subjects);
}

std::string subjects_fault(std::string_view text) {
  return fmt::format("the sample size {} must be one whole number from 1 to {}, without separators or other text",
                     quote(text), max_subjects);
}

std::string space_fault(std::string_view text) {
  return fmt::format("the space {} is not known; write MNI or Talairach", quote(text));
}

Sign sign_of(double value) { return value < 0 ? Sign::negative : value > 0 ? Sign::positive : Sign::unmarked; }

int year_in(std::string_view citation) {
  for (std::size_t start = 0; start < citation.size(); ++start) {
    const std::size_t end = std::min(citation.find_first_not_of("0123456789", start), citation.size());
    if (end - start == 4) {
      if (const auto year = whole_number(parse_number(citation.substr(start, 4)), 1950, 2099)) return *year;
    }
    start = end;
  }
  return 0;
}

void check_units(const Literature& literature, const Reading& reading) {
  constexpr double brain_in_metres = 0.2;
  constexpr Vec3 brain_corner{75, 80, 90};  // No brain reaches further right, forward or up.
  std::size_t count = 0;
  std::size_t beyond = 0;
  double lowest = 0;
  double largest = 0;
  for (const Experiment& experiment : literature.experiments) {
    for (const Focus& focus : experiment.foci) {
      const auto [x, y, z] = focus.mm;
      ++count;
      beyond += x > brain_corner[0] || y > brain_corner[1] || z > brain_corner[2] ? 1 : 0;
      lowest = std::min({lowest, x, y, z});
      largest = std::max({largest, std::abs(x), std::abs(y), std::abs(z)});
    }
  }
  if (largest > 0 && largest < brain_in_metres) {
    reading.error(
        0, fmt::format("no coordinate is larger than {:g}, so they look like metres; multiply them by 1000", largest));
  } else if (lowest == 0 && beyond >= 2 && 4 * beyond >= count) {
    reading.error(0, fmt::format("no coordinate is negative and {} of {} foci lie beyond any brain, so they look like "
                                 "voxel indices; convert them to millimetres",
                                 beyond, count));
  } else if (lowest == 0 && count >= 20) {
    reading.findings.remark(*reading.file +
                            ": no coordinate is negative; check that they are millimetres, not voxel indices");
  }
}

}  // namespace metavox
