#pragma once
// A table with a row for each subject or sample: columns of numbers, and of text.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace metavox {

/// Columns are named without regard to case and punctuation.
struct TableReading {
  std::string id{}, label{};           ///< By default, columns with the usual names. Either may be absent.
  std::vector<std::string> as_text{};  ///< Further columns that are no measurements. They need not be there.
  bool has_numbers = true;             ///< If not, all columns are text.
};

struct NumericTable {
  struct Text {
    std::string name;
    std::vector<std::string> cells;
    bool is_measurement;  ///< False for those set aside by their name.
    std::size_t column = 0;
  };

  [[nodiscard]] std::size_t rows() const { return lines.size(); }
  [[nodiscard]] const Text* text(std::string_view name) const;

  /// "file:12"
  [[nodiscard]] std::string place(std::size_t row) const;

  std::string file;
  std::vector<std::uint32_t> lines{};
  std::optional<Text> ids{}, labels{};
  std::vector<std::string> names{};  ///< Of the columns of numbers.
  std::vector<double> values{};      ///< By row. NaN where one is missing.
  std::vector<Text> texts{};

  // How the file is laid out.
  char delimiter = 0;
  std::size_t width = 0;
  std::vector<std::size_t> columns{};  ///< Of the numbers.
};

/// From CSV, TSV or xlsx. A column holds numbers if half of its filled cells do, and then all must. Columns with the
/// usual names of ids, labels and splits never do, so that none is taken for a measurement.
NumericTable parse_numeric_table(std::string bytes, const std::string& file, const TableReading& how = {});

/// The same, and far quicker for a long table. Its start settles the layout; a later row that does not plainly follow
/// it sends the whole file the slow way.
NumericTable parse_numeric_table(std::string bytes, const std::string& file, const TableReading& how, int threads);

}  // namespace metavox
