#include "host/projection/frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include "host/indices.hpp"

namespace metavox::projection {

Matrix Matrix::transposed() const {
  const std::size_t count = rows();
  Matrix other{count, std::vector<double>(values.size())};
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < columns; ++column) other[column][row] = (*this)[row][column];
  }
  return other;
}

Matrix Matrix::part(const Rows& some_rows, const Rows& some_columns) const {
  Matrix other{some_columns.size()};
  other.values.reserve(some_rows.size() * some_columns.size());
  for (const std::uint32_t row : some_rows) {
    for (const std::uint32_t column : some_columns) other.values.push_back((*this)[row][column]);
  }
  return other;
}

void standardize(std::span<double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value = least < most ? (value - mean) / (most - least) : 0;
  const double deviation = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                                     static_cast<double>(values.size()));
  for (double& value : values) value /= deviation > 0 ? deviation : 1;
}

Matrix with_standard_rows(Matrix matrix) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) standardize(matrix[row]);
  return matrix;
}

std::vector<double> squares_of(const Matrix& matrix) {
  std::vector<double> squares(matrix.rows());
  for (std::size_t i = 0; i < squares.size(); ++i)
    squares[i] = std::inner_product(matrix[i].begin(), matrix[i].end(), matrix[i].begin(), 0.0);
  return squares;
}

Rows distinct_rows(const Matrix& matrix) {
  Rows rows = count_to(matrix.rows());
  std::ranges::stable_sort(rows, [&](std::uint32_t a, std::uint32_t b) {
    return std::ranges::lexicographical_compare(matrix[a], matrix[b]);
  });
  rows.erase(std::unique(rows.begin(), rows.end(),
                         [&](std::uint32_t a, std::uint32_t b) { return std::ranges::equal(matrix[a], matrix[b]); }),
             rows.end());
  std::ranges::sort(rows);
  return rows;
}

Rows even_sample(std::size_t all, std::size_t most) {
  // Not at a fixed step, which would meet only one class of a table whose classes take turns.
  constexpr double golden = 0.6180339887498949;
  Rows rows(std::min(all, most));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t first = i * all / rows.size();
    const std::size_t stretch = (i + 1) * all / rows.size() - first;
    rows[i] = first + static_cast<std::size_t>(std::fmod(golden * i, 1) * static_cast<double>(stretch));
  }
  return rows;
}

Dendrogram cluster_rows(const Matrix& matrix, Linkage linkage, int threads) {
  const bool correlates = linkage != Linkage::ward && matrix.columns > 2;
  const Matrix rows = correlates ? with_standard_rows(matrix) : matrix;
  const auto distance = [&](std::size_t a, std::size_t b) {
    if (correlates)
      return std::max(1 - std::transform_reduce(rows[a].begin(), rows[a].end(), rows[b].begin(), 0.0) /
                              static_cast<double>(rows.columns),
                      0.0);
    return std::sqrt(std::transform_reduce(rows[a].begin(), rows[a].end(), rows[b].begin(), 0.0, std::plus(),
                                           [](double x, double y) { return (x - y) * (x - y); }));
  };
  return agglomerate(std::vector<double>(rows.rows(), 1), distance, linkage, threads);
}

}  // namespace metavox::projection
