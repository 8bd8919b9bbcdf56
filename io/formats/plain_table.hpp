#pragma once
// A small table with named columns, from CSV, TSV or xlsx.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace metavox {

struct PlainTable {
  using Names = std::initializer_list<std::string_view>;

  struct Row {
    std::uint32_t line;
    std::vector<std::string> cells;  ///< As many as the header has.
  };

  /// The first of these that the header has. Names are in lower case, with only their letters and digits.
  /// Refuses one that is there twice.
  [[nodiscard]] std::optional<std::size_t> column(Names names) const;

  /// Nothing if the cell is empty or says "NA". Refuses other text.
  [[nodiscard]] std::optional<double> number(const Row& row, std::size_t column) const;

  /// Refuses a last row that is named as a total, and so is no observation.
  void refuse_total() const;

  /// "file:12"
  [[nodiscard]] std::string place(const Row& row) const;

  std::string file;
  std::vector<std::string> header{};
  std::vector<Row> rows{};
  char delimiter = 0;  ///< 0 for a workbook.
};

/// The header is the first row that `is_header` accepts, and empty rows and repeats of it are left out. `wanted` says
/// which columns it needs, for the message if there is none.
PlainTable parse_plain_table(std::string bytes, const std::string& file,
                             const std::function<bool(const PlainTable&)>& is_header, std::string_view wanted);

}  // namespace metavox
