#pragma once
// A warp gathers one tile of one permutation in registers. Unless whole fields are wanted, only the
// maximum and the pieces of clusters above the threshold reach global memory.
//
// Lane = 4 * (brick of the tile) + (x within the brick). A lane holds that brick's 4 x 4 voxels in y and z.

#include "kernels/common/tally.hpp"
#include "kernels/cuda/profiles.cuh"

namespace metavox::cuda {

using LaneValues = std::array<float, brick_plane>;  // Element y + 4 z.

/// The foci of one permutation that reach one tile.
struct TileFoci : NearbyFoci {
  const PlacedFocus* placed;
  const FocusVoxel* voxels;
};

struct GatherScratch {
  std::array<PlacedFocus, warp_size> staged;
  NearbyList nearby;
};

/// The whole warp calls visit(focus) for each in order.
template <class Visit>
__device__ void for_each_focus(const TileFoci& foci, GatherScratch& scratch, Visit visit) {
  foci.for_each_group(scratch.nearby, [&](std::uint32_t own_focus, unsigned count) {
    if (lane_id() < count) scratch.staged[lane_id()] = foci.placed[own_focus];
    __syncwarp();
#pragma unroll 1
    for (unsigned i = 0; i < count; ++i) visit(PlacedFocus(scratch.staged[i]));
  });
}

/// Whether the sum of each focus's greatest value in the tile exceeds `limit`.
template <class Profile>
__device__ bool may_exceed(const TileFoci& foci, const float* weights, const Profile& profile, const Int3& tile,
                           float limit) {
  float total = 0;
  for (std::uint32_t round = 0; round < foci.words && total <= limit; round += warp_size) {
    const std::uint32_t word = round + lane_id();
    float sum = 0;
    for (std::uint32_t bits = foci.bits(word); bits != 0; bits &= bits - 1) {
      const std::uint32_t focus = word * warp_size + lowest_bit(bits);
      const PlacedFocus placed = foci.placed[focus];
      const FocusVoxel voxel = foci.voxels[focus];
      const auto nearest = [&](int axis) {
        const int low = tile[axis] * tile_side;
        return weights[placed.base[axis] + min(max(static_cast<int>(voxel.at[axis]), low), low + tile_side - 1)];
      };
      sum += profile.bound(Profile::join(Profile::join(nearest(0), nearest(1)), nearest(2)), placed.experiment);
    }
    total += warp_reduce(sum, [](float a, float b) { return a + b; });
  }
  return total > limit;
}

template <class Profile>
class LaneField {
 public:
  __device__ LaneField(const NullView& null, const Int3& corner)
      : weights_(null.weights), profile_(null), corner_(corner) {}

  /// The whole warp adds the same focus, so the branch never diverges.
  __device__ void add(const PlacedFocus& focus) {
    const float wx = __ldg(weights_ + (focus.base[0] + corner_[0]));
    const float* y_weights = weights_ + (focus.base[1] + corner_[1]);
    const float* z_weights = weights_ + (focus.base[2] + corner_[2]);
    std::array<float, brick_side> wxy;
    std::array<float, brick_side> wz;
#pragma unroll
    for (int i = 0; i < brick_side; ++i) {
      wxy[i] = Profile::join(wx, __ldg(y_weights + i));
      wz[i] = __ldg(z_weights + i);
    }
    if (focus.experiment == experiment_) {
#pragma unroll
      for (int i = 0; i < brick_plane; ++i)
        largest_[i] = fmaxf(largest_[i], Profile::join(wxy[i % brick_side], wz[i / brick_side]));
    } else {
#pragma unroll
      for (int i = 0; i < brick_plane; ++i) {
        sum_[i] += profile_.term(largest_[i], experiment_);
        largest_[i] = Profile::join(wxy[i % brick_side], wz[i / brick_side]);
      }
      experiment_ = focus.experiment;
    }
  }

  [[nodiscard]] __device__ LaneValues values() const {
    LaneValues values;
#pragma unroll
    for (int i = 0; i < brick_plane; ++i)
      values[i] = profile_.scaled(sum_[i] + profile_.term(largest_[i], experiment_));
    return values;
  }

 private:
  const float* weights_;
  Profile profile_;
  Int3 corner_;
  std::uint32_t experiment_ = 0;
  LaneValues sum_{}, largest_{};
};

/// A warp's tile and permutation, and a lane's part of them. Consecutive blocks take different permutations. A
/// permutation's tiles are then spread out in time, and its early ones raise the maximum against which the later
/// ones are pruned.
struct OwnTile {
  __device__ OwnTile(const NullView& null, const BatchView& batch)
      : permutation(blockIdx.x % batch.count),
        number(blockIdx.x / batch.count * brick_warps + threadIdx.x / warp_size),
        tile(null.live_tiles[min(number, null.live_tile_count - 1)]),
        foci{batch.slabs.nearby(permutation, tile), batch.placed + std::size_t{permutation} * null.focus_count,
             batch.voxels + std::size_t{permutation} * null.focus_count} {}

