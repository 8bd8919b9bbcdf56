#pragma once
// A tile's counts are kept as planes of bits, so that five logical operations add an experiment to 512 voxels.

#include "kernels/cpu/sphere_stamps.hpp"

namespace metavox {

/// Takes what each experiment covers of one tile as a row, and counts the rows that cover each voxel.
struct TileCounts {
  static constexpr std::uint32_t most_rows = 32;
  static constexpr std::uint32_t most_total = 1 << 24;
  static constexpr std::uint32_t no_experiment = 0xFFFFFFFF;

  /// Moves the rows into the digits.
  void add_rows(const SphereStamps& stamps);

  /// After the last row: the voxels of `mask` whose count exceeds `cut`, or false if there are none.
  bool find_above(const SphereStamps& stamps, const TileBits& mask, std::uint32_t cut, TileBits& above);

  /// One brick's counts, zero outside `wanted`. Returns their maximum.
  float read_brick(int number, BrickBits wanted, float unit, BrickValues& values) const;

  void clear();

  std::uint32_t row_count = 0;
  std::uint32_t experiment = no_experiment;  ///< That of the last row.
  std::uint32_t total = 0;                   ///< No count in the digits is greater.
  int digit_count = 0;
  std::array<std::uint32_t, most_rows> experiments{};
  std::array<TileBits, most_rows + 8> rows{};  ///< Those past `row_count` are empty.
  std::array<TileBits, 25> digits{};           ///< Digit k holds bit k of each voxel's count.
};

}  // namespace metavox
