#pragma once
// The fields of a batch of permutations, tile by tile. Unless whole fields are wanted, only the maximum and the pieces
// of clusters above the threshold reach global memory.

#include "kernels/common/tally.hpp"
#include "kernels/cuda/profiles.cuh"
#include "kernels/cuda/spline_bound.cuh"

namespace metavox::cuda {

/// Tiles take very unequal times, so a block is one warp. Where there are more tiles than this, a block takes several.
inline constexpr std::uint32_t max_blocks_each = 1024;

/// As a launch bound it leaves a thread 72 registers, so that 28 blocks fit a multiprocessor.
inline constexpr unsigned tile_register_bound = 28 * warp_size;

/// A warp's tile of one permutation, and a lane's part of it.
struct OwnTile {
  __device__ OwnTile(const NullView& null, const BatchView& batch, std::uint32_t own_permutation, std::uint32_t number)
      : permutation(own_permutation),
        tile(null.live_tiles[number]),
        brick(lane_brick(tile)),
        foci(batch.foci_in(null, permutation, tile)) {}

  [[nodiscard]] __device__ LaneBits mask(const NullView& null) const {
    const bool inside = brick[0] < null.bricks[0] && brick[1] < null.bricks[1] && brick[2] < null.bricks[2];
    const BrickBits voxels = inside ? null.brick_masks[flat_index(brick, null.bricks)] >> lane_id() % brick_side : 0;
    LaneBits own = 0;
#pragma unroll
    for (int i = 0; i < brick_plane; ++i) own |= static_cast<LaneBits>(voxels >> (brick_side * i) & 1) << i;
    return own;
  }

