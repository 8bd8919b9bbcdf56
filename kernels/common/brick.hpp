#pragma once
// A brick is 4 x 4 x 4 voxels. Voxel (x, y, z) is element, or bit, x + 4 y + 16 z, so a set of a brick's
// voxels is one 64-bit word and connectivity is a matter of shifts.

#include "kernels/common/portable.hpp"

namespace metavox {

inline constexpr int brick_side = 4;
inline constexpr int brick_plane = brick_side * brick_side;
inline constexpr int brick_volume = brick_plane * brick_side;

using BrickBits = std::uint64_t;
using BrickValues = std::array<float, brick_volume>;
using BrickCounts = std::array<std::uint32_t, brick_volume>;

METAVOX_PORTABLE int brick_element(int x, int y, int z) { return x + brick_side * y + brick_plane * z; }

METAVOX_PORTABLE int flat_index(const Int3& at, const Int3& size) {
  return at[0] + size[0] * (at[1] + size[1] * at[2]);
}

METAVOX_PORTABLE Int3 from_flat_index(int index, const Int3& size) {
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

/// Slabs [first, end) along one axis.
struct SlabRange {
  int first, end;
};

/// Those of `slabs` slabs, each `side` voxels thick, that hold a voxel from low to high.
METAVOX_PORTABLE SlabRange slabs_between(int low, int high, int side, int slabs) {
  const int extent = side * slabs;
  if (high < 0 || low >= extent || high < low) return {0, 0};
  return {(low < 0 ? 0 : low) / side, (high < extent ? high : extent - 1) / side + 1};
}

/// The distance in bits between neighbours along an axis.
METAVOX_PORTABLE int brick_step(int axis) { return 1 << (2 * axis); }

/// The voxels whose coordinate on this axis is 0.
METAVOX_PORTABLE BrickBits low_face(int axis) {
  return axis == 0 ? 0x1111111111111111 : axis == 1 ? 0x000F000F000F000F : 0x000000000000FFFF;
}

/// Neighbouring voxels share a face, at least an edge, or at least a corner: 6, 18 or 26 of them.
enum class Connectivity : std::uint8_t { faces, edges, corners };

/// The number of axes on which neighbours may differ.
METAVOX_PORTABLE int axes_apart(Connectivity connectivity) { return static_cast<int>(connectivity) + 1; }

/// One step both ways along an axis.
METAVOX_PORTABLE BrickBits stepped(BrickBits voxels, int axis) {
  const BrickBits inner = ~low_face(axis);
  return ((voxels << brick_step(axis)) & inner) | ((voxels & inner) >> brick_step(axis));
}

/// What `voxels` reach in the brick at `offset` from their own, each coordinate of which is -1, 0 or 1.
METAVOX_PORTABLE BrickBits reach(BrickBits voxels, const Int3& offset, Connectivity connectivity) {
  int steps = axes_apart(connectivity);
  for (int axis = 0; axis < 3; ++axis) {
    if (offset[axis] == 0) continue;
    const int across = (brick_side - 1) * brick_step(axis);
    voxels = offset[axis] < 0 ? (voxels & low_face(axis)) << across : (voxels >> across) & low_face(axis);
    --steps;
  }
  BrickBits one = voxels;
  BrickBits two = voxels;
  BrickBits three = voxels;
  for (int axis = 0; axis < 3; ++axis) {
    if (offset[axis] != 0) continue;
    three |= stepped(two, axis);
    two |= stepped(one, axis);
    one |= stepped(voxels, axis);
  }
  return steps < 0 ? 0 : steps == 0 ? voxels : steps == 1 ? one : steps == 2 ? two : three;
}

/// The connected part of `voxels` that holds its lowest voxel.
METAVOX_PORTABLE BrickBits first_connected_part(BrickBits voxels, Connectivity connectivity) {
  BrickBits part = voxels & (~voxels + 1);
  for (BrickBits before = 0; part != before;) {
    before = part;
    for (int axis = 0; axis < 3; ++axis) part |= stepped(part, axis) & voxels;
    if (connectivity != Connectivity::faces) part = reach(part, {}, connectivity) & voxels;
  }
  return part;
}

}  // namespace metavox
