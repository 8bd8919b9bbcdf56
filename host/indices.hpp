#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace metavox {

/// Positions in a source, a table or a list.
using Rows = std::vector<std::uint32_t>;

/// 0, 1, ..., count - 1.
template <class Index = std::uint32_t>
std::vector<Index> count_to(std::size_t count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

}  // namespace metavox
