#pragma once
// TFCE without a sort: every level of every field is a volume of one forest, and all are joined at once.

#include "kernels/backend.hpp"
#include "kernels/common/tfce.hpp"
#include "kernels/cuda/cluster_forest.cuh"

namespace metavox::cuda {

struct TfceView {
  const BrickValues* fields;  ///< By field, then brick of the list.
  std::uint32_t field_count;
  BrickList bricks;
  const float* heights;
  std::uint32_t levels;
  Atomic64* maxima;
};

/// A warp takes one brick of one field. Each lane files the pieces of every 32nd level.
static __global__ void __launch_bounds__(brick_threads) file_levels(TfceView view, ForestView forest) {
  const std::uint32_t field = own_warp() / view.bricks.count;
  if (field >= view.field_count) return;
  const LanePair values{view.fields[own_warp()][lane_id()], view.fields[own_warp()][lane_id() + warp_size]};
  BrickBits above = 1;
  for (std::uint32_t first = 0; first < view.levels && above != 0; first += warp_size) {
    BrickBits own = 0;
    for (std::uint32_t level = first; level < min(first + warp_size, view.levels) && above != 0; ++level) {
      above = vote_brick(values[0] > view.heights[level], values[1] > view.heights[level]);
      if (level - first == lane_id()) own = above;
    }
    forest.add(field * view.levels + first + lane_id(), view.bricks.flat[own_warp() % view.bricks.count], nullptr, own);
  }
}

/// Leaves each piece the term of its cluster, in place of a mass.
static __global__ void __launch_bounds__(forest_threads) weigh_pieces(ForestView forest, std::uint32_t levels) {
  for_each_piece(forest, [&](std::uint32_t index) {
    const std::uint32_t level = forest.pieces[index].brick / forest.brick_count() % levels;
    forest.pieces[index].mass =
        tfce_term(forest.pieces[find_root(forest.pieces, index)].size, static_cast<int>(level + 1));
  });
}

static __global__ void __launch_bounds__(brick_threads) sum_levels(TfceView view, ForestView forest) {
  const std::uint32_t field = own_warp() / view.bricks.count;
  if (field >= view.field_count) return;
  const std::uint32_t flat = view.bricks.flat[own_warp() % view.bricks.count];
  std::array<Atomic64, 2> sums{};
  for (std::uint32_t level = 0; level < view.levels; ++level) {
    const std::uint32_t first = forest.first_piece[(field * view.levels + level) * forest.brick_count() + flat];
    if (first == no_piece) break;
    for (std::uint32_t index = first; index <= first + forest.pieces[first].follow; ++index) {
      const BrickBits own = forest.pieces[index].voxels >> lane_id();
      sums[0] += (own & 1) != 0 ? forest.pieces[index].mass : 0;
      sums[1] += (own >> warp_size & 1) != 0 ? forest.pieces[index].mass : 0;
    }
  }
  const Atomic64 greatest = warp_reduce(max(sums[0], sums[1]), [](Atomic64 a, Atomic64 b) { return max(a, b); });
  if (lane_id() == 0 && greatest > *static_cast<volatile Atomic64*>(&view.maxima[field]))
    atomicMax(&view.maxima[field], greatest);
}

class DeviceTfce {
 public:
  DeviceTfce(const Device& device, const Domain& domain, std::span<const float> heights, Connectivity connectivity)
      : blocks_(8 * device.multiprocessors),
        live_(domain.live_bricks()),
        heights_(heights),
        // About a fifth of the levels up to z = 10 have a piece in a brick.
        forest_(device, {0, 0, FieldKind::plain, connectivity}, domain.bricks, live_.capacity() / 4 + 4) {
    if (is_wanted()) most_ = memory_budget() / (heights.size() * forest_.bytes_each());
  }

  [[nodiscard]] bool is_wanted() const { return heights_.capacity() > 0; }
  [[nodiscard]] std::size_t bytes_each() const { return is_wanted() ? live_.capacity() * sizeof(BrickValues) : 0; }

  /// Room for this many fields, by field and then live brick. Null if TFCE is not wanted.
  BrickValues* fields(std::size_t count) {
    if (is_wanted()) fields_.reserve(count * live_.capacity());
    return fields_.data();
  }

  /// Sets the summaries' TFCE from those fields.
  void finish(std::span<NullSummary> summaries) {
    const auto run_part = [&](std::size_t first, std::size_t count) {
      maxima_.fill_bytes(0, count);
      const TfceView view{fields_.data() + first * live_.capacity(),
                          static_cast<std::uint32_t>(count),
                          {live_.data(), static_cast<std::uint32_t>(live_.capacity())},
                          heights_.data(),
                          static_cast<std::uint32_t>(heights_.capacity()),
                          maxima_.data()};
      const ForestView forest = forest_.start(count * view.levels);
      launch_warps(file_levels, count * view.bricks.count, view, forest);
      if (!forest_.join(count * view.levels)) return false;
      launch(weigh_pieces, blocks_, forest_threads, forest, view.levels);
      launch_warps(sum_levels, count * view.bricks.count, view, forest);
      std::vector<Atomic64> maxima(count);
      maxima_.download(maxima);
      for (std::size_t i = 0; i < count; ++i) summaries[first + i].max_tfce = maxima[i];
      return true;
    };
    in_parts(summaries.size(), most_, run_part, [&] { forest_.release(); });
  }

  void release() { release_all(fields_, forest_); }

 private:
  std::size_t blocks_, most_ = 1;
  DeviceArray<std::uint32_t> live_;
  DeviceArray<float> heights_;
  DeviceForest forest_;
  DeviceArray<BrickValues> fields_;
  DeviceArray<Atomic64> maxima_;
};

}  // namespace metavox::cuda
