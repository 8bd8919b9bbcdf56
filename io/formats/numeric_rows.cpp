// The rows of a long table, read in parallel straight into numbers.

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/delimited.hpp"
#include "io/formats/numeric_table.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"
#include "io/formats/zip.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::size_t piece_bytes = 1 << 19;

struct Piece {
  std::string_view text;
  std::vector<double> values{};
  std::vector<std::uint32_t> lines{};
  std::vector<std::vector<std::string>> texts{};
  std::uint32_t line_count = 0;
};

/// Each ends at a line's end outside quotes.
std::vector<Piece> pieces_of(std::string_view text) {
  const bool has_quotes = text.contains('"');
  std::vector<Piece> pieces;
  while (!text.empty()) {
    std::size_t end = 0;
    for (std::size_t quotes = 0; end < text.size() && (end == 0 || quotes % 2 == 1);) {
      const std::size_t next = std::min(text.find('\n', std::max(end, piece_bytes)), text.size() - 1) + 1;
      if (has_quotes) quotes += std::count(text.begin() + end, text.begin() + next, '"');
      end = next;
    }
    pieces.push_back({text.substr(0, end)});
    text.remove_prefix(end);
  }
  return pieces;
}

/// Throws at anything that the careful reader might take otherwise.
void read_piece(Piece& piece, const NumericTable& head, std::span<NumericTable::Text* const> texts) {
  piece.texts.resize(texts.size());
  piece.values.reserve(piece.text.size() / 6);
  for_each_row(piece.text, head.delimiter, head.file, [&](std::uint32_t line, Cells cells) {
    piece.line_count = line;
    if (std::ranges::all_of(cells, &std::string_view::empty)) return;
    if (cells.size() != head.width) throw InputError("irregular");
    piece.lines.push_back(line);
    for (const std::size_t column : head.columns) {
      const std::optional<double> number = parse_number(cells[column]);
      if (!number && !says_missing(cells[column])) throw InputError("irregular");
      piece.values.push_back(number.value_or(NAN));
    }
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const std::string_view cell = trim(unprotected(cells[texts[i]->column]));
      if (texts[i]->is_measurement && parse_number(cell)) throw InputError("irregular");
      piece.texts[i].emplace_back(cell);
    }
  });
  if (piece.text.contains('"'))
    for_each_line(piece.text, [&](std::uint32_t line, std::string_view) { piece.line_count = line; });
}

NumericTable read_regular(std::string_view text, const std::string& file, const TableReading& how, int threads) {
  std::vector<Piece> pieces = pieces_of(text);
  NumericTable table = parse_numeric_table(std::string(pieces[0].text), file, how);
  std::vector<NumericTable::Text*> texts;
  for (auto* own : {&table.ids, &table.labels}) {
    if (*own) texts.push_back(&**own);
  }
  for (NumericTable::Text& own : table.texts) texts.push_back(&own);
  if (texts.size() + table.columns.size() != table.width || table.columns.empty()) throw InputError("irregular");
  for_each_line(pieces[0].text, [&](std::uint32_t line, std::string_view) { pieces[0].line_count = line; });
  parallel_for(threads, pieces.size() - 1, [&](std::size_t i, int) { read_piece(pieces[i + 1], table, texts); });

  std::size_t rows = table.rows();
  for (const Piece& piece : pieces) rows += piece.lines.size();
  table.values.reserve(rows * table.names.size());
  for (NumericTable::Text* own : texts) own->cells.reserve(rows);
  std::uint32_t before = 0;
  for (Piece& piece : pieces) {
    table.values.insert(table.values.end(), piece.values.begin(), piece.values.end());
    for (const std::uint32_t line : piece.lines) table.lines.push_back(before + line);
    for (std::size_t i = 0; i < piece.texts.size(); ++i)
      std::ranges::move(piece.texts[i], std::back_inserter(texts[i]->cells));
    before += std::exchange(piece, {}).line_count;
  }
  const auto ends_in_total = [](const NumericTable::Text* own) { return names_a_total(own->cells.back()); };
  if (std::ranges::any_of(texts, ends_in_total)) throw InputError("irregular");
  return table;
}

}  // namespace

NumericTable parse_numeric_table(std::string bytes, const std::string& file, const TableReading& how, int threads) {
  if (bytes.size() < 2 * piece_bytes || ZipArchive::is_zip(bytes))
    return parse_numeric_table(std::move(bytes), file, how);
  std::string text = decode_text(std::move(bytes), file);
  try {
    return read_regular(text, file, how, threads);
  } catch (const InputError&) {
    return parse_numeric_table(std::move(text), file, how);
  }
}

}  // namespace metavox
