#include "kernels/cpu/sphere_counts.hpp"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sphere_counts.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void cover_tile(const SphereStamps& stamps, std::uint32_t experiment, const std::uint64_t* covered,
                           TileCounts& tile) {
  const hn::CappedTag<std::uint64_t, tile_side> d;
  // Where an experiment ends is too irregular for a branch.
  std::size_t row = tile.row_count - (tile.experiment == experiment ? 1 : 0);
  if (HWY_UNLIKELY(row == TileCounts::most_rows)) {
    tile.add_rows(stamps);
    row = 0;
  }
  tile.row_count = row + 1;
  tile.experiment = tile.experiments[row] = experiment;
  std::uint64_t* planes = tile.rows[row].planes.data();
  for (int z = 0; z < tile_side; z += static_cast<int>(hn::Lanes(d)))
    hn::Store(hn::Or(hn::Load(d, planes + z), hn::LoadU(d, covered + z)), d, planes + z);
}

/// `offset` is that of the column's first voxel.
void cover_column(const SphereStamps& stamps, const SphereCounts::Focus* foci, std::span<const std::uint32_t> nearby,
                  std::uint32_t offset, TileCounts* column) {
  constexpr std::size_t ahead = 6;
  const std::uint64_t* words = stamps.words.data();
  for (std::size_t i = ahead; const SphereCounts::Focus focus : ListedFoci(foci, nearby)) {
    const std::uint64_t* later = words + (foci[nearby[std::min(i++, nearby.size() - 1)]].first_word + offset);
    for (int line = 0; line < 3; ++line) hwy::Prefetch(later + tile_side * line);
    const std::uint64_t* covered = words + (focus.first_word + offset);
    for (TileCounts& tile : std::span(column + focus.first_tile, focus.tiles)) {
      cover_tile(stamps, focus.experiment, covered, tile);
      covered += tile_side;
    }
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(cover_column);

SphereCounts::SphereCounts(const SphereStamps& stamps, const Domain& domain, const FocusKernels& kernels)
    : stamps_(stamps),
      domain_(domain),
      kernels_(kernels),
      columns_({stamps.tiles[0], stamps.tiles[1], 1}, tile_side),
      foci_(kernels.foci.size()),
      column_(stamps.tiles[2]) {}

void SphereCounts::place(std::span<const Int3> voxels) {
  const FocusKernel* foci = kernels_.foci.data();
  const auto kernel = [=, axes = kernels_.axes.data()](std::size_t i, int axis) { return axes[foci[i].axis[axis]]; };
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    const auto [first, end] = reached_slabs(kernel(i, 2), voxels[i][2], tile_side, stamps_.tiles[2]);
    foci_[i] = {stamps_.first_of[i] + first * tile_side - stamps_.offset_of(voxels[i]), foci[i].experiment,
                static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end - first)};
  }
  columns_.build(voxels.size(), [=](std::size_t i, int axis) {
    const AxisKernel own = kernel(i, axis);
    return axis == 2 ? std::pair(0, 0) : std::pair(voxels[i][axis] + own.first, voxels[i][axis] + own.last);
  });
}

void SphereCounts::scan(std::span<const Int3> voxels, const Visit& visit) {
  place(voxels);
  const float unit = kernels_.sphere_unit;
  TileBits above;
  alignas(64) BrickValues values;
  std::uint32_t cut = 0;
  for (const auto& [x, y, masks] : stamps_.columns) {
    const std::span<const std::uint32_t> nearby = columns_.nearby({x, y, 0}, nearby_);
    if (nearby.empty()) continue;
    HWY_DYNAMIC_DISPATCH(cover_column)(stamps_, foci_.data(), nearby, tile_side * stamps_.offset_of({x, y, 0}),
                                       column_.data());
    for (const auto& [mask, z] : masks) {
      if (!column_[z].find_above(stamps_, mask, cut, above)) continue;
      for (int number = 0; number < TileBits::bricks; ++number) {
        if (above.brick(number) == 0) continue;
        const Int3 within = TileBits::brick_at(number);
        const int flat = flat_index({2 * x + within[0], 2 * y + within[1], 2 * z + within[2]}, domain_.bricks);
        const float max = column_[z].read_brick(number, domain_.brick_masks[flat], unit, values);
        cut = static_cast<std::uint32_t>(visit(flat, values, max) / unit);
      }
    }
    for (TileCounts& tile : column_) tile.clear();
  }
}

}  // namespace metavox
#endif
