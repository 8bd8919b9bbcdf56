#pragma once
// The arithmetic of nulls that differ from voxel to voxel.

#include <cmath>

#include "kernels/common/clusters.hpp"
#include "kernels/common/density.hpp"

namespace metavox {

/// Pilot permutations set each voxel's thresholds. They are apart from those that are counted, so the test
/// stays exact.
inline constexpr std::uint64_t first_pilot = std::uint64_t{1} << 63;

/// A threshold is the pilots' value of this rank from either end: a tail of rank / (pilots + 1).
inline constexpr int pilot_rank = 10;

/// Where the search for the highest values starts.
inline constexpr float below_any_value = -0x1p25F;

struct TallyRule {
  int sides = 2;
  std::uint32_t pilots = 0;  ///< Without any, no clusters form.
  double mass_scale = 0;
  Connectivity connectivity = Connectivity::faces;
  float z_at_threshold = 1;
  float least_spread = 1;     ///< In the statistic's units: no smaller change counts as that much z.
  bool standardized = false;  ///< Whether maxima are of z, not of the statistic, and clusters need the least spread.

  [[nodiscard]] METAVOX_PORTABLE ClusterRule clusters() const {
    return {0, mass_scale, FieldKind::plain, connectivity};
  }
};

/// Side 0 looks for high values, and side 1 for high negated ones.
METAVOX_PORTABLE float on_side(int side, float value) { return side == 0 ? value : -value; }

/// What is known of each voxel of a brick. Values are in the voxel's own units.
struct TallyBrick {
  struct Side {
    BrickValues mean, threshold;
    BrickValues margin;   ///< A gain that only makes up for a lean the other way, and so is no difference.
    BrickValues z_scale;  ///< From the statistic to z.
    std::array<std::uint32_t, brick_volume> at_least;  ///< Permutations that reach the observed value less the margin.
  };

  [[nodiscard]] METAVOX_PORTABLE float statistic(int side, int i, float value) const {
    return ((on_side(side, value) - sides[side].mean[i]) - sides[side].margin[i]) * scale[i];
  }

  /// The statistic on a scale on which every voxel's threshold is the z of its p.
  [[nodiscard]] METAVOX_PORTABLE float z(int side, int i, float value) const {
    return statistic(side, i, value) * sides[side].z_scale[i];
  }

  /// Above zero where the voxel joins a cluster.
  [[nodiscard]] METAVOX_PORTABLE float excess(int side, int i, float value) const {
    return ((on_side(side, value) - sides[side].threshold[i]) - sides[side].margin[i]) * scale[i];
  }

  [[nodiscard]] METAVOX_PORTABLE std::uint32_t reaches(int side, int i, float value) const {
    return on_side(side, value) >= on_side(side, observed[i]) - sides[side].margin[i] ? 1 : 0;
  }

  METAVOX_PORTABLE void set_mean(int i, float mean) {
    sides[0].mean[i] = mean;
    sides[1].mean[i] = -mean;
  }

  METAVOX_PORTABLE void set_threshold(int side, int i, float threshold, const TallyRule& rule) {
    const float spread = (threshold - sides[side].mean[i]) * scale[i];
    // Otherwise clusters would spread through the kernels' far tails wherever foci are rare.
    const bool raised = rule.standardized && spread < rule.least_spread && scale[i] > 0;
    sides[side].threshold[i] = raised ? sides[side].mean[i] + rule.least_spread / scale[i] : threshold;
    sides[side].z_scale[i] = rule.z_at_threshold / (spread > rule.least_spread ? spread : rule.least_spread);
  }

  BrickValues scale;  ///< The statistic's change for one unit; 0 outside the mask.
  BrickValues observed;
  std::array<Side, 2> sides;
};

/// What a brick has seen of the pilots so far.
struct PilotBrick {
  METAVOX_PORTABLE void clear(int i) {
    total[i] = 0;
    for (auto& side : highest) {
      for (BrickValues& rank : side) rank[i] = below_any_value;
    }
  }

  /// A shuffle's mean is known; a scatter's is that of its pilots.
  METAVOX_PORTABLE void settle(TallyBrick& brick, int i, const TallyRule& rule, bool knows_mean) const {
    if (!knows_mean) brick.set_mean(i, total[i] / static_cast<float>(rule.pilots));
    for (int side = 0; side < rule.sides; ++side) brick.set_threshold(side, i, highest[side][pilot_rank - 1][i], rule);
  }

  std::array<std::array<BrickValues, pilot_rank>, 2> highest;  ///< By side, in falling order.
  BrickValues total;
};

/// Keeps the greater in `kept` and the lesser in `passed`: a step of an insertion that has no branch.
METAVOX_PORTABLE void keep_greater(float& kept, float& passed) {
  const float greater = kept > passed ? kept : passed;
  passed = kept < passed ? kept : passed;
  kept = greater;
}

// A shuffle rounds each voxel's rows to whole numbers that total at most 2^24, so any sum of them is exact in
// single precision, in any order and by any library.

/// From a sum of rows to the statistic.
struct ShuffleScale {
  float factor = 1;   ///< Its change for a change of 1 in the sum.
  float share = 0.5;  ///< The part of all rows' total at which the groups do not differ.
};

/// The units in 1 of a voxel whose rows add up to `total`. The margin is for the rounding of each row and
/// of the total. Less than 2^-100 is nothing, since its units would overflow.
METAVOX_PORTABLE float whole_units(float total, std::uint32_t rows) {
  return total > 0x1p-100F ? static_cast<float>((1 << 24) - 2 * rows - 8) / total : 0;
}

METAVOX_PORTABLE float in_whole_units(float value, float units) { return std::rint(value * units); }

/// `mean` and `total` are of the rounded rows.
METAVOX_PORTABLE void set_scale(TallyBrick& brick, int i, ShuffleScale scale, float units, float mean, float total) {
  brick.scale[i] = units > 0 ? scale.factor / units : 0;
  brick.set_mean(i, mean);
  const float lean = mean - scale.share * total;
  brick.sides[0].margin[i] = lean < 0 ? -lean : 0;
  brick.sides[1].margin[i] = lean > 0 ? lean : 0;
}

/// The difference of two ALE values, each from a share of a hazard.
METAVOX_PORTABLE float balanced_difference(float a, float b, const std::array<float, 2>& shares) {
  constexpr float log2_e = 1.442695F;
  return density_kernel(b * (shares[1] * log2_e)) - density_kernel(a * (shares[0] * log2_e));
}

}  // namespace metavox
