#pragma once

#include "kernels/cpu/point_sums.hpp"

namespace metavox {

/// Points in the order of a k-d tree's leaves, so that a sum can pass over the distant ones.
struct PointLeaves {
  static constexpr std::size_t each = 32;

  /// The log weight of the points that fill up the last leaf.
  static constexpr double nothing = -1e300;

  explicit PointLeaves(const PointColumns& unsorted);

  PointColumns lows, highs;  ///< The corners of each leaf's box. `lows` has its greatest log weight.
  PointColumns points;
  std::vector<double> indices;  ///< Where each point came from.
};

}  // namespace metavox
