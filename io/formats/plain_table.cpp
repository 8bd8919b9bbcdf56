#include "io/formats/plain_table.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"
#include "io/formats/xlsx.hpp"

namespace metavox {
namespace {

using HeaderTest = std::function<bool(const PlainTable&)>;

class Collector {
 public:
  Collector(const std::string& file, const HeaderTest& is_header) : table{file}, is_header_(is_header) {}

  void add(std::uint32_t line, Cells cells) {
    constexpr std::size_t most_cells = 50'000'000;
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (cells.empty() || (cells.size() == 1 && cells[0].starts_with('#'))) return;
    std::vector<std::string> row;
    for (const std::string_view cell : cells) row.emplace_back(trim(unprotected(cell)));
    if (table.header.empty() && line <= 100 && is_header_({table.file, row})) table.header = row;
    if (table.header.empty() || row == table.header) return;
    if (row.size() > table.header.size())
      throw InputError(
          "{}:{}: has {} under a header of {}; put text that holds the separator in quotes, and name every column",
          table.file, line, count_of(row.size(), "cell"), table.header.size());
    if ((table.rows.size() + 1) * table.header.size() > most_cells)
      throw InputError("{}: has more than {}", table.file, count_of(most_cells, "cell"));
    row.resize(table.header.size());
    table.rows.push_back({line, std::move(row)});
  }

  PlainTable table;

 private:
  const HeaderTest& is_header_;
};

/// That under which the earliest line is a header.
std::optional<char> delimiter_of(std::string_view text, const std::string& file, const HeaderTest& is_header) {
  std::optional<char> found;
  for_each_line(text.substr(0, 1 << 16), [&](std::uint32_t, std::string_view line) {
    for (const char delimiter : {'\t', ';', ',', '|'}) {
      const std::vector<std::string_view> cells = split(line, {&delimiter, 1});
      if (!found && is_header({file, {cells.begin(), cells.end()}})) found = delimiter;
    }
  });
  return found;
}

}  // namespace

std::optional<std::size_t> PlainTable::column(Names names) const {
  std::vector<std::string> keys;
  std::ranges::transform(header, std::back_inserter(keys), column_key);
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(keys, name);
    if (!rows.empty() && std::ranges::count(keys, name) > 1)
      throw InputError("{}: has two columns named {}", file, quote(header[found - keys.begin()]));
    if (found != keys.end()) return found - keys.begin();
  }
  return std::nullopt;
}

std::optional<double> PlainTable::number(const Row& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  if (is_missing(cell)) return std::nullopt;
  const std::optional<double> value = parse_typed_number(cell);
  if (!value || !std::isfinite(*value))
    throw InputError("{}: {} is {}, which is not a number", place(row), quote(header[column]), quote(cell));
  // "1,200" is a thousand in one country and a decimal in the next, unless the table shows which.
  const auto shows_decimals = [](const std::string& own) {
    const std::size_t comma = own.find(',');
    return comma != std::string::npos && parse_typed_number(own) &&
           (own.size() - comma != 4 || std::abs(*parse_typed_number(own)) < 1 || comma > 4);
  };
  if (cell.contains(',') && !shows_decimals(cell) &&
      std::ranges::none_of(rows, [&](const Row& other) { return shows_decimals(other.cells[column]); }))
    throw InputError(
        "{}: {} could have a decimal comma or a thousands separator; write it without the comma, or with a point",
        place(row), quote(cell));
  return value;
}

void PlainTable::refuse_total() const {
  for (std::size_t column = 0; column < rows.back().cells.size(); ++column) {
    const std::string& name = rows.back().cells[column];
    const auto is_so_named = [&](const Row& row) { return row.cells[column] == name; };
    if (names_a_total(name) && std::ranges::count_if(rows, is_so_named) == 1)
      throw InputError("{}: the last row is called {}; remove it if it sums up the others, and else rename it",
                       place(rows.back()), quote(name));
  }
}

std::string PlainTable::place(const Row& row) const { return fmt::format("{}:{}", file, row.line); }

PlainTable parse_plain_table(std::string bytes, const std::string& file, const HeaderTest& is_header,
                             std::string_view wanted) {
  std::vector<PlainTable> found;
  const auto collect = [&](const auto& for_each) {
    Collector collector(file, is_header);
    for_each([&](std::uint32_t line, Cells cells) { collector.add(line, cells); });
    if (!collector.table.header.empty()) found.push_back(std::move(collector.table));
  };
  if (ZipArchive::is_zip(bytes)) {
    const Workbook workbook(bytes, file);
    for (const Workbook::Sheet& sheet : workbook.sheets())
      collect([&](const RowVisitor& visit) { workbook.for_each_row(sheet, visit); });
  } else if (const std::string text = decode_text(std::move(bytes), file);
             const auto delimiter = delimiter_of(text, file, is_header)) {
    collect([&](const RowVisitor& visit) { for_each_row(text, *delimiter, file, visit); });
    if (!found.empty()) found[0].delimiter = *delimiter;
  }
  if (found.empty()) throw InputError("{}: no row names the columns that are needed: {}", file, wanted);
  if (found.size() > 1)
    throw InputError("{}: several sheets could hold the table; save the one that you want as a file of its own", file);
  if (found[0].rows.empty()) throw InputError("{}: has a header, but no rows", file);
  return std::move(found[0]);
}

}  // namespace metavox
