#pragma once
// What a sphere covers of a tile of 8 x 8 x 8 voxels is eight 64-bit words, one for each z. They depend only on the
// sphere's kernel and on its place relative to the tile, so they lie ready in a table.

#include <vector>

#include "kernels/focus_kernels.hpp"
#include "kernels/tiles.hpp"

namespace metavox {

/// A set of a tile's voxels. A word has a plane of each of four bricks.
struct alignas(64) TileBits {
  static constexpr int bricks = 8;

  /// A brick's place in the tile, by its number.
  static Int3 brick_at(int number) { return {number & 1, number >> 1 & 1, number >> 2}; }

  [[nodiscard]] BrickBits brick(int number) const {
    BrickBits voxels = 0;
    for (int z = 0; z < brick_side; ++z)
      voxels |= (planes[number / 4 * brick_side + z] >> (number % 4 * brick_plane) & 0xFFFF) << (z * brick_plane);
    return voxels;
  }

  std::array<std::uint64_t, tile_side> planes;
};

/// What all permutations and threads share.
struct SphereStamps {
  struct Tile {
    TileBits mask;
    int z;
  };

  /// The tiles at one x and y that hold a part of the mask.
  struct Column {
    int x, y;
    std::vector<Tile> tiles;
  };

  SphereStamps(const Domain& domain, const FocusKernels& kernels, int threads);

  /// A focus's words in a tile start at first_of[focus] + offset_of(the tile's first voxel) - offset_of(its own voxel).
  /// Only the sum is meant to fit.
  [[nodiscard]] std::uint32_t offset_of(const Int3& voxel) const {
    return voxel[0] * strides[0] + voxel[1] * strides[1] + voxel[2];
  }

  Int3 tiles;
  std::vector<Column> columns;
  std::array<std::uint32_t, 2> strides{};
  std::vector<std::uint64_t> words;
  std::vector<std::uint32_t> first_of;  ///< By focus.
  std::vector<std::uint32_t> weights;   ///< By experiment, in units.
  std::uint32_t weight_bits = 0;        ///< Those that some weight has.
};

}  // namespace metavox
