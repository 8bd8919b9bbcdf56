#pragma once

#include <algorithm>

#include "kernels/domain.hpp"

namespace metavox {

/// The bricks at one z, with the means to go between them and the order of the mask's voxels.
class BrickLayer {
 public:
  BrickLayer(const Domain& domain, int z) : bricks_(domain.bricks) {
    const auto layer_of = [](const VoxelRun& run) { return run.z / brick_side; };
    runs_ = {std::ranges::lower_bound(domain.runs, z, {}, layer_of),
             std::ranges::upper_bound(domain.runs, z, {}, layer_of)};
  }

  [[nodiscard]] int size() const { return bricks_[0] * bricks_[1]; }

  /// Calls visit(voxel number, brick within the layer, element of the brick).
  template <class Visit>
  void for_each_voxel(Visit visit) const {
    for (const VoxelRun& run : runs_) {
      const int row = run.y / brick_side * bricks_[0];
      const int element = brick_element(0, run.y % brick_side, run.z % brick_side);
      for (int x = run.x; x < run.x + run.length; ++x) {
        visit(run.first + (x - run.x), row + x / brick_side, element + x % brick_side);
      }
    }
  }

  /// Copies the mask's voxels from the layer's bricks to their places in a map.
  template <class Brick>
  void copy(const Brick* bricks, std::span<typename Brick::value_type> map) const {
    for (const VoxelRun& run : runs_) {
      const Brick* row = bricks + run.y / brick_side * bricks_[0];
      const int element = brick_element(0, run.y % brick_side, run.z % brick_side);
      auto* out = &map[run.first];
      for (unsigned x = run.x, end = run.x + run.length; x < end;) {
        const auto* source = &row[x / brick_side][element + x % brick_side];
        const unsigned count = x % brick_side == 0 && x + brick_side <= end ? brick_side : 1;
        out = count == 1 ? std::copy_n(source, 1, out) : std::copy_n(source, brick_side, out);
        x += count;
      }
    }
  }

 private:
  Int3 bricks_;
  std::span<const VoxelRun> runs_;
};

/// Calls visit(voxel number, place among the live bricks, element of the brick).
template <class Visit>
void for_each_live_voxel(const Domain& domain, Visit visit) {
  const std::vector<std::uint32_t> places = domain.live_places();
  for (int z = 0; z < domain.bricks[2]; ++z) {
    const BrickLayer layer(domain, z);
    const std::uint32_t* own = &places[z * layer.size()];
    layer.for_each_voxel([&](std::uint32_t voxel, int brick, int element) { visit(voxel, own[brick], element); });
  }
}

}  // namespace metavox
