#include "kernels/cpu/slab_index.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slab_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// One word of each slab along an axis. Slabs are compared as bytes, so they come in runs.
void mark_slabs(const SlabIndex::Ranges& ranges, std::uint64_t foci, int axis, int side, int slabs,
                std::uint64_t* HWY_RESTRICT words, std::size_t stride) {
  const hn::CappedTag<int, 64> wide;
  const hn::Rebind<std::int8_t, decltype(wide)> narrow;
  const hn::CappedTag<std::int8_t, 64> d;
  constexpr int width = static_cast<int>(hn::MaxLanes(d));
  for (int start = 0; start < slabs; start += INT8_MAX) {
    const auto slabs_of = [&](const std::array<int, 64>& voxels) HWY_ATTR {
      alignas(64) std::array<std::int8_t, 64> bytes;
      for (std::size_t i = 0; i < 64; i += hn::Lanes(wide)) {
        const auto slab = hn::ShiftRightSame(hn::Load(wide, &voxels[i]), std::countr_zero<unsigned>(side));
        hn::Store(hn::DemoteTo(narrow, hn::Sub(slab, hn::Set(wide, start))), narrow, &bytes[i]);
      }
      return bytes;
    };
    const auto first = slabs_of(ranges.low[axis]);
    const auto last = slabs_of(ranges.high[axis]);
    auto here = hn::Zero(d);
    for (int slab = start; slab < std::min(slabs, start + INT8_MAX); ++slab, here = hn::Add(here, hn::Set(d, 1))) {
      std::uint64_t absent = 0;
      for (int i = 0; i < 64; i += width) {
        std::uint64_t bits = 0;
        hn::StoreMaskBits(d, hn::Or(hn::Gt(hn::LoadU(d, &first[i]), here), hn::Gt(here, hn::LoadU(d, &last[i]))),
                          reinterpret_cast<std::uint8_t*>(&bits));
        absent |= bits << i;
      }
      words[slab * stride] = foci & ~absent;
    }
  }
}

/// Writes first + the place of each set bit, and some waste after them. A word holds two foci or so, and
/// wasted stores cost less than one mispredicted branch.
HWY_INLINE void expand_bits(std::uint64_t bits, std::uint32_t first, std::uint32_t* HWY_RESTRICT out) {
#if HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<std::uint8_t> bytes;
  const hn::Full256<std::uint32_t> numbers;
  if (HWY_LIKELY(hwy::PopCount(bits) <= hn::Lanes(numbers))) {
    // Not hn::Compress: on AMD's cores its zeroing form waits for the previous word's result.
    const auto all = hn::Iota(bytes, 0);
    const decltype(all) places{_mm512_mask_compress_epi8(all.raw, bits, all.raw)};
    hn::StoreU(
        hn::Add(hn::PromoteTo(numbers, hn::LowerHalf(hn::LowerHalf(hn::LowerHalf(places)))), hn::Set(numbers, first)),
        numbers, out);
    return;
  }
#endif
  do {
    for (int i = 0; i < 4; ++i, bits &= bits - 1) {
#if HWY_TARGET <= HWY_AVX2
      out[i] = first + _tzcnt_u64(bits);
#else
      out[i] = first + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | std::uint64_t{1} << 63);
#endif
    }
    out += 4;
  } while (bits != 0);
}

/// May write up to 64 entries past the end of the list.
std::size_t list_nearby(const SlabIndex& index, const Int3& brick, std::uint32_t* HWY_RESTRICT list) {
  const std::uint64_t* x = index.slab(0, brick[0]);
  const std::uint64_t* y = index.slab(1, brick[1]);
  const std::uint64_t* z = index.slab(2, brick[2]);
  std::size_t count = 0;
  for (std::uint32_t word = 0, words = index.words(); word < words; ++word) {
    const std::uint64_t bits = x[word] & y[word] & z[word];
    expand_bits(bits, 64 * word, list + count);
    count += hwy::PopCount(bits);
  }
  return count;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(list_nearby);
HWY_EXPORT(mark_slabs);

void SlabIndex::fill(std::size_t word, const Ranges& ranges, std::uint64_t foci) {
  for (int axis = 0; axis < 3; ++axis)
    HWY_DYNAMIC_DISPATCH(mark_slabs)(ranges, foci, axis, side_, bricks_[axis], slabs_[axis].data() + word, words_);
}

bool SlabIndex::reaches_row(int y, int z) const {
  for (std::size_t word = 0; word < words_; ++word) {
    if ((slab(1, y)[word] & slab(2, z)[word]) != 0) return true;
  }
  return false;
}

std::span<std::uint32_t> SlabIndex::nearby(const Int3& brick, std::vector<std::uint32_t>& store) const {
  store.resize(std::max(store.size(), 64 * (words_ + 1) + look_ahead));
  return {store.data(), HWY_DYNAMIC_DISPATCH(list_nearby)(*this, brick, store.data())};
}

}  // namespace metavox
#endif
