#pragma once
// What the kernels of scattered foci see. All pointers are to device memory.

#include "kernels/common/scatter.hpp"
#include "kernels/cuda/cluster_forest.cuh"
#include "kernels/cuda/quads.cuh"
#include "kernels/cuda/slab_index.cuh"
#include "kernels/tiles.hpp"

namespace metavox::cuda {

static_assert(tile_side <= kernel_padding + 1);

/// A kernel's weights along one axis of a tile, which a thread fetches as one sector of memory.
struct alignas(32) TileWindow {
  Quad bricks[2];
};

struct NullView {
  Placement placement;
  const Int3* home;  ///< If set, foci stay there.
  const FocusKernel* foci;
  const AxisKernel* axes;
  const float* weights;
  const TileWindow* windows;    ///< Of the weights, once tiles are gathered.
  const float* sphere_weights;  ///< Null for Gaussians.
  const BrickBits* brick_masks;
  const Int3* live_tiles;  ///< Those that hold a part of the mask.
  Int3 bricks;
  HazardSeries series;
  std::uint32_t focus_count, live_tile_count;

  float bound_factor;
};

struct alignas(8) FocusVoxel {
  std::array<std::uint16_t, 3> at;
};

/// The foci of one permutation that reach one tile.
struct TileFoci : NearbyFoci {
  const PlacedFocus* placed;
  const FocusVoxel* voxels;
};

/// Arrays are by permutation first.
struct BatchView {
  [[nodiscard]] __device__ TileFoci foci_in(const NullView& null, std::uint32_t permutation, const Int3& tile) const {
    const std::size_t start = std::size_t{permutation} * null.focus_count;
    return {slabs.nearby(permutation, tile), placed + start, voxels + start};
  }

  std::uint64_t first;
  std::uint32_t count;
  PlacedFocus* placed;
  FocusVoxel* voxels;
  SlabView slabs;  ///< Of tiles.
};

}  // namespace metavox::cuda
