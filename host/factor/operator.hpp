#pragma once
// Matrices that are only ever multiplied, and those that are made from others. None may outlive its Workspace.

#include <functional>

#include "host/factor/workspace.hpp"

namespace metavox {

/// What is taken from every row: the mean of all rows, or its own mean.
enum class Centring { none, mean_row, row_means };

struct Operator {
  [[nodiscard]] Block times(const Workspace& space, const Block& in, Side side = Side::plain) const;

  std::size_t rows = 0, columns = 0;
  std::function<void(Side side, const Block& in, const Block& out)> apply{};
  double work = 0;  ///< Multiplications in a product with one vector.

  std::vector<double> row_squares{};
  double total = 0;    ///< The sum of all squares.
  double removed = 0;  ///< The squares that centring took away, whose rounding stays behind.

  /// If set: the same rows on far fewer columns, with nearly the same products among them.
  std::function<Operator()> sketch{};

  /// If set: all its entries.
  std::function<SparseRows()> entries{};
};

void set_row_squares(Operator& matrix, std::vector<double> squares);

Operator dense_operator(const Workspace& space, const Block& values);
Operator sparse_operator(const Workspace& space, const SparseRows& values);

/// It has no row squares and no sketch.
Operator transposed(const Operator& matrix);

/// Some rows, each times a factor.
struct ScaledRow {
  std::uint32_t row;
  double factor = 1;
};
Operator picked(const Workspace& space, const Operator& matrix, const std::vector<ScaledRow>& rows);

Operator scaled(const Workspace& space, const Operator& matrix, double factor);

/// Empty rows stay empty.
Operator unit_rows(const Workspace& space, const Operator& matrix);

/// Column i is column order[i] of the matrix, which has no others.
Operator reordered(const Workspace& space, const Operator& matrix, std::span<const std::uint32_t> order);

/// weights x matrix. Its row squares take half a product for each row.
Operator mixed(const Workspace& space, const SparseRows& weights, const Operator& matrix);

/// The matrix of so many rows, of which this rank has `own`, from row `first` on. It has no row squares.
Operator over_ranks(const Workspace& space, const Operator& own, std::size_t first, std::size_t rows);

/// Each rank has some of the values, and zeros for the rest.
void sum_over_ranks(const Workspace& space, std::span<double> values);

Block mean_row(const Workspace& space, const Operator& matrix);

/// With the mean row taken from every row.
Operator centred(const Workspace& space, const Operator& matrix);

}  // namespace metavox
