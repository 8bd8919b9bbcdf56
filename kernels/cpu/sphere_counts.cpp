#include "kernels/cpu/sphere_counts.hpp"

#include <hwy/cache_control.h>

#include <limits>
#include <map>
#include <utility>

#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sphere_counts.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

template <class Count>
HWY_INLINE void add_to_brick(Count* HWY_RESTRICT counts, BrickBits voxels, Count weight) {
  const hn::CappedTag<Count, brick_volume> d;
  for (int i = 0; i < brick_volume; i += static_cast<int>(hn::Lanes(d))) {
    const auto gain = hn::IfThenElseZero(lanes_of(d, voxels, i), hn::Set(d, weight));
    if constexpr (sizeof(Count) < 4) {
      hn::Store(hn::SaturatedAdd(hn::Load(d, counts + i), gain), d, counts + i);
    } else {
      hn::Store(hn::Add(hn::Load(d, counts + i), gain), d, counts + i);
    }
  }
}

template <class Count>
void add_spheres(SphereCounts::State& state, std::span<const Int3> voxels) {
  const SphereStamps& plan = state.stamps;
  const std::vector<FocusKernel>& foci = state.kernels.foci;
  const auto blocks_of = [&](std::size_t focus) {
    const auto [x, y, z] = voxels[focus];
    const std::uint32_t* start = &plan.starts[plan.first_of[focus] + brick_element(x & 3, y & 3, z & 3)];
    return std::span(plan.blocks.data() + start[0], start[1] - start[0]);
  };
  const auto for_each_word = [&](std::size_t focus, auto use) HWY_ATTR {
    const auto* ahead = reinterpret_cast<const char*>(blocks_of(std::min(focus + 4, foci.size() - 1)).data());
    for (int line = 0; line < 6; ++line) hwy::Prefetch(ahead + 64 * line);
    const std::int32_t centre = plan.place_of({voxels[focus][0] >> 2, voxels[focus][1] >> 2, voxels[focus][2] >> 2});
    for (const SphereStamps::Block& block : blocks_of(focus)) {
      for (int i = 0; i < SphereStamps::block; ++i) use(centre + block.steps[i], block.voxels[i]);
    }
  };
  auto* counts = reinterpret_cast<Count*>(state.counters.get());
  BrickBits* seen = state.seen.data();
  for (std::size_t first = 0, end = 0; first < foci.size(); first = end) {
    while (end < foci.size() && foci[end].experiment == foci[first].experiment) ++end;
    const auto weight =
        static_cast<Count>(state.kernels.sphere_weights[foci[first].experiment] / state.kernels.sphere_unit);
    if (end - first == 1) {
      for_each_word(first, [&](std::ptrdiff_t place, BrickBits word)
                               HWY_ATTR { add_to_brick(counts + place * brick_volume, word, weight); });
      continue;
    }
    std::int32_t* const touched = state.touched.data();
    std::size_t count = 0;
    for (std::size_t focus = first; focus < end; ++focus) {
      for_each_word(focus, [&](std::int32_t place, BrickBits word) HWY_ATTR {
        touched[count] = place;
        count += seen[place] == 0 && word != 0 ? 1 : 0;
        seen[place] |= word;
      });
    }
    for (const std::ptrdiff_t place : std::span(touched, count))
      add_to_brick(counts + place * brick_volume, std::exchange(seen[place], 0), weight);
  }
}

/// Clears the live bricks as it reads them. The others are never read.
template <class Count>
bool scan_as(SphereCounts::State& state, std::span<const Int3> voxels, const SphereCounts::Visit& visit) {
  add_spheres<Count>(state, voxels);
  const hn::CappedTag<Count, brick_volume> d;
  constexpr int width = static_cast<int>(hn::MaxLanes(d));
  const float unit = state.kernels.sphere_unit;
  Count cut = 0;
  for (std::size_t i = 0; i < state.stamps.live.size(); ++i) {
    const std::uint32_t flat = state.stamps.live[i];
    Count* counts =
        reinterpret_cast<Count*>(state.counters.get()) + std::size_t{state.stamps.live_places[i]} * brick_volume;
    alignas(64) std::array<Count, brick_volume> inside;
    auto greatest = hn::Set(d, cut);
    for (int element = 0; element < brick_volume; element += width) {
      const auto own =
          hn::IfThenElseZero(lanes_of(d, state.domain.brick_masks[flat], element), hn::Load(d, counts + element));
      hn::Store(own, d, &inside[element]);
      hn::Store(hn::Zero(d), d, counts + element);
      greatest = hn::Max(greatest, own);
    }
    if (hn::AllTrue(d, hn::Eq(greatest, hn::Set(d, cut)))) continue;
    alignas(64) BrickValues values;
    for (int element = 0; element < brick_volume; ++element)
      values[element] = static_cast<float>(static_cast<std::int32_t>(inside[element])) * unit;
    const float max = keep_only(~BrickBits{0}, values.data());
    if (max >= static_cast<float>(std::numeric_limits<Count>::max()) * unit) return false;
    cut = static_cast<Count>(visit(flat, values, max) / unit);
  }
  return true;
}

