#include "kernels/cpu/node_columns.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#ifndef METAVOX_NODE_COLUMN
#define METAVOX_NODE_COLUMN
namespace metavox {
namespace {

// The high half of a product is rounded down, so products are negative and sums count down from the top.
constexpr std::int16_t empty_sum = INT16_MAX;

constexpr int block_plane = stencil_block * stencil_block;

/// How many stamps ahead they are fetched.
constexpr int stamps_ahead = 12;

/// A ring of planes. Each has a half for stamps that start at an even y, and one for the others.
struct Column {
  static int half_rows(const SplineAxis& y) { return y.stored | 1; }
  static std::size_t size(const SplineAxis& y) { return std::size_t{block_plane} * 2 * (half_rows(y) + 1); }

  Column(std::int16_t* sums, const SplineAxis& y) : odd_half(half_rows(y)) {
    for (int k = 0; k < stencil_block; ++k)
      planes[k] = sums + k * (size(y) / stencil_block) + row(y.margin + y.margin % 2, 0);
  }

  /// In the half for stamps that start at `start`, whose own row is aligned.
  [[nodiscard]] std::ptrdiff_t row(int y, int start) const {
    return std::ptrdiff_t{stencil_block} * (y + (start & 1) * odd_half);
  }

  std::array<std::int16_t*, stencil_block> planes{};  ///< From the lowest up, at y = 0.
  int odd_half;
};

}  // namespace
}  // namespace metavox
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/node_columns.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Levels = hn::CappedTag<std::int16_t, 2 * stencil_block>;
using LevelVector = hn::Vec<Levels>;
inline constexpr int level_lanes = static_cast<int>(hn::MaxLanes(Levels()));
inline constexpr int plane_vectors = block_plane / level_lanes;

/// A stamp's products along x and y.
HWY_INLINE void multiply_plane(const std::int16_t* x, const std::int16_t* y, LevelVector* plane) {
  const Levels d;
  for (int i = 0; i < plane_vectors; ++i) {
#if HWY_TARGET == HWY_SCALAR
    plane[i] = hn::MulHigh(hn::Neg(hn::Set(d, x[i % stencil_block])), hn::Set(d, y[i / stencil_block]));
#else
    alignas(32) static constexpr auto bytes_of_y = [] {
      std::array<std::int16_t, block_plane> bytes{};
      for (int k = 0; k < block_plane; ++k) bytes[k] = static_cast<std::int16_t>(0x0100 + 0x0202 * (k / stencil_block));
      return bytes;
    }();
    plane[i] = hn::MulHigh(hn::Neg(hn::LoadDup128(d, x)),
                           hn::TableLookupBytes(hn::LoadDup128(d, y), hn::Load(d, &bytes_of_y[i * level_lanes])));
#endif
  }
}

template <int Planes, bool HasPartner>
HWY_INLINE void add_stamp(const NodeStamp* stamp, int x, int z, const std::int16_t* levels, const Column& column) {
  const Levels d;
  const int y = stamp->first_y;
  const auto stencils = [&](const Int3& base) {
    return std::array{levels + (base[0] + x), levels + (base[1] + y), levels + (base[2] + z)};
  };
  const auto [cx, cy, cz] = stencils(stamp->base);
  const auto [px, py, pz] = stencils((stamp - stamp->lag)->base);
  LevelVector own[plane_vectors];
  LevelVector other[plane_vectors];
  multiply_plane(cx, cy, own);
  if constexpr (HasPartner) multiply_plane(px, py, other);
  const std::ptrdiff_t corner = column.row(y, y);
#pragma GCC unroll 8
  for (int k = 0; k < Planes; ++k) {
    const LevelVector own_weight = hn::Set(d, cz[k]);
    const LevelVector other_weight = hn::Set(d, pz[k]);
    std::int16_t* sums = column.planes[k] + corner;
    for (int i = 0; i < plane_vectors; ++i, sums += level_lanes) {
      LevelVector step = hn::MulHigh(own[i], own_weight);
      if constexpr (HasPartner) step = hn::Min(hn::Sub(step, hn::MulHigh(other[i], other_weight)), hn::Zero(d));
      hn::Store(hn::SaturatedAdd(hn::Load(d, sums), step), d, sums);
    }
  }
}

/// Adds some rows of the lowest plane to the grid, and empties them.
HWY_INLINE void move_rows(const Column& column, SplinePlan::Span rows, float unit, NodeGrid to) {
  const hn::CappedTag<float, stencil_block> d;
  const hn::RebindToSigned<decltype(d)> wide;
  const hn::Rebind<std::int16_t, decltype(d)> narrow;
  std::int16_t* even = column.planes[0] + column.row(rows.first, 0);
  std::int16_t* odd = column.planes[0] + column.row(rows.first, 1);
  for (int y = rows.first; y < rows.end; ++y) {
    float* nodes = to.origin + y * to.row;
    hwy::Prefetch(nodes + to.plane + stencil_block - 1);
    for (int x = 0; x < stencil_block; x += static_cast<int>(hn::Lanes(d)), even += hn::Lanes(d), odd += hn::Lanes(d)) {
      const auto a = hn::PromoteTo(wide, hn::Load(narrow, even));
      const auto b = hn::PromoteTo(wide, hn::Load(narrow, odd));
      const auto sum = hn::ConvertTo(d, hn::Sub(hn::Set(wide, 2 * empty_sum), hn::Add(a, b)));
      const auto overflows = hn::RebindMask(d, hn::Eq(hn::Min(a, b), hn::Set(wide, INT16_MIN)));
      const auto scale = hn::IfThenElse(overflows, hn::Set(d, 1e20F), hn::Set(d, unit));
      hn::StoreU(hn::MulAdd(sum, scale, hn::LoadU(d, nodes + x)), d, nodes + x);
      hn::Store(hn::Set(narrow, empty_sum), narrow, even);
      hn::Store(hn::Set(narrow, empty_sum), narrow, odd);
    }
  }
}

