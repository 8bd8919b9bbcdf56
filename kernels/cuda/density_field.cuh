#pragma once
// A warp gathers one brick of a density, two voxels a lane.

#include "kernels/backend.hpp"
#include "kernels/cuda/slab_index.cuh"

namespace metavox::cuda {

/// Sets of foci, each padded with foci of no weight to the slabs' whole words.
struct DensityView {
  DensityKernel kernel;
  DensityFocus* foci;  ///< In voxels until index_density_foci whitens them.
  SlabView slabs;      ///< Of bricks.
  std::uint32_t sets;
  const BrickBits* brick_masks;
};

static __global__ void __launch_bounds__(index_threads) index_density_foci(DensityView view) {
  view.slabs.build(view.sets, view.slabs.words * warp_size, [&](std::uint32_t set, std::uint32_t number) {
    DensityFocus& stored = view.foci[std::size_t{set} * view.slabs.words * warp_size + number];
    const DensityFocus focus = stored;
    std::array<SlabRange, 3> reached;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) reached[axis] = view.kernel.reached(focus, axis, view.slabs.counts[axis]);
    stored.at = view.kernel.whiten(focus.at);
    return reached;
  });
}

/// The warp calls take(row, sums) for each row that reaches the brick. Without `row_of` all foci are row 0.
/// Sums are zero outside the mask.
template <class Take>
__device__ void gather_density(const DensityView& view, std::uint32_t set, std::uint32_t flat,
                               const std::uint32_t* row_of, Take take) {
  struct Scratch {
    std::array<DensityFocus, warp_size> foci;
    std::array<std::uint32_t, warp_size> rows;
    NearbyList nearby;
  };
  __shared__ Scratch scratches[brick_warps];
  Scratch& scratch = scratches[threadIdx.x / warp_size];
  const int lane = static_cast<int>(lane_id());
  const Int3 brick = from_flat_index(static_cast<int>(flat), view.slabs.counts);
  const Float3 centre = view.kernel.whiten_centre(brick);
  const Float3 low = view.kernel.whiten_voxel(brick, lane);
  const Float3 high = view.kernel.whiten_voxel(brick, lane + 32);
  const BrickBits mask = view.brick_masks[flat] >> lane;
  const DensityFocus* foci = view.foci + std::size_t{set} * view.slabs.words * warp_size;

  LanePair sums{};
  std::uint32_t row = 0;
  const auto flush = [&] { take(row, LanePair{(mask & 1) != 0 ? sums[0] : 0, (mask >> 32 & 1) != 0 ? sums[1] : 0}); };
  view.slabs.nearby(set, brick).for_each_group(scratch.nearby, [&](std::uint32_t own, unsigned count) {
    // Each lane tests one focus against the kernel's ellipsoid, and those that pass close ranks.
    const DensityFocus focus = foci[own];
    const bool passes = lane_id() < count && reaches_brick(view.kernel, centre, focus);
    const unsigned passed = __ballot_sync(whole_warp, passes);
    if (passes) {
      const int slot = count_bits(passed & ((1U << lane) - 1));
      scratch.foci[slot] = focus;
      if (row_of != nullptr) scratch.rows[slot] = row_of[own];
    }
    __syncwarp();
    for (int i = 0, end = count_bits(passed); i < end; ++i) {
      if (row_of != nullptr && scratch.rows[i] != row) {
        flush();
        sums = {};
        row = scratch.rows[i];
      }
      const DensityFocus next = scratch.foci[i];
      sums = {add_density(sums[0], low[0], low[1], low[2], next),
              add_density(sums[1], high[0], high[1], high[2], next)};
    }
  });
  flush();
}

/// Writes rows[row][brick of the list][element]. Rows that do not reach a brick are left as they are.
template <bool ManyRows>
__global__ void __launch_bounds__(brick_threads)
    density_rows(DensityView view, BrickList bricks, const std::uint32_t* row_of, float* rows) {
  const std::uint32_t place = own_warp();
  if (place >= bricks.count || view.brick_masks[bricks.flat[place]] == 0) return;
  gather_density(view, 0, bricks.flat[place], ManyRows ? row_of : nullptr,
                 [&](std::uint32_t row, const LanePair& sums) {
                   float* out = rows + (std::size_t{row} * bricks.count + place) * brick_volume + lane_id();
                   out[0] = sums[0];
                   out[warp_size] = sums[1];
                 });
}

static __global__ void __launch_bounds__(brick_threads)
    density_maxima(DensityView view, BrickList bricks, NullSummary* summaries) {
  const std::uint32_t set = own_warp() / bricks.count;
  if (set >= view.sets) return;
  gather_density(view, set, bricks.flat[own_warp() % bricks.count], nullptr, [&](std::uint32_t, const LanePair& sums) {
    raise_maximum(&summaries[set].max_value, fmaxf(sums[0], sums[1]));
  });
}

/// Owns what a DensityView points to.
class DeviceDensity {
 public:
  explicit DeviceDensity(const DensityGrid& grid)
      : kernel_(grid.kernel), bricks_(grid.domain.bricks), brick_masks_(grid.domain.brick_masks) {}

  DensityView place(const std::vector<std::span<const DensityFocus>>& foci_by_set) {
    const std::size_t sets = foci_by_set.size();
    std::size_t stride = warp_size;
    for (const auto foci : foci_by_set) stride = std::max(stride, padded_count(foci.size()));
    padded_.clear();
    for (std::size_t set = 0; set < sets; ++set) {
      padded_.insert(padded_.end(), foci_by_set[set].begin(), foci_by_set[set].end());
      padded_.resize((set + 1) * stride);
    }
    foci_.upload(padded_);
    const SlabView layout{nullptr, bricks_, static_cast<std::uint32_t>(stride / warp_size)};
    const DensityView view{kernel_, foci_.data(), layout.stored_in(slabs_, sets), static_cast<std::uint32_t>(sets),
                           brick_masks_.data()};
    launch(index_density_foci, view.slabs.blocks(sets), index_threads, view);
    return view;
  }

  [[nodiscard]] std::size_t bytes_for(std::size_t foci) const {
    return padded_count(foci) * (sizeof(DensityFocus) + (bricks_[0] + bricks_[1] + bricks_[2]) / 8 + 1);
  }

  void release() { release_all(foci_, slabs_); }

 private:
  static std::size_t padded_count(std::size_t foci) { return divide_up<std::size_t>(foci, warp_size) * warp_size; }

  DensityKernel kernel_;
  Int3 bricks_;
  DeviceArray<BrickBits> brick_masks_;
  std::vector<DensityFocus> padded_;
  DeviceArray<DensityFocus> foci_;
  DeviceArray<std::uint32_t> slabs_;
};

}  // namespace metavox::cuda
