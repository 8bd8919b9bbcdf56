#pragma once
// A warp gathers one tile of 8 x 8 x 8 values in registers.
//
// Lane = 4 * (brick of the tile) + (x within the brick). A lane holds that brick's 4 x 4 values in y and z.

#include "kernels/cuda/quads.cuh"
#include "kernels/cuda/relocation_views.cuh"

namespace metavox::cuda {

using LaneValues = std::array<float, brick_plane>;  // Element y + 4 z.

/// A bit for each of a lane's elements.
using LaneBits = std::uint32_t;

__device__ inline Int3 lane_brick(const Int3& tile = {}) {
  const int lane = static_cast<int>(lane_id());
  return {2 * tile[0] + lane / 4 % 2, 2 * tile[1] + lane / 8 % 2, 2 * tile[2] + lane / 16};
}

static __global__ void __launch_bounds__(item_threads)
    fill_windows(const float* table, TileWindow* windows, std::size_t count) {
  for (int i = 0; own_item() < count && i < tile_side; ++i)
    windows[own_item()].bricks[i / brick_side].values[i % brick_side] = table[own_item() + i];
}

/// Window i has entries i ... i + 7 of the table.
inline const TileWindow* windows_of(const DeviceArray<float>& table, DeviceArray<TileWindow>& store) {
  const std::size_t count = table.capacity() + 1 - tile_side;
  store.reserve(count);
  launch_items(fill_windows, count, table.data(), store.data(), count);
  return store.data();
}

/// A warp's copy of up to 32 foci, so that a loop over them waits for no distant memory.
struct GatherScratch {
  /// By axis, brick and focus. The spare quad puts the two bricks in different banks.
  Quad weights[3][2][warp_size + 1];
  std::uint32_t experiments[warp_size + 1];  ///< After that of the focus before them.
  NearbyList nearby;
};

/// Bit 8 axis + c says that some lane wants a value at coordinate c of the tile.
__device__ inline std::uint32_t wanted_coordinates(LaneBits wanted) {
  const Int3 brick = lane_brick();
  std::uint32_t own = wanted != 0 ? 1U << (brick[0] * brick_side + lane_id() % brick_side) : 0;
#pragma unroll
  for (int i = 0; i < brick_side; ++i) {
    if ((wanted & 0x1111U << i) != 0) own |= 1U << (tile_side + brick[1] * brick_side + i);
    if ((wanted & 0xFU << (brick_side * i)) != 0) own |= 1U << (2 * tile_side + brick[2] * brick_side + i);
  }
  return warp_reduce(own, [](std::uint32_t a, std::uint32_t b) { return a | b; });
}

template <class Profile>
class TileGather {
 public:
  /// Only wanted values are computed. The others become zero.
  __device__ TileGather(const Profile& profile, const TileWindow* windows, const Int3& tile, LaneBits wanted,
                        GatherScratch& scratch)
      : profile_(profile), windows_(windows), tile_(tile), coordinates_(wanted_coordinates(wanted)), scratch_(scratch) {
#pragma unroll
    for (int i = 0; i < brick_plane; ++i) sum_[i] = (wanted >> i & 1) != 0 ? 0 : INFINITY;
  }

  __device__ LaneValues of(const TileFoci& foci) {
    unsigned groups = 0;
    foci.for_each_group(scratch_.nearby, [&](std::uint32_t own, unsigned count) {
      add_staged(stage(foci.placed[own], lane_id() < count));
      if (++groups % 8 == 0) raise_negligible();
    });
#pragma unroll
    for (int i = 0; i < brick_plane; ++i)
      sum_[i] = sum_[i] == INFINITY ? 0 : profile_.scaled(sum_[i] + profile_.term(largest_[i], experiment_));
    return sum_;
  }

 private:
  /// Each lane brings a focus, and those that can change a wanted value close ranks. Returns their number.
  __device__ unsigned stage(const PlacedFocus focus, bool is_listed) {
    std::array<TileWindow, 3> weights;
    std::array<float, 3> peaks{};
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      weights[axis] = windows_[static_cast<unsigned>(focus.base[axis] + tile_[axis] * tile_side)];
#pragma unroll
      for (int i = 0; i < tile_side; ++i) {
        if ((coordinates_ >> (axis * tile_side + i) & 1) != 0)
          peaks[axis] = fmaxf(peaks[axis], weights[axis].bricks[i / brick_side].values[i % brick_side]);
      }
    }
    const float peak = Profile::join(Profile::join(peaks[0], peaks[1]), peaks[2]);
    const bool matters = is_listed && profile_.term(peak, focus.experiment) > negligible_;
    const unsigned kept = __ballot_sync(whole_warp, matters);
    const unsigned slot = __popc(kept & ((1U << lane_id()) - 1));
    if (lane_id() == 0) scratch_.experiments[0] = experiment_;
    if (matters) {
      scratch_.experiments[slot + 1] = focus.experiment;
#pragma unroll
      for (int part = 0; part < 6; ++part)
        scratch_.weights[part / 2][part % 2][slot] = weights[part / 2].bricks[part % 2];
    }
    __syncwarp();
    return __popc(kept);
  }

  __device__ void add_staged(unsigned count) {
    const Int3 brick = lane_brick();
    // Where an experiment starts or the foci have ended. Most foci then need only one test.
    unsigned breaks = __ballot_sync(
        whole_warp, lane_id() >= count || scratch_.experiments[lane_id() + 1] != scratch_.experiments[lane_id()]);
    constexpr int unrolled = 8;
#pragma unroll 1
    for (unsigned first = 0; first < count; first += unrolled, breaks >>= unrolled) {
      const int left = static_cast<int>(count - first);
#pragma unroll
      for (int i = 0; i < unrolled; ++i) {
        const float wx = (scratch_.weights[0][brick[0]] + first)[i].values[lane_id() % brick_side];
        const Quad wy = (scratch_.weights[1][brick[1]] + first)[i];
        const Quad wz = (scratch_.weights[2][brick[2]] + first)[i];
        const auto own = [&](int element) {
          return Profile::join(Profile::join(wx, wy.values[element % brick_side]), wz.values[element / brick_side]);
        };
        if ((breaks & 1U << i) == 0) {
#pragma unroll
          for (int element = 0; element < brick_plane; ++element)
            largest_[element] = fmaxf(largest_[element], own(element));
          continue;
        }
        if (i > 0 && i >= left) break;
#pragma unroll
        for (int element = 0; element < brick_plane; ++element) {
          sum_[element] += profile_.term(largest_[element], (scratch_.experiments + first)[i]);
          largest_[element] = own(element);
        }
      }
    }
    experiment_ = scratch_.experiments[count];
  }

  /// A term under half the last place of every sum changes none of them, now or once they have grown.
  __device__ void raise_negligible() {
    float least = sum_[0];
#pragma unroll
    for (int i = 1; i < brick_plane; ++i) least = fminf(least, sum_[i]);
    least = warp_reduce(least, [](float a, float b) { return fminf(a, b); });
    negligible_ = __uint_as_float(__float_as_uint(least) & 0x7F800000) * 0x1.Fp-25F;
  }

  Profile profile_;
  const TileWindow* windows_;
  Int3 tile_;
  std::uint32_t coordinates_;
  GatherScratch& scratch_;
  LaneValues sum_;  ///< Infinite where no value is wanted.
  LaneValues largest_{};
  std::uint32_t experiment_ = 0;  ///< That of `largest_`.
  float negligible_ = 0;
};

}  // namespace metavox::cuda
