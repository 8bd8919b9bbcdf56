#pragma once
// The kernels of a null that differs from voxel to voxel, for one chunk of bricks.

#include <functional>

#include "kernels/common/tally.hpp"
#include "kernels/cuda/cluster_forest.cuh"

namespace metavox::cuda {

/// The permutations that a warp takes in a row, with its counts in registers.
inline constexpr unsigned fields_per_warp = 32;

struct ChunkView {
  BrickList list;
  std::uint32_t first_place;  ///< Of the list among the live bricks.
  TallyBrick* bricks;         ///< In the order of the list.
  const BrickValues* fields;  ///< By permutation, then brick of the list.
  std::uint32_t permutations;
};

/// Gives a batch of permutations' fields, chunk by chunk.
class TallySource {
 public:
  using Use = std::function<void(const ChunkView&)>;

  virtual ~TallySource() = default;

  /// The device memory that each permutation of a batch takes.
  [[nodiscard]] virtual std::size_t bytes_each() const = 0;

  /// `live` and `bricks` are on the device. If a chunk runs out of memory, it is the first, being the largest.
  virtual void for_each_chunk(std::uint64_t first, std::size_t count, BrickList live, TallyBrick* bricks,
                              const Use& use) = 0;

  virtual void release() = 0;
};

/// Keeps the greater in `kept` and the lesser in `passed`: a step of an insertion that has no branch.
__device__ inline void keep_greater(float& kept, float& passed) {
  const float greater = kept > passed ? kept : passed;
  passed = kept < passed ? kept : passed;
  kept = greater;
}

struct PilotStage {
  bool starts, ends, knows_mean;
};

/// A block for each brick and a thread for each voxel.
static __global__ void __launch_bounds__(brick_volume)
    rank_pilots(ChunkView chunk, PilotBrick* states, TallyRule rule, PilotStage stage) {
  const int i = static_cast<int>(threadIdx.x);
  PilotBrick& state = states[blockIdx.x];
  if (stage.starts) state.clear(i);
  std::array<std::array<float, pilot_rank>, 2> highest;
#pragma unroll
  for (int k = 0; k < 2 * pilot_rank; ++k)
    highest[k / pilot_rank][k % pilot_rank] = state.highest[k / pilot_rank][k % pilot_rank][i];
  float total = state.total[i];
  for (std::uint32_t pilot = 0; pilot < chunk.permutations; ++pilot) {
    const float value = chunk.fields[std::size_t{pilot} * chunk.list.count + blockIdx.x][i];
    total += value;
    LanePair passed{value, -value};
#pragma unroll
    for (int k = 0; k < 2 * pilot_rank; ++k)
      keep_greater(highest[k / pilot_rank][k % pilot_rank], passed[k / pilot_rank]);
  }
#pragma unroll
  for (int k = 0; k < 2 * pilot_rank; ++k)
    state.highest[k / pilot_rank][k % pilot_rank][i] = highest[k / pilot_rank][k % pilot_rank];
  state.total[i] = total;
  if (stage.ends) state.settle(chunk.bricks[blockIdx.x], i, rule, stage.knows_mean);
}

struct TallyOutput {
  ForestView forest;
  BrickValues* z_fields;  ///< For TFCE, or null: by summary, then live brick.
  std::uint32_t live_count;
  std::uint32_t counted;  ///< Permutations below it are being run again, and are in the voxels' counts already.
};

/// A warp takes one side of one brick through some permutations.
static __global__ void __launch_bounds__(brick_threads)
    tally_fields(ChunkView chunk, TallyRule rule, TallyOutput output) {
  __shared__ BrickValues scratches[brick_warps];
  BrickValues& excesses = scratches[threadIdx.x / warp_size];
  const int side = static_cast<int>(own_warp() % rule.sides);
  const std::uint32_t place = own_warp() / rule.sides % chunk.list.count;
  const std::uint32_t first = own_warp() / rule.sides / chunk.list.count * fields_per_warp;
  TallyBrick& brick = chunk.bricks[place];
  const int low = static_cast<int>(lane_id());
  const int high = low + static_cast<int>(warp_size);
  std::array<std::uint32_t, 2> at_least{};
  for (std::uint32_t permutation = first; permutation < min(first + fields_per_warp, chunk.permutations);
       ++permutation) {
    const BrickValues& field = chunk.fields[std::size_t{permutation} * chunk.list.count + place];
    const LanePair values{field[low], field[high]};
    if (permutation >= output.counted)
      at_least = {at_least[0] + brick.reaches(side, low, values[0]),
                  at_least[1] + brick.reaches(side, high, values[1])};
    const std::uint32_t volume = rule.sides * permutation + side;
    const LanePair z{brick.z(side, low, values[0]), brick.z(side, high, values[1])};
    const LanePair compared =
        rule.standardized ? z : LanePair{brick.statistic(side, low, values[0]), brick.statistic(side, high, values[1])};
    const LanePair excess{brick.excess(side, low, values[0]), brick.excess(side, high, values[1])};
    raise_maximum(&output.forest.summaries[volume].max_value, fmaxf(0.0F, fmaxf(compared[0], compared[1])));
    if (output.z_fields != nullptr) {
      BrickValues& out = output.z_fields[std::size_t{volume} * output.live_count + chunk.first_place + place];
      out[low] = z[0];
      out[high] = z[1];
    }
    const BrickBits above = vote_brick(excess[0] > 0, excess[1] > 0);
    if (above == 0 || rule.pilots == 0) continue;
    excesses[low] = excess[0];
    excesses[high] = excess[1];
    __syncwarp();
    if (low == 0) output.forest.add(volume, chunk.list.flat[place], excesses.data(), above);
    __syncwarp();
  }
  atomicAdd(&brick.sides[side].at_least[low], at_least[0]);
  atomicAdd(&brick.sides[side].at_least[high], at_least[1]);
}

}  // namespace metavox::cuda
