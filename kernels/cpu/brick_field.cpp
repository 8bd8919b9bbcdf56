#include "kernels/cpu/brick_field.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/brick_field.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// Hazards of `Planes` planes from `corner` up. Where an experiment ends is too irregular to predict, so
/// its term is computed at every focus and added under a mask.
template <int Planes, bool LongSeries>
void evaluate_planes(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& corner,
                     float* HWY_RESTRICT hazards) {
  const Floats d;
  const hn::RebindToUnsigned<Floats> du;
  const HazardSeries series = index.kernels().series();
  const Vector first_coefficient = hn::Set(d, series.coefficients[0]);
  const auto term = [&](Vector a) HWY_ATTR {
    Vector sum = hn::Add(first_coefficient, a);
    if constexpr (LongSeries) {
      for (int k = 1; k < series.count; ++k) sum = hn::Add(hn::Set(d, series.coefficients[k]), hn::Mul(a, sum));
    }
    return hn::Mul(a, sum);
  };
  const float* weights = index.kernels().weights.data();
  const PlacedFocus* foci = index.foci().data();
  const auto [x, y, z] = corner;

  for (int element = 0; element < brick_plane; element += lanes) {
    Vector sum[Planes];
    Vector largest[Planes];
    for (int plane = 0; plane < Planes; ++plane) sum[plane] = largest[plane] = hn::Zero(d);
    auto previous = hn::Zero(du);
    for (const std::uint32_t number : nearby) {
      const PlacedFocus& focus = foci[number];
      const auto experiment = hn::Set(du, focus.experiment);
      const auto same = hn::RebindMask(d, hn::Eq(experiment, previous));
      previous = experiment;
      const Vector wxy =
          hn::Mul(spread_x(weights + (focus.base[0] + x), element), spread_y(weights + (focus.base[1] + y), element));
      const float* wz = weights + (focus.base[2] + z);
      for (int plane = 0; plane < Planes; ++plane) {
        sum[plane] = hn::Add(sum[plane], hn::IfThenZeroElse(same, term(largest[plane])));
        largest[plane] = hn::Max(hn::IfThenElseZero(same, largest[plane]), hn::Mul(wxy, hn::Set(d, wz[plane])));
      }
    }
    for (int plane = 0; plane < Planes; ++plane) {
      const Vector total = hn::Add(sum[plane], term(largest[plane]));
      hn::Store(hn::Mul(total, hn::Set(d, series.scale)), d, hazards + plane * brick_plane + element);
    }
  }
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
  for (const std::uint32_t number : nearby) {
    const PlacedFocus& focus = index.foci()[number];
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
  static constexpr std::array short_series{evaluate_planes<1, false>, evaluate_planes<2, false>,
                                           evaluate_planes<3, false>, evaluate_planes<4, false>};
  static constexpr std::array long_series{evaluate_planes<1, true>, evaluate_planes<2, true>, evaluate_planes<3, true>,
                                          evaluate_planes<4, true>};
  const int first = std::countr_zero(wanted) / brick_plane;
  const int last = (brick_volume - 1 - std::countl_zero(wanted)) / brick_plane;
  (index.kernels().series().count > 1 ? long_series : short_series)[last - first](
      index, nearby, {brick[0] * brick_side, brick[1] * brick_side, brick[2] * brick_side + first},
      hazards + first * brick_plane);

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

void draw_voxels(const Placement& placement, std::uint64_t permutation, std::span<Int3> voxels) {
  const auto count = static_cast<std::uint32_t>(voxels.size());
  for (std::uint32_t first = 0; first < count; first += draws_per_block) {
    const auto random = random_block(placement.seed, permutation, first / draws_per_block, placement.stream);
    for (std::uint32_t i = 0; i < draws_per_block && first + i < count; ++i)
      voxels[first + i] = placement.draw(random[i]);
  }
}

void FocusIndex::place(std::size_t first, std::span<const Int3> voxels) {
  foci_.resize(voxels.size());
  const FocusKernel* foci = &kernels_.foci[first];
  build(voxels.size(), [&](std::size_t i, int axis, int slabs) {
    const AxisKernel kernel = kernels_.axes[foci[i].axis[axis]];
    foci_[i].base[axis] = kernel.centre - voxels[i][axis];
    foci_[i].experiment = foci[i].experiment;
    return reached_slabs(kernel, voxels[i][axis], brick_side, slabs);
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
