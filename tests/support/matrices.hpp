#pragma once
// Matrices in double precision, against which blocks and solvers are checked.

#include <Eigen/Core>
#include <random>

#include "kernels/block.hpp"
#include "kernels/sparse_rows.hpp"

namespace metavox::test {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Uniform from `low` to 1, in values that single precision holds.
inline Dense random_dense(std::size_t rows, std::size_t columns, unsigned seed, double low = -1) {
  std::mt19937 random(seed);
  Dense matrix(rows, columns);
  for (double& value : matrix.reshaped())
    value = static_cast<float>(low + (1 - low) * 0x1p-32 * static_cast<double>(random()));
  return matrix;
}

inline Block block_of(const Dense& matrix, bool packed = false) {
  Block block = (packed ? Block::packed : Block::zeros)(matrix.rows(), matrix.cols());
  for (std::size_t row = 0; row < block.rows; ++row)
    std::ranges::copy(matrix.row(row).cast<float>().eval(), block.row(row));
  return block;
}

inline Dense dense_of(const Block& block) {
  return Dense::NullaryExpr(block.rows, block.columns,
                            [&](Eigen::Index row, Eigen::Index column) { return double{block.row(row)[column]}; });
}

inline SparseRows sparse_of(const Dense& matrix) {
  SparseRows rows{static_cast<std::size_t>(matrix.cols())};
  for (Eigen::Index row = 0; row < matrix.rows(); ++row, rows.end_row()) {
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      if (matrix(row, column) != 0) rows.add(column, matrix(row, column));
    }
  }
  return rows;
}

/// The greatest difference, as a share of the greatest expected value. It is NaN if any value is.
inline double gap(const Dense& found, const Dense& expected) {
  if (found.rows() != expected.rows() || found.cols() != expected.cols()) return INFINITY;
  return (found - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() / expected.cwiseAbs().maxCoeff();
}

}  // namespace metavox::test
