#pragma once
// An experiment's greatest activation lies under the spline of its foci's greatest coefficients. So a focus adds to
// the nodes only what its coefficients have over those of its partner.

#include <span>
#include <vector>

#include "kernels/cpu/aligned.hpp"
#include "kernels/cpu/close_partners.hpp"
#include "kernels/spline_plan.hpp"

namespace metavox {

/// A spline's coefficients, x fastest.
struct NodeGrid {
  [[nodiscard]] NodeGrid from(int x, int y, int z) const { return {origin + x + y * row + z * plane, row, plane}; }

  float* origin;  ///< Node (0, 0, 0).
  std::ptrdiff_t row, plane;
};

/// The coefficients of a spline that lies above the sum of the experiments' activations, for one thread.
class SplineNodes {
 public:
  SplineNodes(const SplinePlan& plan, const FocusKernels& kernels);

  /// For foci at these voxels of the domain.
  void place(std::span<const Int3> voxels);

  [[nodiscard]] NodeGrid grid() const { return grid_; }

  /// A focus's three stencils and where they go.
  struct alignas(32) Stamp {
    std::array<std::uint32_t, 3> coefficients;
    std::array<std::uint32_t, 3> partner;  ///< Its partner's coefficients at the same nodes, or all 0.
    std::array<std::int16_t, 3> first;
    bool is_wide;  ///< If so, it is added as a WideStamp.
  };

  /// Of a focus with more nodes than the plan's usual ones. Its stencils start at these nodes of the grid.
  using WideStamp = std::array<SplineStencil, 3>;

 private:
  void choose_stencils(std::span<const Int3> voxels);
  void meet_partners();
  void add_by_columns();

  const SplinePlan& plan_;
  const FocusKernels& kernels_;
  ClosePartners partners_;
  std::size_t stored_;
  Aligned<float> storage_, column_;
  NodeGrid grid_{};
  std::vector<Stamp> stamps_;
  std::vector<WideStamp> wide_stamps_;
  std::vector<std::uint32_t> order_, bucket_starts_;
};

}  // namespace metavox
