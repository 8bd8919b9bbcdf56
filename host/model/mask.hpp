#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/model/grid.hpp"
#include "kernels/common/scatter.hpp"

namespace metavox {

/// A set of a grid's voxels, stored as runs. Maps hold one value for each, in the order of the runs.
class Mask {
 public:
  /// Sets inside[x] for the voxels of row (y, z) that belong to the mask. Called from several threads.
  using RowFilter = std::function<void(int y, int z, std::span<std::uint8_t> inside)>;

  static constexpr std::uint32_t max_voxels = 1U << 30;

  Mask(const Grid& grid, const RowFilter& filter, int threads = 1);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] std::span<const VoxelRun> runs() const { return runs_; }
  [[nodiscard]] std::uint32_t size() const { return runs_.empty() ? 0 : runs_.back().first + runs_.back().length; }

  /// Whether the voxel nearest to a point belongs to the mask.
  [[nodiscard]] bool contains(const Vec3& mm) const;
  [[nodiscard]] std::optional<std::uint32_t> find_nearest(const Vec3& mm) const;

  /// A voxel's number, if it belongs to the mask; and the other way.
  [[nodiscard]] std::optional<std::uint32_t> find(const Int3& voxel) const;
  [[nodiscard]] Int3 voxel(std::uint32_t number) const;

  /// The part, on the same grid, whose voxel centres pass a test.
  [[nodiscard]] Mask where(const std::function<bool(const Vec3& mm)>& keep, int threads) const;

  /// Calls visit(number, voxel) for every voxel, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const VoxelRun& run : runs_) {
      for (int i = 0; i < run.length; ++i) visit(run.first + i, Int3{run.x + i, run.y, run.z});
    }
  }

  /// The mask on an upright grid in the conversion's space, with voxel centres at multiples of `spacing`
  /// and about the same field of view. A voxel belongs to it if its centre lies in this one.
  [[nodiscard]] Mask resampled(const Vec3& spacing, const SpaceConversion& conversion, int threads) const;

 private:
  [[nodiscard]] std::optional<std::uint32_t> find_position(const Vec3& position) const;

  Grid grid_;
  Affine from_mm_;
  std::vector<VoxelRun> runs_;
  std::vector<std::uint32_t> row_starts_;  ///< The first run of row y + z * size[1].
};

}  // namespace metavox
