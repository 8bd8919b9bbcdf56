#include "kernels/cpu/brick_field.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/brick_field.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// Hazards of `Count` vectors of voxels, for which activate(focus, vectors) gives a focus's values. Where an experiment
/// ends is too irregular to predict, so its term is computed at every focus and added under a mask.
/// `Coefficients` is the series' count, or 0 for any.
template <int Count, int Coefficients, class Activate>
HWY_INLINE void add_hazards(const FocusIndex& index, std::span<const std::uint32_t> nearby, Activate activate,
                            float* HWY_RESTRICT hazards, int stride) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  const HazardSeries series = index.kernels().series();
  const int count = Coefficients > 0 ? Coefficients : series.count;
  const auto term = [&](Vector a) HWY_ATTR {
    Vector sum = hn::Add(hn::Set(d, series.coefficients[0]), a);
    for (int k = 1; k < count; ++k) sum = hn::Add(hn::Set(d, series.coefficients[k]), hn::Mul(a, sum));
    return hn::Mul(a, sum);
  };
  Vector sum[Count];
  Vector largest[Count];
  for (int i = 0; i < Count; ++i) sum[i] = largest[i] = hn::Zero(d);
  auto previous = hn::Zero(du);
  for (const PlacedFocus& focus : ListedFoci(index.foci().data(), nearby)) {
    const auto experiment = hn::Set(du, focus.experiment);
    const auto same = hn::RebindMask(d, hn::Eq(experiment, previous));
    previous = experiment;
    Vector own[Count];
    activate(focus, own);
    for (int i = 0; i < Count; ++i) {
#if HWY_TARGET <= HWY_AVX3
      // Each of these is one masked instruction, which the compiler does not find.
      sum[i].raw = _mm512_mask_add_ps(sum[i].raw, hn::Not(same).raw, sum[i].raw, term(largest[i]).raw);
      largest[i].raw = _mm512_mask_max_ps(own[i].raw, same.raw, own[i].raw, largest[i].raw);
#else
      // A product with 0 or 1 is exact, so fusing it changes no bit.
      sum[i] = hn::MulAdd(hn::IfThenZeroElse(same, hn::Set(d, 1)), term(largest[i]), sum[i]);
      largest[i] = hn::Max(hn::IfThenElseZero(same, largest[i]), own[i]);
#endif
    }
  }
  for (int i = 0; i < Count; ++i)
    hn::Store(hn::Mul(hn::Add(sum[i], term(largest[i])), hn::Set(d, series.scale)), d, hazards + i * stride);
}

/// A brick's place in the tables of weights.
struct Tables {
  Tables(const FocusIndex& index, const Int3& corner) {
    for (int axis = 0; axis < 3; ++axis) origins[axis] = index.kernels().weights.data() + corner[axis];
  }

  [[nodiscard]] const float* of(const PlacedFocus& focus, int axis) const { return origins[axis] + focus.base[axis]; }

  std::array<const float*, 3> origins;
};

/// Whole planes, from `corner` up.
template <int Planes, int Coefficients>
void evaluate_planes(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& corner,
                     float* HWY_RESTRICT hazards) {
  const Tables tables(index, corner);
  for (int element = 0; element < brick_plane; element += lanes) {
    const auto activate = [&](const PlacedFocus& focus, Vector* own) HWY_ATTR {
      const Vector wxy = hn::Mul(spread_x(tables.of(focus, 0), element), spread_y(tables.of(focus, 1), element));
      for (int z = 0; z < Planes; ++z) own[z] = hn::Mul(wxy, hn::Set(Floats(), tables.of(focus, 2)[z]));
    };
    add_hazards<Planes, Coefficients>(index, nearby, activate, hazards + element, brick_plane);
  }
}

/// The first `Count` vectors' worth of the wanted voxels, side by side. Returns the rest.
template <int Count, int Coefficients>
BrickBits evaluate_packed(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& corner,
                          BrickBits wanted, float* HWY_RESTRICT hazards) {
  const Floats d;
  const hn::RebindToSigned<Floats> di;
  const Tables tables(index, corner);
  alignas(64) std::array<std::int32_t, Count * lanes> elements{};
  int count = 0;
  for (; count < Count * lanes && wanted != 0; wanted &= wanted - 1) elements[count++] = lowest_bit(wanted);
  // The four bytes of each voxel's weight, among the 16 of the brick's.
  hn::Vec<decltype(di)> bytes[Count][3];
  for (int i = 0; i < Count; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto along = hn::And(hn::ShiftRightSame(hn::Load(di, &elements[i * lanes]), 2 * axis), hn::Set(di, 3));
      bytes[i][axis] = hn::Add(hn::Mul(along, hn::Set(di, 0x04040404)), hn::Set(di, 0x03020100));
    }
  }
  const auto activate = [&](const PlacedFocus& focus, Vector* own) HWY_ATTR {
    for (int i = 0; i < Count; ++i) {
      const auto weights = [&](int axis) HWY_ATTR {
        return hn::BitCast(d,
                           hn::TableLookupBytes(hn::BitCast(di, spread_x(tables.of(focus, axis), 0)), bytes[i][axis]));
      };
      own[i] = hn::Mul(hn::Mul(weights(0), weights(1)), weights(2));
    }
  };
  alignas(64) std::array<float, Count * lanes> values;
  add_hazards<Count, Coefficients>(index, nearby, activate, values.data(), lanes);
  for (int i = 0; i < count; ++i) hazards[elements[i]] = values[i];
  return wanted;
}

