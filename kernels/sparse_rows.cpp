#include "kernels/sparse_rows.hpp"

#include <numeric>

namespace metavox {

SparseRows SparseRows::transposed() const {
  SparseRows result{rows(), std::vector<std::size_t>(columns + 1), indices, values};
  for (const std::uint32_t column : indices) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::size_t> next = result.starts;
  for (std::uint32_t row = 0; row < rows(); ++row) {
    for_each_in(row, [&](std::uint32_t column, float value) {
      result.indices[next[column]] = row;
      result.values[next[column]++] = value;
    });
  }
  return result;
}

}  // namespace metavox
