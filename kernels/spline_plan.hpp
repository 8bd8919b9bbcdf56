#pragma once
// A Gaussian is smooth, so a cubic B-spline with knots about one sigma apart lies just above it with eight
// coefficients an axis, whatever the voxel size. Products and sums of such splines are splines too: adding
// each focus's coefficients to one small grid gives an upper bound of the whole field.

#include <vector>

#include "kernels/domain.hpp"
#include "kernels/focus_kernels.hpp"

namespace metavox {

/// Stencils are added in blocks of this size, and have as many zeros on each side.
inline constexpr int stencil_block = 8;

/// Where a stencil of zeros starts in SplinePlan::coefficients.
inline constexpr int zero_stencil = stencil_block;

/// The usual nodes of a stencil where foci are sparse. Where they are dense it has a whole block.
inline constexpr int sparse_nodes = 7;

/// The most nodes that bear on one brick along one axis.
inline constexpr int max_brick_nodes = brick_side + 3;

/// The spline coefficients of one AxisKernel at one position in its cell.
struct alignas(8) SplineStencil {
  std::uint32_t coefficients;  ///< Where they start in SplinePlan::coefficients.
  std::int16_t first;          ///< The first one's node, counted from the focus's cell.
  std::int16_t count;
};

/// A voxel is `ticks` long, and cell c holds the ticks from c * spacing up. Nodes c ... c + 3 bear on it.
struct SplineAxis {
  struct alignas(8) Place {
    int cell, phase;
  };
  struct BrickWeights {
    int first_node, nodes;
    alignas(16) std::array<std::array<float, brick_side>, max_brick_nodes> weights;  ///< By node, then voxel.
  };

  [[nodiscard]] double cell_voxels() const { return static_cast<double>(spacing) / ticks; }

  int ticks = 1, spacing = 1;
  int cells = 0;
  int margin = 0;                           ///< Stored nodes before node 0.
  int stored = 0;                           ///< All stored nodes: enough that no stencil needs clipping.
  std::vector<std::array<float, 4>> basis;  ///< By phase: the weights of a cell's four nodes.
  std::vector<Place> places;                ///< By voxel.
  std::vector<SlabRange> slabs;             ///< By cell: the bricks that hold its voxels.
  std::vector<BrickWeights> bricks;         ///< By brick.
  std::vector<SplineStencil> stencils;      ///< By AxisKernel, then phase.
};

/// What all permutations and threads share.
struct SplinePlan {
  struct Span {
    int first, end;
  };

  SplinePlan(const Domain& domain, const FocusKernels& kernels);

  [[nodiscard]] int usual_nodes() const { return is_dense ? stencil_block : sparse_nodes; }

  bool is_dense;  ///< Whether kernels overlap so much that a tight bound is worth its cost.
  std::array<SplineAxis, 3> axes;
  std::vector<float> coefficients;

  std::vector<Span> rows;  ///< By z cell: the y cells that hold a part of the mask.
};

}  // namespace metavox
