#include "io/formats/delimited.hpp"

#include <csv.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/text.hpp"

namespace metavox {
namespace {

class CsvParser {
 public:
  CsvParser(char delimiter, unsigned char options) {
    csv_init(&parser_, options);
    csv_set_delim(&parser_, delimiter);
    csv_set_blk_size(&parser_, 1 << 20);
  }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  csv_parser* get() { return &parser_; }

 private:
  csv_parser parser_{};
};

/// A stray quote is harmless inside a cell, but one that opens a cell swallows the rows after it. So a
/// row that spans lines must keep to the standard.
bool is_well_quoted(std::string_view row, char delimiter) {
  CsvParser strict(delimiter, CSV_STRICT | CSV_STRICT_FINI);
  return csv_parse(strict.get(), row.data(), row.size(), nullptr, nullptr, nullptr) == row.size() &&
         csv_fini(strict.get(), nullptr, nullptr, nullptr) == 0;
}

/// Receives libcsv's calls, through which no exception may pass.
struct RowCollector {
  static void end_cell(void* bytes, std::size_t size, void* self) noexcept {
    auto& row = *static_cast<RowCollector*>(self);
    if (row.count < row.cells.size()) {
      // The store never grows here: it is made as long as the row's text beforehand.
      char* start = row.store.data() + row.used;
      std::copy_n(static_cast<const char*>(bytes), size, start);
      row.cells[row.count] = {start, size};
      row.used += size;
    }
    ++row.count;
  }

  static void end_row(int /*terminator*/, void* self) noexcept { static_cast<RowCollector*>(self)->complete = true; }

  std::string store;
  std::vector<std::string_view> cells;
  std::size_t used = 0, count = 0;
  bool complete = false;
};

bool starts_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@").contains(text[first]);
}

}  // namespace

void for_each_row(std::string_view text, char delimiter, const std::string& name, const RowVisitor& visit) {
  constexpr std::size_t max_row_bytes = 1 << 20;
  CsvParser parser(delimiter, CSV_REPALL_NL);
  RowCollector row;
  row.cells.resize(std::min(text.size() + 1, max_cells));
  row.store.resize(std::min(2 * text.size() + 1, 2 * max_row_bytes));
  const auto feed = [&](std::string_view bytes) {
    if (csv_parse(parser.get(), bytes.data(), bytes.size(), RowCollector::end_cell, RowCollector::end_row, &row) !=
        bytes.size()) {
      throw std::bad_alloc();
    }
  };
  const char* row_start = nullptr;
  std::uint32_t row_line = 0;
  const auto bad_quote = [&] {
    return InputError(
        "{}:{}: a quote opens a cell and does not close it, which would swallow the rows below; delete "
        "it, or double it inside a quoted cell",
        name, row_line);
  };
  // Line by line, so that each row's line is known and the visitor runs outside the library.
  for_each_line(text, [&](std::uint32_t number, std::string_view line) {
    if (row_start == nullptr) std::tie(row_start, row_line) = std::pair(line.data(), number);
    const std::string_view so_far(row_start, line.data() + line.size());
    if (so_far.size() >= max_row_bytes) {
      throw number > row_line ? bad_quote() : InputError("{}:{}: the row is longer than 1 MiB", name, row_line);
    }
    if (line.end() != text.end() && *line.end() == '\n') {
      feed({line.data(), line.size() + 1});
    } else {
      feed(line);
      feed("\n");
    }
    if (!row.complete) return;
    if (number > row_line && !is_well_quoted(so_far, delimiter)) throw bad_quote();
    if (row.count > max_cells) throw InputError("{}:{}: the row has more than {} cells", name, row_line, max_cells);
    visit(row_line, {row.cells.data(), row.count});
    row.used = row.count = 0;
    row.complete = false;
    row_start = nullptr;
  });
  if (row_start != nullptr) throw bad_quote();
}

void append_text_cell(std::string& out, std::string_view text, char delimiter) {
  text = trim(text);
  const std::string cell = (starts_formula(text) && !parse_number(text) ? "'" : "") + std::string(text);
  if (cell.find_first_of(std::string{'"', '\n', '\r', delimiter}) == std::string::npos) {
    out += cell;
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + csv_write(nullptr, 0, cell.data(), cell.size()));
  csv_write(out.data() + start, out.size() - start, cell.data(), cell.size());
}

std::string_view unprotected(std::string_view cell) {
  return cell.starts_with('\'') && starts_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace metavox
