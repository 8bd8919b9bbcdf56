#pragma once
// Stores set the pace of adding stencils to nodes. So those that start at one x are first summed in a column of their
// own, in 16 bits: two rows then make one aligned vector, and the planes in use fit the first-level cache.

#include <span>
#include <vector>

#include "kernels/cpu/aligned.hpp"
#include "kernels/spline_plan.hpp"

namespace metavox {

/// A spline's coefficients, x fastest.
struct NodeGrid {
  [[nodiscard]] NodeGrid from(int x, int y, int z) const { return {origin + x + y * row + z * plane, row, plane}; }

  float* origin;  ///< Node (0, 0, 0).
  std::ptrdiff_t row, plane;
};

/// A focus's three stencils, none longer than the plan's usual nodes.
struct alignas(16) NodeStamp {
  Int3 base;  ///< SplinePlan::coefficients[base[axis] + node] applies at that node.
  std::int16_t first_y;
  std::int16_t lag;  ///< How many stamps back its partner is, or 0.
};

/// By axis and stamp: the first node.
using StampCorners = std::array<const std::int16_t*, 3>;

/// Adds many stamps to a grid, for one thread. Products are rounded up, and a node whose sum overflows becomes huge.
class NodeColumns {
 public:
  struct State {
    const SplinePlan& plan;
    std::vector<std::int16_t> levels{};  ///< The plan's coefficients in fixed point.
    float unit = 0;                      ///< Of a column's sums.
    Aligned<std::int16_t> sums{};
    std::vector<std::uint32_t> order{};        ///< By x, then z; those without a partner come first.
    std::vector<std::uint32_t> bucket_ends{};  ///< In that order.
  };

  NodeColumns(const SplinePlan& plan, std::size_t stamps, double stamps_per_voxel);

  /// A stamp adds only what it has over its partner.
  void add(std::span<const NodeStamp> stamps, const StampCorners& corners, NodeGrid grid);

 private:
  State state_;
};

}  // namespace metavox
