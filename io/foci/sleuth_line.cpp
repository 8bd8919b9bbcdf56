#include "io/foci/sleuth_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/foci/cells.hpp"
#include "io/formats/text.hpp"

namespace metavox {
namespace {

using Kind = SleuthLine::Kind;
using Commas = SleuthLine::Commas;

/// What spreadsheets put around a line's content.
constexpr std::string_view padding = " \t,;\"\f\x1a";

/// What follows "keyword =" or "keyword:", or nothing if the line is not of that form.
std::optional<std::string_view> value_after(std::string_view line, std::string_view keyword) {
  if (lower(line.substr(0, keyword.size())) != keyword) return std::nullopt;
  const std::string_view rest = trim(line.substr(keyword.size()), padding);
  if (rest.starts_with('=') || rest.starts_with(':')) return trim(rest.substr(1), padding);
  if (parse_number(rest)) return rest;
  return std::nullopt;
}

std::optional<SleuthLine> parse_keyword(std::string_view line) {
  if (const auto space = value_after(line, "reference")) {
    // "Reference: Smith 2010" is a citation.
    if (line.contains('=') || year_in(*space) == 0) return SleuthLine{Kind::reference, std::string(*space)};
  }
  if (const std::string_view space = value_after(line, "space").value_or(line); names_space(space))
    return SleuthLine{Kind::reference, std::string(space)};
  for (const std::string_view keyword : {"subjects", "subject"}) {
    const auto value = value_after(line, keyword);
    if (value && (is_missing(*value) || !is_letter(value->front())))
      return SleuthLine{Kind::subjects, std::string(*value)};
  }
  return std::nullopt;
}

/// A name without the quotes and empty cells that a spreadsheet adds.
std::string clean_name(std::string_view line) {
  const std::size_t start = line.find_first_not_of(padding);
  const bool quoted = line.substr(0, start).contains('"');
  std::string name(trim(trim(line.substr(std::min(line.find_first_not_of('/', start), line.size())), " \t"), " \t,;"));
  if (quoted && name.ends_with('"')) name.pop_back();
  for (std::size_t at = 0; quoted && (at = name.find("\"\"", at)) != std::string::npos; ++at) name.erase(at, 1);
  std::ranges::replace(name, '\t', ' ');
  return std::string(trim(name));
}

std::vector<std::string_view> cells_of(std::string_view row, std::string_view separators) {
  std::vector<std::string_view> cells;
  for (std::string_view cell : split(row, separators)) {
    if (cell = trim(cell, ","); cell.empty()) continue;
    // A minus sign that was typeset apart from its number.
    if (!cells.empty() && cells.back() == "-" && cell.data() == cells.back().data() + 2 && cell.data()[-1] == ' ') {
      cells.back() = {cells.back().data(), cell.size() + 2};
    } else {
      cells.push_back(cell);
    }
  }
  return cells;
}

/// Whether a line is a name, not a row gone wrong. When in doubt it is a row, since that gets reported.
bool reads_as_words(const std::vector<std::string_view>& cells) {
  const auto is_coordinate = [](std::string_view cell) {
    const auto number = parse_number(cell);
    return number && year_in(cell) == 0;
  };
  const auto has_word = [](std::string_view cell) {
    return std::ranges::adjacent_find(cell, [](char a, char b) { return is_letter(a) && is_letter(b); }) != cell.end();
  };
  const auto numbers = std::ranges::count_if(cells, is_coordinate);
  return std::ranges::any_of(cells, has_word) && !is_coordinate(cells[0]) && numbers < (cells.size() <= 3 ? 2 : 3);
}

SleuthLine parse_row(std::string_view row, std::string_view original) {
  const std::vector<std::string_view> fine = cells_of(row, " \t;\",");
  if (std::ranges::all_of(fine, is_missing)) return {Kind::no_foci};
  if (fine.size() == 3 && lower(fine[0]) == "x" && lower(fine[1]) == "y" && lower(fine[2]) == "z")
    return {Kind::columns};
  if (reads_as_words(fine)) return {Kind::words, clean_name(original)};

  const std::vector<std::string_view> coarse = cells_of(row, " \t;\"");
  const bool decimal_commas = coarse.size() == 3 && fine.size() > 3;
  const std::vector<std::string_view>& cells = decimal_commas ? coarse : fine;
  SleuthLine line{Kind::focus};
  line.commas = decimal_commas ? Commas::decimal : coarse.size() == 2 ? Commas::between : Commas::none;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto number = parse_typed_number(cells[i]);
    if (!number)
      return {Kind::bad_row,
              fmt::format("{} is not a number in the row {}; a row is x, y and z", quote(cells[i]), quote(row))};
    if (i < 3) line.mm[i] = *number;
  }
  if (cells.size() != 3) {
    return {Kind::bad_row,
            fmt::format("the row {} has {}; a row is x, y and z", quote(row), count_of(cells.size(), "number"))};
  }
  if (auto fault = coordinate_fault(line.mm)) return {Kind::bad_row, std::move(*fault)};
  return line;
}

}  // namespace

SleuthLine SleuthLine::parse(std::string_view line) {
  const std::string plain = plain_punctuation(line);
  const std::string_view content = trim(plain, padding);
  if (content.empty()) return {};
  const bool slashed = content.starts_with('/');
  if (slashed || is_letter(content.front())) {
    const std::string_view header =
        trim(content.substr(std::min(content.find_first_not_of('/'), content.size())), padding);
    if (auto keyword = parse_keyword(header)) return std::move(*keyword);
  }
  // Names keep their typography, unless it stands before the slashes.
  if (slashed) return {Kind::name, clean_name(trim(line, padding).starts_with('/') ? line : plain)};
  return parse_row(content, line);
}

}  // namespace metavox
