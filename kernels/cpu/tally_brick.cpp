#include "kernels/cpu/tally_brick.hpp"

#include "kernels/cpu/cluster_forest.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tally_brick.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/word_counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// A product with a matrix of zeros and ones is a sum of the rows at the ones. The sums are exact, so they
/// may be split into as many independent chains as the adders need.
HWY_INLINE void sum_group(const BrickValues* rows, std::span<const std::uint32_t> members, BrickValues& sums) {
  const Floats d;
  constexpr int width = 4;
  for (int element = 0; element < brick_volume; element += width * lanes) {
    Vector even[width];
    Vector odd[width];
    for (int k = 0; k < width; ++k) {
      even[k] = hn::Zero(d);
      odd[k] = members.size() % 2 == 0 ? hn::Zero(d) : hn::LoadU(d, &rows[members.back()][element + k * lanes]);
    }
    for (std::size_t i = 0; i + 1 < members.size(); i += 2) {
      for (int k = 0; k < width; ++k) {
        even[k] = hn::Add(even[k], hn::LoadU(d, &rows[members[i]][element + k * lanes]));
        odd[k] = hn::Add(odd[k], hn::LoadU(d, &rows[members[i + 1]][element + k * lanes]));
      }
    }
    for (int k = 0; k < width; ++k) hn::StoreU(hn::Add(even[k], odd[k]), d, &sums[element + k * lanes]);
  }
}

void sum_groups(const BrickValues* rows, std::span<const std::uint32_t> members, std::span<BrickValues> sums) {
  const std::size_t group = members.size() / sums.size();
  for (std::size_t i = 0; i < sums.size(); ++i) sum_group(rows, members.subspan(i * group, group), sums[i]);
}

void sum_word_groups(const BrickBits* rows, const BrickValues& one, std::span<const std::uint32_t> members,
                     std::span<BrickValues> sums) {
  const std::size_t group = members.size() / sums.size();
  for (std::size_t k = 0; k < sums.size(); ++k) {
    alignas(64) BrickCounts counts{};
    count_words(rows, members.subspan(k * group, group), counts);
    for (int i = 0; i < brick_volume; ++i)
      sums[k][i] = static_cast<float>(static_cast<std::int32_t>(counts[i])) * one[i];
  }
}

BrickValues round_brick(BrickValues* rows, std::span<const std::uint32_t> used, BrickBits mask,
                        std::span<const float> chances, std::span<const float> observed_flags, ShuffleScale scale,
                        TallyBrick& brick) {
  BrickValues units{};
  for (const std::uint32_t row : used) {
    for (int i = 0; i < brick_volume; ++i) units[i] += rows[row][i];
  }
  keep_only(mask, units.data());
  for (float& total : units) total = whole_units(total, chances.size());
  BrickValues mean{};
  BrickValues whole{};
  BrickValues observed{};
  for (const std::uint32_t row : used) {
    const float chance = chances[row];
    const float flag = observed_flags[row];
    for (int i = 0; i < brick_volume; ++i) {
      rows[row][i] = in_whole_units(rows[row][i], units[i]);
      mean[i] += chance * rows[row][i];
      whole[i] += rows[row][i];
      observed[i] += flag * rows[row][i];
    }
  }
  for (int i = 0; i < brick_volume; ++i) set_scale(brick, i, scale, units[i], {mean[i], whole[i], observed[i]});
  for (float& one : units) one = in_whole_units(1, one);
  return units;
}

void subtract_brick(float* HWY_RESTRICT a, const float* HWY_RESTRICT b, std::array<float, 2> shares) {
  for (int i = 0; i < brick_volume; ++i) a[i] = balanced_difference(a[i], b[i], shares);
}

void pilot_brick(std::span<const BrickValues> fields, int sides, PilotBrick& HWY_RESTRICT pilots) {
  const Floats d;
  for (const BrickValues& field : fields) {
    for (int i = 0; i < brick_volume; i += lanes) {
      const Vector value = hn::LoadU(d, &field[i]);
      hn::StoreU(hn::Add(hn::LoadU(d, &pilots.total[i]), value), d, &pilots.total[i]);
      for (int side = 0; side < sides; ++side) {
        Vector passed = side == 0 ? value : hn::Neg(value);
        if (hn::AllFalse(d, hn::Gt(passed, hn::LoadU(d, &pilots.highest[side].back()[i])))) continue;
        for (BrickValues& rank : pilots.highest[side]) {
          const Vector kept = hn::LoadU(d, &rank[i]);
          hn::StoreU(hn::Max(kept, passed), d, &rank[i]);
          passed = hn::Min(kept, passed);
        }
      }
    }
  }
}

