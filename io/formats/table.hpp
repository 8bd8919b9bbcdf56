#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace metavox {

/// A table of results, by column.
struct Table {
  struct Column {
    std::string name;
    std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::string>> values;
  };

  std::vector<Column> columns;
  int digits = 8;  ///< In text. HDF5 gets them all.
};

/// A column of get(row) for each row.
template <class T, class Rows, class Get>
Table::Column column(std::string name, const Rows& rows, Get get) {
  std::vector<T> values;
  values.reserve(rows.size());
  for (const auto& row : rows) values.push_back(static_cast<T>(std::invoke(get, row)));
  return {std::move(name), std::move(values)};
}

/// 1, 2, 3, ...
Table::Column numbering(std::string name, std::size_t rows);

/// Adds the columns PREFIXx, PREFIXy and PREFIXz, rounded to a micrometre.
template <class Rows, class Get>
void add_places(Table& table, const std::string& prefix, const Rows& rows, Get get) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto rounded = [&](const auto& row) { return std::round(std::invoke(get, row)[axis] * 1e3) / 1e3 + 0.0; };
    table.columns.push_back(column<double>(prefix + "xyz"[axis], rows, rounded));
  }
}

std::string tsv_text(const Table& table);

}  // namespace metavox
