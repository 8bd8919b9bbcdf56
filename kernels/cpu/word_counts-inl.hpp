// How many of some rows have each voxel of a brick, where a row is one word. Included once per instruction set.

#if defined(METAVOX_WORD_COUNTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef METAVOX_WORD_COUNTS_INL
#undef METAVOX_WORD_COUNTS_INL
#else
#define METAVOX_WORD_COUNTS_INL
#endif

#include <span>
#include <utility>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// A count up to 255 for each voxel.
class ByteCounts {
 public:
  ByteCounts() {
    for (auto& own : sums_) own = hn::Zero(d);
  }

  HWY_INLINE void add(BrickBits voxels) {
    for (int k = 0; k < vectors; ++k) sums_[k] = hn::Sub(sums_[k], hn::VecFromMask(d, lanes_of(d, voxels, k * width)));
  }

  HWY_INLINE void double_all() {
    for (auto& own : sums_) own = hn::Add(own, own);
  }

  HWY_INLINE void add_to(BrickCounts& counts, std::uint32_t times) const {
    alignas(64) std::array<std::uint8_t, brick_volume> bytes;
    for (int k = 0; k < vectors; ++k) hn::Store(sums_[k], d, &bytes[k * width]);
    for (int i = 0; i < brick_volume; ++i) counts[i] += times * bytes[i];
  }

 private:
  using Bytes = hn::CappedTag<std::uint8_t, brick_volume>;
  static constexpr Bytes d{};
  static constexpr int width = static_cast<int>(hn::MaxLanes(d));
  static constexpr int vectors = brick_volume / width;

  hn::Vec<Bytes> sums_[vectors];
};

/// Adds the words of 2^Levels members to counts whose bit k is in digits[k], and returns the carry.
template <int Levels>
HWY_INLINE BrickBits add_to_digits(const BrickBits* rows, const std::uint32_t* members, BrickBits* digits) {
  if constexpr (Levels == 0) {
    return rows[*members];
  } else {
    const BrickBits a = add_to_digits<Levels - 1>(rows, members, digits);
    const BrickBits b = add_to_digits<Levels - 1>(rows, members + (1 << (Levels - 1)), digits);
    const BrickBits before = std::exchange(digits[Levels - 1], digits[Levels - 1] ^ a ^ b);
    return (a & b) | ((a ^ b) & before);
  }
}

/// Counts the members whose word has each voxel. Only one carry for sixteen words is spread into bytes.
HWY_INLINE void count_words(const BrickBits* rows, std::span<const std::uint32_t> members, BrickCounts& counts) {
  constexpr int levels = 4;
  constexpr std::size_t group = 1 << levels;
  ByteCounts rest;
  if (members.size() >= 2 * group) {
    std::array<BrickBits, levels> digits{};
    while (members.size() >= group) {
      ByteCounts carries;
      for (int i = 0; i < 0xFF && members.size() >= group; ++i, members = members.subspan(group))
        carries.add(add_to_digits<levels>(rows, members.data(), digits.data()));
      carries.add_to(counts, group);
    }
    for (int k = levels; k-- > 0;) {
      rest.double_all();
      rest.add(digits[k]);
    }
  }
  for (const std::uint32_t member : members) rest.add(rows[member]);
  rest.add_to(counts, 1);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