  [[nodiscard]] __device__ Int3 brick() const {
    const int lane = static_cast<int>(lane_id());
    return {2 * tile[0] + lane / 4 % 2, 2 * tile[1] + lane / 8 % 2, 2 * tile[2] + lane / 16};
  }

  /// The brick's mask, with the lane's own voxels at bits 0, 4, 8, ...
  [[nodiscard]] __device__ BrickBits mask(const NullView& null) const {
    const Int3 at = brick();
    const bool inside = at[0] < null.bricks[0] && at[1] < null.bricks[1] && at[2] < null.bricks[2];
    return inside ? null.brick_masks[flat_index(at, null.bricks)] >> lane_id() % brick_side : 0;
  }

  template <class Profile>
  __device__ LaneValues gather(const NullView& null, GatherScratch& scratch) const {
    const Int3 at = brick();
    LaneField<Profile> field(
        null, {at[0] * brick_side + static_cast<int>(lane_id() % brick_side), at[1] * brick_side, at[2] * brick_side});
    for_each_focus(foci, scratch, [&](const PlacedFocus& focus) { field.add(focus); });
    return field.values();
  }

  std::uint32_t permutation, number;
  Int3 tile;
  TileFoci foci;
};

/// Files the clusters' pieces in the batch's pool, from the first lane of each brick.
template <class Profile>
__global__ void __launch_bounds__(brick_threads)
    tile_summaries(NullView null, BatchView batch, ForestView forest, bool prune) {
  __shared__ GatherScratch scratches[brick_warps];
  __shared__ BrickValues bricks[brick_threads / brick_side];
  const OwnTile own(null, batch);
  if (own.number >= null.live_tile_count) return;
  float* max_value = &forest.summaries[own.permutation].max_value;
  if (prune) {
    // Any value that the maximum has had is a valid cut, so the race changes the time and not the result.
    const float seen = __shfl_sync(whole_warp, *static_cast<volatile float*>(max_value), 0);
    if (!may_exceed(own.foci, null.weights, Profile(null), own.tile,
                    fminf(seen, forest.rule.threshold) / null.bound_factor))
      return;
  }

  const LaneValues values = own.gather<Profile>(null, scratches[threadIdx.x / warp_size]);
  const BrickBits mask = own.mask(null);
  float own_max = 0;
  BrickBits above = 0;
#pragma unroll
  for (int i = 0; i < brick_plane; ++i) {
    const BrickBits bit = BrickBits{1} << (brick_side * i);
    if ((mask & bit) == 0) continue;
    own_max = fmaxf(own_max, values[i]);
    if (values[i] > forest.rule.threshold) above |= bit;
  }
  if (raise_maximum(max_value, own_max) <= forest.rule.threshold) return;

  const unsigned x = lane_id() % brick_side;
  BrickValues& brick = bricks[threadIdx.x / brick_side];
#pragma unroll
  for (int i = 0; i < brick_plane; ++i) brick[x + brick_side * i] = values[i];
  above = warp_reduce(above << x, [](BrickBits a, BrickBits b) { return a | b; }, brick_side);
  __syncwarp();
  if (x == 0) forest.add(own.permutation, flat_index(own.brick(), null.bricks), brick.data(), above);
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
__global__ void __launch_bounds__(brick_threads) tile_fields(NullView null, BatchView batch, DenseView dense) {
  __shared__ GatherScratch scratches[brick_warps];
  const OwnTile own(null, batch);
  if (own.number >= null.live_tile_count) return;
  const LaneValues values = own.gather<Profile>(null, scratches[threadIdx.x / warp_size]);
  const BrickBits mask = own.mask(null);
  const bool live = warp_reduce(mask, [](BrickBits a, BrickBits b) { return a | b; }, brick_side) != 0;
  if (!live) return;
  const std::uint32_t place = dense.live_places[flat_index(own.brick(), null.bricks)];
  float* out = &dense.fields[std::size_t{own.permutation} * dense.live_count + place][lane_id() % brick_side];
#pragma unroll
  for (int i = 0; i < brick_plane; ++i) {
    const float value = (mask >> (brick_side * i) & 1) != 0 ? values[i] : 0;
    out[brick_side * i] = dense.subtracts ? balanced_difference(out[brick_side * i], value, dense.shares) : value;
  }
}

}  // namespace metavox::cuda
