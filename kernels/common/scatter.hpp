#pragma once
// The arithmetic of a field of scattered foci. Every back end keeps to it, operation for operation:
//
//   m      = (wx * wy) * wz               one focus's modelled activation, from three table entries
//   a_e    = max of m over experiment e
//   hazard = scale * sum of term(a_e)     in single precision, in the order of the experiments
//
// or, under spheres,
//
//   inside = (wx + wy) + wz > sphere_level
//   count  = sum of the weights of the experiments that have a focus inside, which is exact
//
// A focus that does not reach a voxel adds an exact zero, so it may be skipped or not.

#include <Random123/philox.h>

#include "kernels/common/brick.hpp"

namespace metavox {

/// A one-dimensional kernel: weights[centre + d] applies d voxels from the focus's voxel.
struct AxisKernel {
  std::int32_t centre;
  std::int16_t first, last;  ///< The range of d; first <= 0 <= last.
};

/// A sphere's tables hold sphere_entry - (distance / radius)^2, so that one zero of the padding puts a voxel
/// outside. The level keeps the surface itself inside, however the entries round.
inline constexpr double sphere_entry = 2;
inline constexpr float sphere_level = 5 - 0x1p-19F;

/// The zeros on both sides of every kernel, so that a tile which overlaps it needs no range checks.
inline constexpr int kernel_padding = 7;

struct alignas(16) FocusKernel {
  std::array<std::uint32_t, 3> axis;  ///< Indices of AxisKernels.
  std::uint32_t experiment;
};

/// A focus at a voxel: weights[base[axis] + coordinate] is its weight at that coordinate.
struct alignas(16) PlacedFocus {
  Int3 base;
  std::uint32_t experiment;
};

/// -log(1 - a) = scale * a * (k[n-1] + a * (... + a * (k[0] + a))), over the range that a takes.
/// One coefficient is enough for ALE's kernels at 2 mm and finer.
struct HazardSeries {
  const float* coefficients;
  int count;
  float scale;
};

/// Consecutive mask voxels along x. Voxels are numbered with x fastest and z slowest.
struct VoxelRun {
  std::uint32_t first;  ///< The number of its first voxel.
  std::uint16_t length, x, y, z;
};

/// Finds a mask voxel by its number.
struct VoxelLookup {
  const VoxelRun* runs;
  const std::uint32_t* guide;  ///< The run that holds voxel (i << guide_shift).
  int guide_shift;
  std::uint32_t voxels;

  [[nodiscard]] METAVOX_PORTABLE Int3 operator[](std::uint32_t number) const {
    const VoxelRun* run = runs + guide[number >> guide_shift];
    while (number - run->first >= run->length) ++run;
    return {run->x + static_cast<int>(number - run->first), run->y, run->z};
  }

  /// Maps 32 random bits to a voxel. Any range of voxel numbers gets its share to within 2^-32.
  [[nodiscard]] METAVOX_PORTABLE Int3 draw(std::uint32_t random) const {
    return (*this)[static_cast<std::uint32_t>((std::uint64_t{random} * voxels) >> 32)];
  }
};

inline constexpr std::uint32_t draws_per_block = 4;

/// The random bits of foci 4 block ... 4 block + 3: a pure function of its arguments.
METAVOX_PORTABLE r123::Philox4x32::ctr_type random_block(std::uint64_t seed, std::uint64_t permutation,
                                                         std::uint32_t block, std::uint32_t stream = 0) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  return r123::Philox4x32()({{block, stream, low(permutation), low(permutation >> 32)}},
                            {{low(seed), low(seed >> 32)}});
}

/// Where a null puts foci: at one of `places`, or without any, at a voxel of the mask.
struct Placement {
  VoxelLookup mask;
  std::uint64_t seed;
  const Int3* places = nullptr;
  std::uint32_t place_count = 0;
  std::uint32_t stream = 0;

  [[nodiscard]] METAVOX_PORTABLE Int3 draw(std::uint32_t random) const {
    return place_count == 0 ? mask.draw(random) : places[(std::uint64_t{random} * place_count) >> 32];
  }
};

METAVOX_PORTABLE SlabRange reached_slabs(const AxisKernel& kernel, int voxel, int side, int slabs) {
  return slabs_between(voxel + kernel.first, voxel + kernel.last, side, slabs);
}

}  // namespace metavox
