#pragma once

#include "kernels/cuda/relocation_views.cuh"

namespace metavox::cuda {

/// A thread moves one focus of one permutation.
static __global__ void __launch_bounds__(index_threads) draw_foci(NullView null, BatchView batch) {
  batch.slabs.build(batch.count, null.focus_count, [&](std::uint32_t permutation, std::uint32_t focus) {
    const auto random =
        random_block(null.placement.seed, batch.first + permutation, focus / draws_per_block, null.placement.stream);
    // Selected, not indexed, so that the block stays in registers.
    const std::uint32_t part = focus % draws_per_block;
    const std::uint32_t bits = part == 0 ? random[0] : part == 1 ? random[1] : part == 2 ? random[2] : random[3];
    const Int3 voxel = null.home != nullptr ? null.home[focus] : null.placement.draw(bits);
    const FocusKernel kernel = null.foci[focus];
    PlacedFocus placed{{}, kernel.experiment};
    FocusVoxel stored{};
    std::array<SlabRange, 3> reached;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const AxisKernel table = null.axes[kernel.axis[axis]];
      placed.base[axis] = table.centre - voxel[axis];
      stored.at[axis] = static_cast<std::uint16_t>(voxel[axis]);
      reached[axis] = reached_slabs(table, voxel[axis], tile_side, batch.slabs.counts[axis]);
    }
    const std::size_t slot = std::size_t{permutation} * null.focus_count + focus;
    batch.placed[slot] = placed;
    batch.voxels[slot] = stored;
    return reached;
  });
}

}  // namespace metavox::cuda
