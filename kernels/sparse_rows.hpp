#pragma once

#include <cstdint>
#include <vector>

namespace metavox {

/// A matrix in compressed rows, built a row at a time.
struct SparseRows {
  [[nodiscard]] std::size_t rows() const { return starts.size() - 1; }

  void add(std::size_t column, double value) {
    indices.push_back(static_cast<std::uint32_t>(column));
    values.push_back(static_cast<float>(value));
  }

  void end_row() { starts.push_back(indices.size()); }

  /// Calls visit(column, value) for a row's entries.
  template <class Visit>
  void for_each_in(std::size_t row, Visit visit) const {
    for (std::size_t i = starts[row]; i < starts[row + 1]; ++i) visit(indices[i], values[i]);
  }

  /// The entries of each of its rows are in order.
  [[nodiscard]] SparseRows transposed() const;

  std::size_t columns = 0;
  std::vector<std::size_t> starts{0};
  std::vector<std::uint32_t> indices{};
  std::vector<float> values{};
};

}  // namespace metavox