bool scan_spheres(SphereCounts::State& state, std::span<const Int3> voxels, const SphereCounts::Visit& visit) {
  return (state.width == 1   ? scan_as<std::uint8_t>
          : state.width == 2 ? scan_as<std::uint16_t>
                             : scan_as<std::uint32_t>)(state, voxels, visit);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(scan_spheres);

namespace {

std::vector<SphereStamps::Block> stamp_of(const SphereStamps& plan, const FocusKernels& kernels,
                                          const FocusKernel& focus, const Int3& within) {
  PlacedFocus placed{};
  std::array<SlabRange, 3> reached{};
  for (int axis = 0; axis < 3; ++axis) {
    const AxisKernel& kernel = kernels.axes[focus.axis[axis]];
    const int voxel = plan.margin[axis] * brick_side + within[axis];
    placed.base[axis] = kernel.centre - voxel;
    reached[axis] = reached_slabs(kernel, voxel, brick_side, plan.padded[axis]);
  }
  std::vector<SphereStamps::Block> stamp;
  int used = 0;
  for (int z = reached[2].first; z < reached[2].end; ++z) {
    for (int y = reached[1].first; y < reached[1].end; ++y) {
      for (int x = reached[0].first; x < reached[0].end; ++x) {
        const BrickBits voxels = voxels_inside(kernels, placed, {x, y, z});
        if (voxels == 0) continue;
        if (used % SphereStamps::block == 0) stamp.emplace_back();
        stamp.back().voxels[used % SphereStamps::block] = voxels;
        stamp.back().steps[used++ % SphereStamps::block] = flat_index({x, y, z}, plan.padded) - plan.place_of({});
      }
    }
  }
  return stamp;
}

Aligned<std::uint8_t> counters_for(const SphereStamps& stamps, int width) {
  return aligned_zeros<std::uint8_t>(std::size_t{brick_volume} * width * stamps.padded[0] * stamps.padded[1] *
                                     stamps.padded[2]);
}

}  // namespace

SphereStamps::SphereStamps(const Domain& domain, const FocusKernels& kernels, int threads)
    : live(domain.live_bricks()) {
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> known;
  std::vector<FocusKernel> distinct;
  for (const FocusKernel& focus : kernels.foci) {
    const auto [entry, added] = known.try_emplace(focus.axis, distinct.size() * brick_volume);
    if (added) distinct.push_back(focus);
    first_of.push_back(entry->second);
    for (int axis = 0; axis < 3; ++axis) {
      const AxisKernel& kernel = kernels.axes[focus.axis[axis]];
      margin[axis] = std::max(margin[axis], divide_up(std::max<int>(-kernel.first, kernel.last), brick_side));
      padded[axis] = domain.bricks[axis] + 2 * margin[axis];
    }
  }
  for (const std::uint32_t flat : live)
    live_places.push_back(place_of(from_flat_index(static_cast<int>(flat), domain.bricks)));
  std::vector<std::vector<Block>> stamps(distinct.size() * brick_volume);
  parallel_for(threads, stamps.size(), [&](std::size_t i, int) {
    const Int3 within = from_flat_index(static_cast<int>(i % brick_volume), {brick_side, brick_side, brick_side});
    stamps[i] = stamp_of(*this, kernels, distinct[i / brick_volume], within);
  });
  starts.push_back(0);
  for (const std::vector<Block>& stamp : stamps) {
    blocks.insert(blocks.end(), stamp.begin(), stamp.end());
    starts.push_back(blocks.size());
  }
}

SphereCounts::SphereCounts(const SphereStamps& stamps, const Domain& domain, const FocusKernels& kernels)
    : state_{stamps, domain, kernels, kernels.peak < 0xFF * kernels.sphere_unit ? 1 : 2, {}, {}, {}} {
  state_.counters = counters_for(stamps, state_.width);
  state_.seen.resize(std::size_t{1} * stamps.padded[0] * stamps.padded[1] * stamps.padded[2]);
  state_.touched.resize(state_.seen.size() + 1);
}

bool SphereCounts::scan(std::span<const Int3> voxels, const Visit& visit) {
  if (HWY_DYNAMIC_DISPATCH(scan_spheres)(state_, voxels, visit)) return true;
  state_.counters = counters_for(state_.stamps, state_.width *= 2);
  return false;
}

}  // namespace metavox
#endif
