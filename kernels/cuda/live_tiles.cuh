#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/domain.hpp"

namespace metavox::cuda {

/// Those of a box of tiles that bear on the mask; reached(axis, brick) gives a SlabRange of tiles. Tiles with more of
/// the mask have more foci, and come first so that a launch ends with short tasks.
template <class Reached>
std::vector<Int3> tiles_under(const Domain& domain, const Int3& size, Reached reached) {
  std::vector<std::uint32_t> voxels(std::size_t{1} * size[0] * size[1] * size[2]);
  for (const std::uint32_t flat : domain.live_bricks()) {
    const Int3 brick = from_flat_index(static_cast<int>(flat), domain.bricks);
    const std::array<SlabRange, 3> slabs{reached(0, brick[0]), reached(1, brick[1]), reached(2, brick[2])};
    for (int z = slabs[2].first; z < slabs[2].end; ++z) {
      for (int y = slabs[1].first; y < slabs[1].end; ++y) {
        for (int x = slabs[0].first; x < slabs[0].end; ++x)
          voxels[flat_index({x, y, z}, size)] += count_bits(domain.brick_masks[flat]);
      }
    }
  }
  std::vector<Int3> tiles;
  for (int flat = 0; flat < std::ssize(voxels); ++flat) {
    if (voxels[flat] > 0) tiles.push_back(from_flat_index(flat, size));
  }
  std::ranges::stable_sort(tiles, std::greater(), [&](const Int3& tile) { return voxels[flat_index(tile, size)]; });
  return tiles;
}

}  // namespace metavox::cuda