  std::uint32_t permutation;
  Int3 tile, brick;
  TileFoci foci;
};

/// Consecutive blocks take different permutations. A permutation's tiles are then spread out in time, and its early
/// ones raise the maximum against which the later ones are pruned.
template <class Visit>
__device__ void for_each_own_tile(const NullView& null, const BatchView& batch, Visit visit) {
  for (std::uint32_t number = blockIdx.x / batch.count; number < null.live_tile_count; number += max_blocks_each) {
    visit(OwnTile(null, batch, blockIdx.x % batch.count, number));
    __syncwarp();
  }
}

__device__ inline LaneBits elements_above(const LaneValues& values, float limit) {
  LaneBits above = 0;
#pragma unroll
  for (int i = 0; i < brick_plane; ++i) above |= values[i] > limit ? 1U << i : 0;
  return above;
}

/// Whether the sum of each focus's greatest value in the tile exceeds `limit`.
template <class Profile>
__device__ bool peaks_exceed(const NullView& null, const OwnTile& own, float limit) {
  const Profile profile(null);
  float total = 0;
  for (std::uint32_t round = 0; round < own.foci.words; round += warp_size) {
    const std::uint32_t word = round + lane_id();
    float sum = 0;
    for (std::uint32_t bits = own.foci.bits(word); bits != 0; bits &= bits - 1) {
      const std::uint32_t focus = word * warp_size + lowest_bit(bits);
      const PlacedFocus placed = own.foci.placed[focus];
      const FocusVoxel voxel = own.foci.voxels[focus];
      const auto nearest = [&](int axis) {
        const int low = own.tile[axis] * tile_side;
        return null.weights[placed.base[axis] + min(max(static_cast<int>(voxel.at[axis]), low), low + tile_side - 1)];
      };
      sum += profile.bound(Profile::join(Profile::join(nearest(0), nearest(1)), nearest(2)), placed.experiment);
    }
    total += warp_reduce(sum, [](float a, float b) { return a + b; });
    if (any_lane(total > limit)) return true;
  }
  return false;
}

/// Those of the lane's voxels of the mask in which the field may pass the threshold or `maximum`.
template <class Profile>
__device__ LaneBits open_voxels(const NullView& null, const SplineView& spline, const OwnTile& own, float threshold,
                                float maximum) {
  const float limit = fminf(threshold, maximum) / null.bound_factor;
  if (spline.nodes == nullptr) return peaks_exceed<Profile>(null, own, limit) ? own.mask(null) : 0;
  const LaneBits mask = own.mask(null);
  const LaneValues bound = mask == 0 ? LaneValues{} : spline.in_brick(own.permutation, own.brick);
  const bool is_high = any_lane((elements_above(bound, threshold / null.bound_factor) & mask) != 0);
  if (is_high && lane_id() == 0) atomicAdd(spline.high_tiles, 1U);
  return elements_above(bound, limit) & mask;
}

/// Files the clusters' pieces in the batch's pool, from the first lane of each brick.
template <class Profile>
__global__ void __launch_bounds__(tile_register_bound)
    tile_summaries(NullView null, BatchView batch, SplineView spline, ForestView forest, bool prune) {
  __shared__ union {
    GatherScratch gather;
    BrickValues bricks[warp_size / brick_side];
  } scratch;
  for_each_own_tile(null, batch, [&](const OwnTile& own) {
    float* max_value = &forest.summaries[own.permutation].max_value;
    // Any value that the maximum has had is a valid cut, so the race changes the time and not the result.
    const float seen = __shfl_sync(whole_warp, *static_cast<volatile float*>(max_value), 0);
    const LaneBits wanted =
        prune ? open_voxels<Profile>(null, spline, own, forest.rule.threshold, seen) : own.mask(null);
    if (!any_lane(wanted != 0)) return;

    const LaneValues values = TileGather(Profile(null), null.windows, own.tile, wanted, scratch.gather).of(own.foci);
    float own_max = 0;
#pragma unroll
    for (const float value : values) own_max = fmaxf(own_max, value);
    if (!any_lane(raise_maximum(max_value, own_max) > forest.rule.threshold)) return;

    const unsigned x = lane_id() % brick_side;
    BrickValues& brick = scratch.bricks[lane_id() / brick_side];
    BrickBits above = 0;
#pragma unroll
    for (int i = 0; i < brick_plane; ++i) {
      brick[x + brick_side * i] = values[i];
      if (values[i] > forest.rule.threshold) above |= BrickBits{1} << (brick_side * i);
    }
    above = warp_reduce(above << x, [](BrickBits a, BrickBits b) { return a | b; }, brick_side);
    __syncwarp();
    if (x == 0) forest.add(own.permutation, flat_index(own.brick, null.bricks), brick.data(), above);
  });
}

/// Whole fields: by permutation, then live brick. They are zero outside the mask.
struct DenseView {
  BrickValues* fields;
  const std::uint32_t* live_places;
  std::uint32_t live_count;
  bool subtracts;  ///< If so, the fields become their balanced difference from these.
  std::array<float, 2> shares;
};

template <class Profile>
__global__ void __launch_bounds__(tile_register_bound) tile_fields(NullView null, BatchView batch, DenseView dense) {
  __shared__ GatherScratch scratch;
  for_each_own_tile(null, batch, [&](const OwnTile& own) {
    const LaneBits mask = own.mask(null);
    const LaneValues values = TileGather(Profile(null), null.windows, own.tile, mask, scratch).of(own.foci);
    const bool live = warp_reduce(mask, [](LaneBits a, LaneBits b) { return a | b; }, brick_side) != 0;
    if (!live) return;
    const std::uint32_t place = dense.live_places[flat_index(own.brick, null.bricks)];
    float* out = &dense.fields[std::size_t{own.permutation} * dense.live_count + place][lane_id() % brick_side];
#pragma unroll
    for (int i = 0; i < brick_plane; ++i)
      out[brick_side * i] =
          dense.subtracts ? balanced_difference(out[brick_side * i], values[i], dense.shares) : values[i];
  });
}

}  // namespace metavox::cuda
