#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "host/factor/linkage.hpp"
#include "host/indices.hpp"

namespace metavox::projection {

using Point = std::array<double, 2>;

/// Numbers by rows.
struct Matrix {
  [[nodiscard]] std::size_t rows() const { return values.size() / columns; }
  [[nodiscard]] std::span<const double> operator[](std::size_t row) const { return {&values[row * columns], columns}; }
  [[nodiscard]] std::span<double> operator[](std::size_t row) { return {&values[row * columns], columns}; }

  [[nodiscard]] Matrix transposed() const;
  [[nodiscard]] Matrix part(const Rows& some_rows, const Rows& some_columns) const;

  std::size_t columns = 1;
  std::vector<double> values{};
};

/// To a mean of 0 and a deviation of 1, with the divisor n; to zeros if they do not vary.
void standardize(std::span<double> values);
Matrix with_standard_rows(Matrix matrix);

/// The sum of each row's squares.
std::vector<double> squares_of(const Matrix& matrix);

/// The first of each set of equal rows.
Rows distinct_rows(const Matrix& matrix);

/// So many of all, evenly spaced.
Rows even_sample(std::size_t all, std::size_t most);

/// A table whose rows are to be drawn.
struct Frame {
  Matrix numbers;
  std::vector<std::string> column_names{};
  std::vector<std::string> row_names{};    ///< Empty if there are none.
  std::vector<std::string> class_names{};  ///< In alphabetical order.
  std::vector<int> classes{};              ///< By row, or empty. -1 for a row without a label.
};

/// By 1 - Pearson's r, with 1 for a constant row; for Ward's linkage, and rows too short to correlate, by Euclid's
/// distance.
Dendrogram cluster_rows(const Matrix& matrix, Linkage linkage, int threads);

}  // namespace metavox::projection
