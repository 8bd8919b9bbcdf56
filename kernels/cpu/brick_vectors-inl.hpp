// A brick's plane of 4 x 4 floats as vectors of 16, 8, 4 or 1 lanes. Included once per instruction set.

#if defined(METAVOX_BRICK_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef METAVOX_BRICK_VECTORS_INL
#undef METAVOX_BRICK_VECTORS_INL
#else
#define METAVOX_BRICK_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <span>

#include "kernels/common/scatter.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, brick_plane>;
using Vector = hn::Vec<Floats>;
inline constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));

/// Each lane gets four[its x], for the vector that starts at `element` of a plane.
HWY_INLINE Vector spread_x(const float* four, [[maybe_unused]] int element) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Floats(), four[element % brick_side]);
#else
  return hn::LoadDup128(Floats(), four);
#endif
}

/// Each lane gets four[its y].
HWY_INLINE Vector spread_y(const float* four, int element) {
  if constexpr (lanes <= brick_side) {
    return hn::Set(Floats(), four[element / brick_side]);
  } else {
    // Not hn::Iota, which goes through the stack in every round of a loop.
    alignas(64) static constexpr std::array<std::int32_t, brick_plane> y_of{0, 0, 0, 0, 1, 1, 1, 1,
                                                                            2, 2, 2, 2, 3, 3, 3, 3};
    const auto rows = hn::Load(hn::RebindToSigned<Floats>(), y_of.data() + element);
    return hn::TableLookupLanes(hn::LoadDup128(Floats(), four), hn::IndicesFromVec(Floats(), rows));
  }
}

/// A bit for each lane in which `value` is greater than `limit`.
HWY_INLINE std::uint64_t bits_above(Vector value, Vector limit) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Floats(), hn::Gt(value, limit), reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE BrickBits voxels_above(const float* brick, float threshold) {
  BrickBits bits = 0;
  for (int element = 0; element < brick_volume; element += lanes) {
    bits |= bits_above(hn::LoadU(Floats(), brick + element), hn::Set(Floats(), threshold)) << element;
  }
  return bits;
}

/// The mask of the vector that starts at `element` of a brick.
template <class Tag>
HWY_INLINE hn::Mask<Tag> lanes_of(Tag d, BrickBits voxels, int element) {
  const BrickBits bits = voxels >> element;
  return hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits));
}

HWY_INLINE BrickBits voxels_in_sphere(const float* weights, const PlacedFocus& focus, const Int3& brick) {
  const Floats d;
  const auto table = [&](int axis) { return weights + (focus.base[axis] + brick[axis] * brick_side); };
  BrickBits bits = 0;
  for (int element = 0; element < brick_plane; element += lanes) {
    const Vector wxy = hn::Add(spread_x(table(0), element), spread_y(table(1), element));
    for (int z = 0; z < brick_side; ++z)
      bits |= bits_above(hn::Add(wxy, hn::Set(d, table(2)[z])), hn::Set(d, sphere_level))
              << (z * brick_plane + element);
  }
  return bits;
}

/// Zeroes a brick's other voxels, and returns its maximum.
HWY_INLINE float keep_only(BrickBits wanted, float* brick) {
  const Floats d;
  Vector max = hn::Zero(d);
  for (int element = 0; element < brick_volume; element += lanes) {
    const Vector kept = hn::IfThenElseZero(lanes_of(d, wanted, element), hn::LoadU(d, brick + element));
    hn::StoreU(kept, d, brick + element);
    max = hn::Max(max, kept);
  }
  return hn::GetLane(hn::MaxOfLanes(d, max));
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
