#pragma once
// A matrix that the user brings.

#include <string>

#include "host/factor/operator.hpp"

namespace metavox {

/// Rows that are read on demand, by one thread at a time.
struct MatrixSource {
  [[nodiscard]] bool is_sparse() const { return !starts.empty(); }

  /// Of the matrix that the user means.
  [[nodiscard]] std::size_t rows() const { return is_transposed ? stored_columns : stored_rows; }
  [[nodiscard]] std::size_t columns() const { return is_transposed ? stored_rows : stored_columns; }

  /// The values in so many stored rows.
  [[nodiscard]] std::size_t values_before(std::size_t row) const {
    return is_sparse() ? starts[row] : row * stored_columns;
  }

  std::string name;
  std::size_t stored_rows = 0, stored_columns = 0;
  std::function<void(std::size_t first, const Block& packed)> read_dense{};

  /// No column comes twice in a row.
  std::function<SparseRows(std::size_t first, std::size_t count)> read_sparse{};
  std::vector<std::size_t> starts{};
  bool is_transposed = false;  ///< Only if sparse.

  /// Names a value's place in a message. By default as [row, column], from 0.
  std::function<std::string(std::size_t row, std::size_t column)> place{};
};

struct Loading {
  double memory_bytes;        ///< A larger matrix is read again for every product, a part at a time.
  bool non_negative = false;  ///< Refuses negative values, as it always does missing ones.
  bool unit_rows = false;
  Centring centring = Centring::none;  ///< The one to come.
};

struct Loaded {
  Operator matrix;
  std::vector<double> squares;  ///< Of its rows as they were given.

  /// What was taken from a dense matrix, so that centring cancels nothing large: its first row, or its first column.
  std::vector<float> origin{};
};

Loaded load(const Workspace& space, const MatrixSource& source, const Loading& loading);

}  // namespace metavox