template <int Planes>
void add_in_order(NodeColumns::State& state, const NodeStamp* stamps, NodeGrid grid) {
  const auto& [x, y, z] = state.plan.axes;
  const std::int16_t* levels = state.levels.data();
  const std::uint32_t* order = state.order.data();
  const std::uint32_t* bucket_end = state.bucket_ends.data();
  Column column(state.sums.get(), y);
  constexpr SplinePlan::Span none{INT16_MAX, INT16_MIN};
  std::uint32_t next = 0;
  for (int node_x = -x.margin; node_x < x.stored - x.margin; ++node_x) {
    std::array<SplinePlan::Span, stencil_block> used;  // The rows of the stamps at each of the last z.
    used.fill(none);
    for (int node_z = -z.margin; node_z < z.stored - z.margin; ++node_z) {
      SplinePlan::Span rows = none;
      const auto add_bucket = [&]<bool HasPartner>() HWY_ATTR {
        for (const std::uint32_t end = *bucket_end++; next < end; ++next) {
          hwy::Prefetch(&stamps[order[next + stamps_ahead]]);
          const NodeStamp* soon = stamps + order[next + stamps_ahead / 3];
          if constexpr (Planes == stencil_block) hwy::Prefetch(soon - soon->lag);
          const NodeStamp* stamp = stamps + order[next];
          rows = {std::min<int>(rows.first, stamp->first_y), std::max(rows.end, stamp->first_y + stencil_block)};
          add_stamp<Planes, HasPartner>(stamp, node_x, node_z, levels, column);
        }
      };
      add_bucket.template operator()<false>();
      add_bucket.template operator()<true>();
      used[node_z & (stencil_block - 1)] = rows;
      for (const auto [first, end] : used) rows = {std::min(rows.first, first), std::max(rows.end, end)};
      if (rows.first > rows.end) continue;
      move_rows(column, rows, state.unit, grid.from(node_x, 0, node_z));
      std::ranges::rotate(column.planes, column.planes.begin() + 1);
    }
  }
}

void add_stamps(NodeColumns::State& state, const NodeStamp* stamps, NodeGrid grid) {
  (state.plan.is_dense ? add_in_order<stencil_block> : add_in_order<sparse_nodes>)(state, stamps, grid);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(add_stamps);

namespace {

/// A sum in half of a column all but never exceeds this.
double highest_sum(const SplinePlan& plan, double stamps_per_voxel) {
  std::array<double, 3> peaks{};
  for (int a = 0; a < 3; ++a) {
    for (const SplineStencil& stencil : plan.axes[a].stencils) {
      for (const float coefficient : std::span(plan.coefficients).subspan(stencil.coefficients, stencil.count))
        peaks[a] = std::max<double>(peaks[a], coefficient);
    }
  }
  const double peak = peaks[0] * peaks[1] * peaks[2];
  const double mean = stamps_per_voxel / 2 * plan.axes[0].cell_voxels() * peaks[0];
  return mean + 4 * std::sqrt(mean * peak) + 3 * peak;
}

}  // namespace

NodeColumns::NodeColumns(const SplinePlan& plan, std::size_t stamps, double stamps_per_voxel) : state_{plan} {
  // Each of a node's two products drops 16 bits, and its sum has 16 more.
  const double scale = std::min(std::cbrt(0x1p48 / highest_sum(plan, stamps_per_voxel)),
                                (INT16_MAX - 1.0) / std::ranges::max(plan.coefficients));
  for (const float coefficient : plan.coefficients)
    state_.levels.push_back(static_cast<std::int16_t>(std::ceil(coefficient * scale)));
  state_.unit = static_cast<float>(0x1p32 / (scale * scale * scale));
  state_.sums = aligned_zeros<std::int16_t>(Column::size(plan.axes[1]));
  std::fill_n(state_.sums.get(), Column::size(plan.axes[1]), empty_sum);
  state_.order.resize(stamps + stamps_ahead);
}

void NodeColumns::add(std::span<const NodeStamp> stamps, const StampCorners& corners, NodeGrid grid) {
  const auto& [x, y, z] = state_.plan.axes;
  const auto bucket = [depth = z.stored, shift = x.margin * z.stored + z.margin, stamps, corners](std::size_t i) {
    return 2 * (corners[0][i] * depth + corners[2][i] + shift) + (stamps[i].lag != 0 ? 1 : 0);
  };
  std::vector<std::uint32_t>& ends = state_.bucket_ends;
  ends.assign(2 * x.stored * z.stored + 1, 0);
  for (std::size_t i = 0; i < stamps.size(); ++i) ++ends[bucket(i) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::uint32_t i = 0; i < stamps.size(); ++i) state_.order[ends[bucket(i)]++] = i;
  HWY_DYNAMIC_DISPATCH(add_stamps)(state_, stamps.data(), grid);
}

}  // namespace metavox
#endif
