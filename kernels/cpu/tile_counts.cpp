#include "kernels/cpu/tile_counts.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tile_counts.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

using Words = hn::CappedTag<std::uint64_t, tile_side>;
using WordVector = hn::Vec<Words>;
inline constexpr int word_lanes = static_cast<int>(hn::MaxLanes(Words()));

inline constexpr int tile_vectors = tile_side / word_lanes;

/// Adds two rows to a digit, and returns the carry.
HWY_INLINE WordVector add_two(WordVector& digit, WordVector a, WordVector b) {
  const WordVector odd = hn::Xor(a, b);
  const WordVector carry = hn::Or(hn::And(a, b), hn::And(odd, digit));
  digit = hn::Xor(odd, digit);
  return carry;
}

/// Adds `Rows` rows to the lowest of `digits`, and returns the one carry that is left.
template <int Rows, class NextRow>
HWY_INLINE void add_tree(NextRow& next_row, WordVector (*digits)[tile_vectors], WordVector* carry) {
  if constexpr (Rows == 1) {
    const TileBits& row = next_row();
    for (int i = 0; i < tile_vectors; ++i) carry[i] = hn::Load(Words(), &row.planes[i * word_lanes]);
  } else {
    WordVector earlier[tile_vectors];
    add_tree<Rows / 2>(next_row, digits, earlier);
    add_tree<Rows / 2>(next_row, digits, carry);
    for (int i = 0; i < tile_vectors; ++i)
      carry[i] = add_two(digits[std::countr_zero(unsigned{Rows}) - 1][i], earlier[i], carry[i]);
  }
}

/// Adds `Rows` rows, each times 2^lowest.
template <int Rows, class NextRow>
HWY_INLINE void add_group(NextRow& next_row, int lowest, TileCounts& counts) {
  const Words d;
  constexpr int levels = std::countr_zero(unsigned{Rows});
  const auto digit = [&](int k, int i) { return &counts.digits[k].planes[i * word_lanes]; };
  WordVector low[levels][tile_vectors];
  WordVector carry[tile_vectors];
  for (int k = 0; k < levels; ++k) {
    for (int i = 0; i < tile_vectors; ++i) low[k][i] = hn::Load(d, digit(lowest + k, i));
  }
  add_tree<Rows>(next_row, low, carry);
  for (int k = 0; k < levels; ++k) {
    for (int i = 0; i < tile_vectors; ++i) hn::Store(low[k][i], d, digit(lowest + k, i));
  }
  for (int k = lowest + levels, end = counts.digit_count; k < end; ++k) {
    for (int i = 0; i < tile_vectors; ++i) {
      const WordVector before = hn::Load(d, digit(k, i));
      hn::Store(hn::Xor(before, carry[i]), d, digit(k, i));
      carry[i] = hn::And(before, carry[i]);
    }
  }
}

/// Past `count`, next_row() must give empty rows.
template <class NextRow>
HWY_INLINE void add_many(int count, NextRow next_row, int lowest, TileCounts& counts) {
  for (; count > 8; count -= 16) add_group<16>(next_row, lowest, counts);
  if (count > 0) add_group<8>(next_row, lowest, counts);
}

/// A weight adds its row once for each of its bits.
void add_weighted(const SphereStamps& stamps, TileCounts& counts) {
  const int count = static_cast<int>(counts.row_count);
  if (stamps.weight_bits == 1)
    return add_many(count, [row = counts.rows.data()]() mutable -> const TileBits& { return *row++; }, 0, counts);
  const hn::CappedTag<std::uint32_t, TileCounts::most_rows> d;
  alignas(64) std::array<std::uint32_t, TileCounts::most_rows> weights{};
  for (int i = 0; i < count; ++i) weights[i] = stamps.weights[counts.experiments[i]];
  for (int bit = 0; stamps.weight_bits >> bit != 0; ++bit) {
    std::uint64_t chosen = 0;
    for (std::size_t i = 0; i < weights.size(); i += hn::Lanes(d)) {
      std::uint64_t own = 0;
      hn::StoreMaskBits(d, hn::TestBit(hn::Load(d, &weights[i]), hn::Set(d, 1U << bit)),
                        reinterpret_cast<std::uint8_t*>(&own));
      chosen |= own << i;
    }
    const auto next_row = [&counts,
                           rest = chosen | ~std::uint64_t{0} << TileCounts::most_rows]() mutable -> const TileBits& {
      return counts.rows[hwy::Num0BitsBelowLS1Bit_Nonzero64(std::exchange(rest, rest & (rest - 1)))];
    };
    add_many(std::popcount(chosen), next_row, bit, counts);
  }
}

