#include "kernels/cpu/density_index.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/density_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

// Plain loops over a brick, around the arithmetic that the GPU also runs. Highway has them compiled, and so
// vectorized, for each instruction set.

void place_foci(const DensityKernel& kernel, std::span<const DensityFocus> foci, DensityFocus* whitened,
                std::array<SlabRange, 3>* ranges) {
  constexpr int unlimited = 1 << 20;
  for (std::size_t i = 0; i < foci.size(); ++i) {
    whitened[i] = {kernel.whiten(foci[i].at), foci[i].weight};
    for (int axis = 0; axis < 3; ++axis) ranges[i][axis] = kernel.reached(foci[i], axis, unlimited);
  }
}

bool add_foci(const DensityKernel& kernel, const DensityFocus* foci, std::span<std::uint32_t> nearby, const Int3& brick,
              std::span<const std::uint32_t> row_of, BrickValues* rows) {
  // Half of the foci in a kernel's box are outside its ellipsoid, too irregularly for a branch.
  const Float3 centre = kernel.whiten_centre(brick);
  std::size_t count = 0;
  for (const DensityFocus& focus : ListedFoci(foci, nearby)) {
    nearby[count] = static_cast<std::uint32_t>(&focus - foci);
    count += reaches_brick(kernel, centre, focus) ? 1 : 0;
  }
  if (count == 0) return false;

  alignas(64) std::array<BrickValues, 3> at;
  for (int element = 0; element < brick_volume; ++element) {
    const Float3 voxel = kernel.whiten_voxel(brick, element);
    for (int axis = 0; axis < 3; ++axis) at[axis][element] = voxel[axis];
  }
  for (const std::uint32_t number : nearby.first(count)) {
    const DensityFocus focus = foci[number];
    float* HWY_RESTRICT sums = rows[row_of.empty() ? 0 : row_of[number]].data();
    for (int i = 0; i < brick_volume; ++i) sums[i] = add_density(sums[i], at[0][i], at[1][i], at[2][i], focus);
  }
  return true;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(place_foci);
HWY_EXPORT(add_foci);

void DensityIndex::place(std::span<const DensityFocus> foci) {
  whitened_.resize(foci.size());
  std::vector<std::array<SlabRange, 3>> ranges(foci.size());
  HWY_DYNAMIC_DISPATCH(place_foci)(kernel_, foci, whitened_.data(), ranges.data());
  slabs_.build(foci.size(), [&](std::size_t i, int axis) {
    return std::pair(ranges[i][axis].first * brick_side, ranges[i][axis].end * brick_side - 1);
  });
}

bool DensityIndex::add(const Int3& brick, std::span<const std::uint32_t> row_of, BrickValues* rows,
                       std::vector<std::uint32_t>& store) const {
  return HWY_DYNAMIC_DISPATCH(add_foci)(kernel_, whitened_.data(), slabs_.nearby(brick, store), brick, row_of, rows);
}

}  // namespace metavox
#endif
