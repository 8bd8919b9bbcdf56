#pragma once
// Rows of blurred foci, as a product of small parts: each focus is shared among the nodes of a lattice whose spacing
// follows the kernel and not the voxels, and each node is a narrower Gaussian that separates by axis.

#include <span>
#include <vector>

#include "kernels/common/factor.hpp"
#include "kernels/domain.hpp"

namespace metavox {

struct RowFocus {
  std::array<float, 3> at;  ///< In voxels of the mask's grid.
  std::uint32_t row;
  float weight;
};

/// A banded matrix, stored whole.
struct Band {
  [[nodiscard]] Band transposed() const;

  int outputs = 0, inputs = 0;
  std::vector<float> weights;
  std::vector<SlabRange> reach;  ///< By output: the inputs with a weight. Neither end ever falls.
};

/// Row r is the sum over its foci of weight x a Gaussian whose integral is one voxel, to within 8e-4 of its peak.
struct Lattice {
  /// `mask_runs` is in voxel order and not empty. `sigma` is in voxels.
  Lattice(std::span<const VoxelRun> mask_runs, const std::array<double, 3>& sigma, std::span<const RowFocus> all,
          std::size_t row_count);

  /// An upper bound for a box of this many voxels, whatever the foci.
  static double most_nodes(const Int3& box, const std::array<double, 3>& sigma);

  [[nodiscard]] std::size_t node_count() const { return std::size_t{1} * nodes[0] * nodes[1] * nodes[2]; }

  /// Multiplications in a product with one vector.
  [[nodiscard]] double work() const;

  std::size_t rows;
  Domain domain;
  Int3 nodes{};
  std::vector<std::uint32_t> line_starts;  ///< The first run of line y + z * domain.box[1].
  std::array<Band, 3> to_voxels, to_nodes;
  std::vector<Stencil> stencils;
  std::vector<LatticeFocus> foci;          ///< By corner, without those that cannot reach the box.
  std::vector<std::uint32_t> cell_starts;  ///< The first focus of each corner.
};

}  // namespace metavox
