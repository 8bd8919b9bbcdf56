#pragma once
// The one clustering rule of the maps and their nulls. A brick's voxels above the threshold split into
// connected pieces; pieces that touch from brick to brick belong to one cluster.

#include "kernels/common/brick.hpp"

namespace metavox {

/// ALE's field is a hazard, -log(1 - ALE), which adds over experiments and never saturates.
enum class FieldKind : std::uint8_t { plain, hazard };

struct ClusterRule {
  float threshold = 0;    ///< A voxel is in a cluster if its value is greater.
  double mass_scale = 0;  ///< Fixed-point units in one unit of mass; 0 if masses are not wanted.
  FieldKind kind = FieldKind::hazard;
  Connectivity connectivity = Connectivity::faces;

  [[nodiscard]] METAVOX_PORTABLE double statistic(double value) const {
    return kind == FieldKind::hazard ? one_minus_exp_neg(value) : value;
  }

  /// The excess over the threshold; of a hazard, (ALE - threshold) / (1 - threshold). Integers add to the
  /// same total in any order.
  [[nodiscard]] METAVOX_PORTABLE std::uint64_t mass(float value) const {
    return static_cast<std::uint64_t>(statistic(static_cast<double>(value) - threshold) * mass_scale);
  }

  /// A sum of such masses as the sum of (statistic - threshold).
  [[nodiscard]] double plain_mass(std::uint64_t fixed) const {
    return static_cast<double>(fixed) / mass_scale * (kind == FieldKind::hazard ? exp_neg(threshold) : 1);
  }
};

/// What is kept of one permutation.
struct NullSummary {
  float max_value = 0;
  std::uint32_t max_size = 0;  ///< In voxels.
  std::uint64_t max_mass = 0;  ///< In the units of ClusterRule::mass.
  std::uint64_t max_tfce = 0;  ///< In the units of tfce_term.

  friend bool operator==(const NullSummary&, const NullSummary&) = default;
};

/// A node of a union-find forest. Once the forest is summed, a root holds its cluster's size and mass.
struct Piece {
  BrickBits voxels;
  std::uint64_t mass;
  std::uint32_t size;
  std::uint32_t parent;
  std::uint32_t brick;   ///< Flat index. A batch of volumes numbers its bricks one volume after another.
  std::uint32_t follow;  ///< How many pieces of the same brick come straight after this one.
};

inline constexpr std::uint32_t no_piece = 0xFFFFFFFF;

METAVOX_PORTABLE std::uint32_t count_pieces(BrickBits above, Connectivity connectivity) {
  std::uint32_t count = 0;
  for (; above != 0; above &= ~first_connected_part(above, connectivity)) ++count;
  return count;
}

/// Writes a brick's `count` pieces to pieces[first...], each as a cluster of its own.
METAVOX_PORTABLE void write_pieces(const ClusterRule& rule, std::uint32_t brick, const float* values, BrickBits above,
                                   std::uint32_t first, std::uint32_t count, Piece* pieces) {
  for (std::uint32_t i = 0; i < count; ++i) {
    const BrickBits part = i + 1 == count ? above : first_connected_part(above, rule.connectivity);
    above &= ~part;
    std::uint64_t mass = 0;
    for (BrickBits rest = rule.mass_scale > 0 ? part : 0; rest != 0; rest &= rest - 1)
      mass += rule.mass(values[lowest_bit(rest)]);
    pieces[first + i] = {part, mass, static_cast<std::uint32_t>(count_bits(part)), first + i, brick, count - 1 - i};
  }
}

/// Calls join(other) for every piece that touches pieces[index] from a brick with a lower index.
/// first_piece has an entry per brick, no_piece where it has none.
template <class Join>
METAVOX_PORTABLE void for_each_lower_neighbour(const Piece* pieces, const std::uint32_t* first_piece,
                                               const Int3& bricks, Connectivity connectivity, std::uint32_t index,
                                               Join join) {
  const BrickBits voxels = pieces[index].voxels;
  const std::uint32_t brick = pieces[index].brick;
  const Int3 at = from_flat_index(static_cast<int>(brick % (bricks[0] * bricks[1] * bricks[2])), bricks);
  const auto look = [&](const Int3& offset) {
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] + offset[axis] < 0 || at[axis] + offset[axis] >= bricks[axis]) return;
    }
    const BrickBits reached = reach(voxels, offset, connectivity);
    const std::uint32_t first = reached == 0 ? no_piece : first_piece[brick + flat_index(offset, bricks)];
    if (first == no_piece) return;
    for (std::uint32_t other = first; other <= first + pieces[first].follow; ++other) {
      if ((pieces[other].voxels & reached) != 0) join(other);
    }
  };
  if (connectivity == Connectivity::faces) {
    look({-1, 0, 0});
    look({0, -1, 0});
    look({0, 0, -1});
  } else {
    for (int i = 0; i < 13; ++i) look({i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
  }
}

}  // namespace metavox