template <int Side>
void tally_side(std::span<const BrickValues> fields, const TallyRule& rule, std::uint32_t flat, TallyBrick& stored,
                TallyFinds* finds) {
  // A copy, which the compiler knows that no store can reach.
  alignas(64) TallyBrick brick = stored;
  if (!rule.standardized) brick.sides[Side].z_scale.fill(1);
  alignas(64) BrickValues compared;
  alignas(64) BrickValues excesses;
  for (const BrickValues& field : fields) {
    for (int i = 0; i < brick_volume; ++i) {
      brick.sides[Side].at_least[i] += brick.reaches(Side, i, field[i]);
      compared[i] = brick.z(Side, i, field[i]);
      excesses[i] = brick.excess(Side, i, field[i]);
    }
    if (voxels_above(compared.data(), finds->max) != 0) finds->max = keep_only(~BrickBits{0}, compared.data());
    if (const BrickBits above = rule.pilots > 0 ? voxels_above(excesses.data(), 0) : 0)
      append_pieces(rule.clusters(), flat, excesses.data(), above, finds->pieces);
    finds += rule.sides;
  }
  stored.sides[Side].at_least = brick.sides[Side].at_least;
}

void tally_brick(std::span<const BrickValues> fields, const TallyRule& rule, std::uint32_t flat, TallyBrick& brick,
                 TallyFinds* finds) {
  tally_side<0>(fields, rule, flat, brick, finds);
  if (rule.sides == 2) tally_side<1>(fields, rule, flat, brick, finds + 1);
}

BrickValues z_brick(const TallyBrick& brick, int side, const BrickValues& field) {
  BrickValues values;
  for (int i = 0; i < brick_volume; ++i) values[i] = brick.z(side, i, field[i]);
  return values;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(sum_groups);
HWY_EXPORT(sum_word_groups);
HWY_EXPORT(round_brick);
HWY_EXPORT(subtract_brick);
HWY_EXPORT(pilot_brick);
HWY_EXPORT(tally_brick);
HWY_EXPORT(z_brick);

BrickValues round_rows(BrickValues* rows, std::span<const std::uint32_t> used, BrickBits mask,
                       std::span<const float> chances, std::span<const float> observed_flags, ShuffleScale scale,
                       TallyBrick& brick) {
  return HWY_DYNAMIC_DISPATCH(round_brick)(rows, used, mask, chances, observed_flags, scale, brick);
}

void sum_words(const BrickBits* rows, const BrickValues& one, std::span<const std::uint32_t> members,
               std::span<BrickValues> sums) {
  HWY_DYNAMIC_DISPATCH(sum_word_groups)(rows, one, members, sums);
}

void sum_rows(const BrickValues* rows, std::span<const std::uint32_t> members, std::span<BrickValues> sums) {
  HWY_DYNAMIC_DISPATCH(sum_groups)(rows, members, sums);
}

void subtract_balanced(BrickValues& a, const BrickValues& b, const std::array<float, 2>& shares) {
  HWY_DYNAMIC_DISPATCH(subtract_brick)(a.data(), b.data(), shares);
}

void add_pilots(std::span<const BrickValues> fields, int sides, PilotBrick& pilots) {
  HWY_DYNAMIC_DISPATCH(pilot_brick)(fields, sides, pilots);
}

void add_fields(std::span<const BrickValues> fields, const TallyRule& rule, std::uint32_t flat, TallyBrick& brick,
                TallyFinds* finds) {
  HWY_DYNAMIC_DISPATCH(tally_brick)(fields, rule, flat, brick, finds);
}

BrickValues z_values(const TallyBrick& brick, int side, const BrickValues& field) {
  return HWY_DYNAMIC_DISPATCH(z_brick)(brick, side, field);
}

}  // namespace metavox
#endif
