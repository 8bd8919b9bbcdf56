#include "io/foci/table.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/sleuth.hpp"
#include "io/foci/sleuth_line.hpp"
#include "io/foci/table_reader.hpp"
#include "io/formats/text.hpp"
#include "io/formats/xlsx.hpp"

namespace metavox {
namespace {

/// "x y z" alone may just as well head a list of foci in Sleuth text.
bool heads_a_table(Cells cells) {
  return is_table_header(cells) && std::ranges::any_of(cells, [](std::string_view cell) {
           const std::string name = lower(trim(cell, " \""));
           return !name.empty() && name != "x" && name != "y" && name != "z";
         });
}

}  // namespace

std::optional<char> table_delimiter(std::string_view text) {
  constexpr std::size_t searched_bytes = 1 << 16;
  std::optional<char> found;
  bool past_header = false;
  for_each_line(text.substr(0, searched_bytes), [&](std::uint32_t number, std::string_view line) {
    past_header |= number > 100;
    for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
      if (past_header || found) return;
      const std::vector<std::string_view> cells = split(line, {&delimiter, 1});
      // Between spaces a title's words could be x, y and z, so there the columns must be quoted, as R does.
      if (heads_a_table(cells) && (delimiter != ' ' || line.starts_with('"'))) found = delimiter;
    }
    past_header |= !found && SleuthLine::parse(line).kind == SleuthLine::Kind::subjects;
  });
  return found;
}

Literature read_table(std::string_view text, char delimiter, const Reading& reading) {
  TableReader reader(reading, TableReader::Origin::text);
  for_each_row(text, delimiter, *reading.file, [&](std::uint32_t line, Cells cells) { reader.read(line, cells); });
  return reader.finish();
}

Literature read_workbook(std::string_view bytes, const Reading& reading) {
  const Workbook workbook(bytes, *reading.file);
  struct Content {
    std::string name;
    TableReader table;
    std::string as_sleuth{};
  };
  std::vector<Content> tables;
  std::vector<Content> others;
  for (const Workbook::Sheet& sheet : workbook.sheets()) {
    Content content{sheet.name, TableReader(reading, TableReader::Origin::sheet)};
    std::uint32_t lines = 0;
    workbook.for_each_row(sheet, [&](std::uint32_t line, Cells cells) {
      if (content.table.has_header() || heads_a_table(cells) || !is_table_header(cells))
        content.table.read(line, cells);
      if (content.table.has_header() || cells.empty()) return;
      constexpr std::uint32_t max_rows = 1 << 20;
      for (; lines + 1 < std::min(line, max_rows); ++lines) content.as_sleuth += '\n';
      for (std::string cell : std::vector<std::string>(cells.begin(), cells.end())) {
        std::ranges::replace_if(cell, [](char c) { return c == '\n' || c == '\r'; }, ' ');
        content.as_sleuth += cell + '\t';
      }
    });
    if (content.table.has_header() || !content.as_sleuth.empty())
      (content.table.has_header() ? tables : others).push_back(std::move(content));
  }

  std::vector<Content>& candidates = tables.empty() ? others : tables;
  if (candidates.empty()) return {};
  if (candidates.size() > 1) {
    throw InputError(
        "{}: the sheets {} and {} could both hold the foci; save each sheet that you want as a file of its own",
        *reading.file, quote(candidates[0].name), quote(candidates[1].name));
  }
  if (tables.empty()) return read_sleuth(others[0].as_sleuth, reading);
  for (const Content& other : others) {
    reading.findings.remark(
        fmt::format("{}: the sheet {} has no x, y and z columns, and was not read", *reading.file, quote(other.name)));
  }
  return tables[0].table.finish();
}

}  // namespace metavox
