#pragma once
// An experiment's greatest activation lies under the spline of its foci's greatest coefficients. So a focus adds to
// the nodes only what its coefficients have over those of its partner.

#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/close_partners.hpp"
#include "kernels/cpu/node_columns.hpp"

namespace metavox {

/// The coefficients of a spline that lies above the sum of the experiments' activations, for one thread.
class SplineNodes {
 public:
  SplineNodes(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels);

  /// For foci at these voxels of the domain.
  void place(std::span<const Int3> voxels);

  [[nodiscard]] NodeGrid grid() const { return grid_; }

  /// Of a focus with more nodes than the plan's usual ones. Its stencils start at these nodes of the grid.
  using WideStamp = std::array<SplineStencil, 3>;

 private:
  void choose_stencils(std::span<const Int3> voxels);

  const SplinePlan& plan_;
  const FocusKernels& kernels_;
  ClosePartners partners_;
  std::size_t stored_;
  Aligned<float> storage_;
  NodeGrid grid_{};
  std::vector<NodeStamp> stamps_;
  std::vector<WideStamp> wide_stamps_;
  std::optional<NodeColumns> columns_;
};

}  // namespace metavox
