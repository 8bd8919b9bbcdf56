#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/aligned.hpp"
#include "kernels/cpu/spline_plan.hpp"

namespace metavox {

/// An upper bound of the sum of all foci's activations, for one thread.
class SplineBound {
 public:
  SplineBound(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels);

  /// Builds the bound for foci at these voxels of the domain.
  void place(std::span<const Int3> voxels);

  /// Lists, once each, every brick of the mask in which the bound may exceed `limit`.
  std::span<const Int3> screen(float limit);

  /// The voxels of a brick at which the bound exceeds `limit`.
  [[nodiscard]] BrickBits above(const Int3& brick, float limit) const;

  /// The spline's coefficients, x fastest.
  struct Nodes {
    float* origin;  ///< Node (0, 0, 0).
    std::ptrdiff_t row, plane;
  };

  struct Scratch {
    float* plane;
    int* is_high;  ///< By row.
  };

  /// A focus's three stencils and where they go.
  struct Stamp {
    std::int32_t corner;  ///< From Nodes::origin.
    std::array<std::uint32_t, 3> coefficients;
    std::array<std::int16_t, 3> count;
    std::uint16_t bucket;
  };

 private:
  const SplinePlan& plan_;
  const Domain& domain_;
  const FocusKernels& kernels_;
  std::size_t stored_;
  Aligned<float> storage_, scratch_;
  Nodes nodes_{};
  std::vector<Stamp> stamps_;
  std::vector<std::uint32_t> order_, bucket_starts_;
  std::vector<Int3> cells_, bricks_;
  std::vector<int> is_high_;
  std::vector<std::uint8_t> listed_;
};

}  // namespace metavox
