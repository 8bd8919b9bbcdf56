#pragma once

#include <span>
#include <vector>

#include "kernels/common/scatter.hpp"

namespace metavox {

/// A mask as the kernels see it: cropped to its bounding box and cut into bricks.
struct Domain {
  /// `mask_runs` is in voxel order and not empty.
  explicit Domain(std::span<const VoxelRun> mask_runs);

  [[nodiscard]] VoxelLookup lookup() const { return {runs.data(), guide.data(), guide_shift, voxels}; }

  /// The flat indices of the bricks that hold a part of the mask.
  [[nodiscard]] std::vector<std::uint32_t> live_bricks() const;

  /// By flat index: a live brick's place in that list.
  [[nodiscard]] std::vector<std::uint32_t> live_places() const;

  Int3 origin{};         ///< The box's corner on the mask's grid. All else is relative to it.
  Int3 box{}, bricks{};  ///< Its size in voxels and in bricks.
  std::uint32_t voxels = 0;
  std::vector<VoxelRun> runs;
  std::vector<BrickBits> brick_masks;
  std::vector<std::uint32_t> guide;
  int guide_shift = 0;
};

}  // namespace metavox