template <int Coefficients>
void evaluate_hazards(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& brick,
                      BrickBits wanted, float* hazards) {
  const int first = std::countr_zero(wanted) / brick_plane;
  const int planes = brick_side - std::countl_zero(wanted) / brick_plane - first;
  Int3 corner{brick[0] * brick_side, brick[1] * brick_side, brick[2] * brick_side};
  const auto vectors = [&] { return divide_up(std::popcount(wanted), lanes); };
  // Each side counts the instructions for one focus.
  constexpr int for_terms = HWY_TARGET <= HWY_AVX3 ? 4 : 5;
  if (lanes >= brick_side && 4 + vectors() * (5 + for_terms) < brick_plane / lanes * (5 + (1 + for_terms) * planes)) {
    static constexpr std::array by_count{evaluate_packed<1, Coefficients>, evaluate_packed<2, Coefficients>,
                                         evaluate_packed<3, Coefficients>};
    while (wanted != 0) wanted = by_count[std::min(vectors(), 3) - 1](index, nearby, corner, wanted, hazards);
    return;
  }
  static constexpr std::array by_count{evaluate_planes<1, Coefficients>, evaluate_planes<2, Coefficients>,
                                       evaluate_planes<3, Coefficients>, evaluate_planes<4, Coefficients>};
  corner[2] += first;
  by_count[planes - 1](index, nearby, corner, hazards + first * brick_plane);
}

BrickBits sphere_bits(const float* weights, const PlacedFocus& focus, const Int3& brick) {
  return voxels_in_sphere(weights, focus, brick);
}

float count_brick(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& brick, BrickBits wanted,
                  float* counts) {
  const Floats d;
  const FocusKernels& kernels = index.kernels();
  std::fill_n(counts, brick_volume, 0.0F);
  BrickBits seen = 0;
  std::uint32_t previous = 0;
  for (const PlacedFocus& focus : ListedFoci(index.foci().data(), nearby)) {
    seen = focus.experiment == previous ? seen : 0;
    previous = focus.experiment;
    const BrickBits fresh = voxels_in_sphere(kernels.weights.data(), focus, brick) & ~seen;
    seen |= fresh;
    const Vector weight = hn::Set(d, kernels.sphere_weights[focus.experiment]);
    for (int i = 0; i < brick_volume; i += lanes)
      hn::Store(hn::Add(hn::Load(d, counts + i), hn::IfThenElseZero(lanes_of(d, fresh, i), weight)), d, counts + i);
  }
  return keep_only(wanted, counts);
}

/// Fills a brick, zero outside `wanted`, and returns its maximum.
float evaluate_brick(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& brick,
                     BrickBits wanted, float* hazards) {
  if (index.kernels().are_spheres()) return count_brick(index, nearby, brick, wanted, hazards);
  const int count = index.kernels().series().count;
  (count == 1   ? evaluate_hazards<1>
   : count == 2 ? evaluate_hazards<2>
                : evaluate_hazards<0>)(index, nearby, brick, wanted, hazards);
  return keep_only(wanted, hazards);
}

BrickBits values_above(const float* values, float threshold) { return voxels_above(values, threshold); }

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(evaluate_brick);
HWY_EXPORT(values_above);
HWY_EXPORT(sphere_bits);

void FocusIndex::place(std::size_t first, std::span<const Int3> voxels) {
  foci_.resize(voxels.size());
  const FocusKernel* foci = &kernels_.foci[first];
  build(voxels.size(), [=, axes = kernels_.axes.data(), placed = foci_.data()](std::size_t i, int axis) {
    const AxisKernel kernel = axes[foci[i].axis[axis]];
    const int voxel = voxels[i][axis];
    placed[i].base[axis] = kernel.centre - voxel;
    if (axis == 0) placed[i].experiment = foci[i].experiment;
    return std::pair(voxel + kernel.first, voxel + kernel.last);
  });
}

bool BrickField::evaluate(const FocusIndex& index, const Int3& brick, BrickBits wanted) {
  if (wanted == 0) return false;
  const std::span<const std::uint32_t> nearby = index.nearby(brick, nearby_);
  if (nearby.empty()) return false;
  evaluate(index, nearby, brick, wanted);
  return true;
}

void BrickField::evaluate(const FocusIndex& index, std::span<const std::uint32_t> foci, const Int3& brick,
                          BrickBits wanted) {
  max_ = HWY_DYNAMIC_DISPATCH(evaluate_brick)(index, foci, brick, wanted, values_.data());
}

BrickBits voxels_above(const BrickValues& values, float threshold) {
  return HWY_DYNAMIC_DISPATCH(values_above)(values.data(), threshold);
}

BrickBits voxels_inside(const FocusKernels& kernels, const PlacedFocus& focus, const Int3& brick) {
  return HWY_DYNAMIC_DISPATCH(sphere_bits)(kernels.weights.data(), focus, brick);
}

}  // namespace metavox
#endif
