#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/spline_nodes.hpp"

namespace metavox {

/// An upper bound of the hazard, for one thread.
class SplineBound {
 public:
  SplineBound(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels);

  /// Builds the bound for foci at these voxels of the domain.
  void place(std::span<const Int3> voxels) { nodes_.place(voxels); }

  /// Lists, once each, every brick of the mask in which the bound may exceed `limit`.
  std::span<const Int3> screen(float limit);

  /// The bound in a brick, zero outside `wanted`. Returns its maximum.
  float evaluate(const Int3& brick, BrickBits wanted, BrickValues& values) const;

  struct Scratch {
    float* plane;
    int* is_high;  ///< By row.
  };

 private:
  const SplinePlan& plan_;
  const Domain& domain_;
  float factor_;  ///< From the spline to the bound.
  SplineNodes nodes_;
  Aligned<float> scratch_;
  std::vector<Int3> cells_, bricks_;
  std::vector<int> is_high_;
  std::vector<std::uint8_t> listed_;
};

}  // namespace metavox
