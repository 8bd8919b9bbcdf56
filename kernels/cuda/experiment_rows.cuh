#pragma once
// A warp gathers one brick of each experiment's field, for foci that are where they were reported.

#include "kernels/cuda/profiles.cuh"

namespace metavox::cuda {

/// The warp calls take(experiment, values) for those that reach the brick's tile. Values are zero outside the mask.
template <class Profile, class Take>
__device__ void gather_experiments(const NullView& null, const BatchView& batch, std::uint32_t flat, Take take) {
  __shared__ NearbyList lists[brick_warps];
  __shared__ PlacedFocus staged[brick_warps][warp_size];
  const Int3 brick = from_flat_index(static_cast<int>(flat), null.bricks);
  const int lane = static_cast<int>(lane_id());
  const Int3 at{brick[0] * brick_side + lane % 4, brick[1] * brick_side + lane / 4 % 4,
                brick[2] * brick_side + lane / 16};
  const BrickBits mask = null.brick_masks[flat] >> lane;
  const Profile profile(null);
  LanePair largest{};
  std::uint32_t experiment = 0;
  const auto flush = [&] {
    const auto value = [&](int half) {
      return (mask >> (half * warp_size) & 1) != 0 ? profile.scaled(profile.term(largest[half], experiment)) : 0;
    };
    take(experiment, LanePair{value(0), value(1)});
  };
  const auto add = [&](const PlacedFocus focus) {
    if (focus.experiment != experiment) {
      flush();
      largest = {};
      experiment = focus.experiment;
    }
    const auto weight = [&](int axis, int step) { return __ldg(null.weights + (focus.base[axis] + at[axis] + step)); };
    const float wxy = Profile::join(weight(0, 0), weight(1, 0));
    largest = {fmaxf(largest[0], Profile::join(wxy, weight(2, 0))),
               fmaxf(largest[1], Profile::join(wxy, weight(2, 2)))};
  };
  const unsigned warp = threadIdx.x / warp_size;
  const NearbyFoci nearby = batch.slabs.nearby(0, {brick[0] / 2, brick[1] / 2, brick[2] / 2});
  nearby.for_each_group(lists[warp], [&](std::uint32_t own, unsigned count) {
    staged[warp][lane] = batch.placed[own];
    __syncwarp();
#pragma unroll 1
    for (unsigned i = 0; i < count; ++i) add(staged[warp][i]);
  });
  flush();
}

/// Writes rows[experiment][brick of the list][element]. Rows that do not reach a brick are left as they are.
template <class Profile>
__global__ void __launch_bounds__(brick_threads)
    experiment_rows(NullView null, BatchView batch, BrickList bricks, float* rows) {
  const std::uint32_t place = own_warp();
  if (place >= bricks.count) return;
  gather_experiments<Profile>(null, batch, bricks.flat[place], [&](std::uint32_t row, const LanePair& values) {
    float* out = rows + (std::size_t{row} * bricks.count + place) * brick_volume + lane_id();
    out[0] = values[0];
    out[warp_size] = values[1];
  });
}

}  // namespace metavox::cuda
