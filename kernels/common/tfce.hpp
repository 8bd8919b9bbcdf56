#pragma once
// Threshold-free cluster enhancement: a voxel gains sqrt(size) z^2 dz for each step of z that it lies above,
// the size being that of its cluster there, in voxels.

#include <cmath>

#include "kernels/common/brick.hpp"

namespace metavox {

inline constexpr double tfce_step = 0.1;

/// Keeps every sum of terms within 64 bits.
inline constexpr int max_tfce_levels = 4000;

/// A voxel's level is the number of heights below its value.
using BrickLevels = std::array<std::uint16_t, brick_volume>;

/// What a cluster gives its voxels at one level. Integers add to the same total in any order.
METAVOX_PORTABLE std::uint64_t tfce_term(std::uint32_t size, int level) {
  return static_cast<std::uint64_t>(std::sqrt(static_cast<double>(size)) * (256.0 * level * level));
}

inline float plain_tfce(std::uint64_t terms) {
  return static_cast<float>(static_cast<double>(terms) * (tfce_step * tfce_step * tfce_step / 256));
}

}  // namespace metavox
