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
    BrickValues observed;  ///< As this side tests it, but not negated.
    BrickValues margin;    ///< A gain that only makes up for a lean the other way, and so is no difference.
    BrickValues z_scale;   ///< From the statistic to z.
    BrickCounts at_least;  ///< Permutations that reach the observed value less the margin.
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
    return on_side(side, value) >= on_side(side, sides[side].observed[i]) - sides[side].margin[i] ? 1 : 0;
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

// A shuffle rounds each voxel's rows to whole numbers that total at most 2^24, so any sum of them is exact in
// single precision, in any order and by any library.

/// From a sum of rows to the statistic.
struct ShuffleScale {
  float factor = 1;       ///< Its change for a change of 1 in the sum.
  float share = 0.5;      ///< The part of all rows' total at which the groups do not differ.
  float guard_share = 0;  ///< The group's part of all foci if the groups differ in foci per experiment, else 0.
  bool counts = false;    ///< Whether the rows are zeros and ones.
};

/// The units in 1 of a voxel whose rows add up to `total`. The margin is for the rounding of each row and
/// of the total. Less than 2^-100 is nothing, since its units would overflow.
METAVOX_PORTABLE float whole_units(float total, std::uint32_t rows) {
  return total > 0x1p-100F ? static_cast<float>((1 << 24) - 2 * rows - 8) / total : 0;
}

METAVOX_PORTABLE float in_whole_units(float value, float units) { return std::rint(value * units); }

/// Of a voxel's rounded rows.
struct RowSums {
  float mean = 0, total = 0, observed = 0;
};

/// The observed sum, or the one whose difference within the blocks is the observed difference overall, whichever is
/// less on this side. Roots even out the spread of small and large sums.
METAVOX_PORTABLE float guarded_sum(int side, ShuffleScale scale, float units, RowSums sums) {
  const float root = std::sqrt(sums.mean) + (std::sqrt(sums.observed) - std::sqrt(scale.guard_share * sums.total));
  const float one = scale.counts && units > 0 ? in_whole_units(1, units) : 1;
  const float overall = root > 0 ? std::rint(root * root / one) * one : 0;
  const float lesser = on_side(side, overall) < on_side(side, sums.observed) ? overall : sums.observed;
  const bool has_the_sign = on_side(side, sums.observed - scale.share * sums.total) > 0;
  return has_the_sign || on_side(side, lesser - sums.mean) < 0 ? lesser : sums.mean;
}

/// A difference must hold within the blocks and overall. Unguarded, the data and the permutations have the same margin,
/// and the test is exact. Guarded, only the data are lowered, so the test holds if either difference is noise.
METAVOX_PORTABLE void set_scale(TallyBrick& brick, int i, ShuffleScale scale, float units, RowSums sums) {
  brick.scale[i] = units > 0 ? scale.factor / units : 0;
  brick.set_mean(i, sums.mean);
  const bool guarded = scale.guard_share > 0;
  for (int side = 0; side < 2; ++side) {
    const float against = on_side(side, scale.share * sums.total - sums.mean);
    brick.sides[side].margin[i] = against > 0 && !guarded ? against : 0;
    brick.sides[side].observed[i] = guarded ? guarded_sum(side, scale, units, sums) : sums.observed;
  }
}

/// The difference of two ALE values, each from a share of a hazard.
METAVOX_PORTABLE float balanced_difference(float a, float b, const std::array<float, 2>& shares) {
  constexpr float log2_e = 1.442695F;
  return density_kernel(b * (shares[1] * log2_e)) - density_kernel(a * (shares[0] * log2_e));
}

}  // namespace metavox