void empty_rows(TileCounts& counts) {
  for (TileBits& row : std::span(counts.rows).first(counts.row_count)) {
    for (int z = 0; z < tile_side; z += word_lanes) hn::Store(hn::Zero(Words()), Words(), &row.planes[z]);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // Or the loop becomes a memset, which is slow to start.
  }
  counts.row_count = 0;
}

bool compare_counts(const TileCounts& counts, const TileBits& mask, std::uint32_t cut, TileBits& above) {
  const Words d;
  WordVector any = hn::Zero(d);
  for (int z = 0; z < tile_side; z += word_lanes) {
    WordVector greater = hn::Zero(d);
    for (int k = 0; k < counts.digit_count; ++k) {
      const WordVector digit = hn::Load(d, &counts.digits[k].planes[z]);
      const WordVector cut_has_zero = hn::Set(d, std::uint64_t{cut >> k & 1} - 1);
      greater = hn::Or(hn::And(greater, digit), hn::And(cut_has_zero, hn::Or(greater, digit)));
    }
    greater = hn::And(greater, hn::Load(d, &mask.planes[z]));
    hn::Store(greater, d, &above.planes[z]);
    any = hn::Or(any, greater);
  }
  return !hn::AllTrue(d, hn::Eq(any, hn::Zero(d)));
}

float spell_counts(const TileCounts& counts, int number, BrickBits wanted, float unit, float* HWY_RESTRICT values) {
  const Floats d;
  for (int element = 0; element < brick_volume; element += lanes) {
    const int plane = number / 4 * brick_side + element / brick_plane;
    const int bit = number % 4 * brick_plane + element % brick_plane;
    Vector sum = hn::Zero(d);
    for (int k = counts.digit_count; k-- > 0;)
      sum = hn::Add(hn::Add(sum, sum),
                    hn::IfThenElseZero(lanes_of(d, counts.digits[k].planes[plane], bit), hn::Set(d, unit)));
    hn::Store(sum, d, values + element);
  }
  return keep_only(wanted, values);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(add_weighted);
HWY_EXPORT(empty_rows);
HWY_EXPORT(compare_counts);
HWY_EXPORT(spell_counts);

void TileCounts::add_rows(const SphereStamps& stamps) {
  total = std::min(total + row_count * stamps.weight_bits, most_total);
  const int needed = std::max(std::bit_width(total), std::bit_width(stamps.weight_bits) + 3);
  while (digit_count < needed) digits[digit_count++] = {};
  HWY_DYNAMIC_DISPATCH(add_weighted)(stamps, *this);
  HWY_DYNAMIC_DISPATCH(empty_rows)(*this);
}

void TileCounts::clear() {
  if (row_count > 0) HWY_DYNAMIC_DISPATCH(empty_rows)(*this);
  experiment = no_experiment;
  total = digit_count = 0;
}

bool TileCounts::find_above(const SphereStamps& stamps, const TileBits& mask, std::uint32_t cut, TileBits& above) {
  if (total + row_count * stamps.weight_bits <= cut) return false;
  add_rows(stamps);
  return total > cut && HWY_DYNAMIC_DISPATCH(compare_counts)(*this, mask, cut, above);
}

float TileCounts::read_brick(int number, BrickBits wanted, float unit, BrickValues& values) const {
  return HWY_DYNAMIC_DISPATCH(spell_counts)(*this, number, wanted, unit, values.data());
}

}  // namespace metavox
#endif
