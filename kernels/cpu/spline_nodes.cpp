#include "kernels/cpu/spline_nodes.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/spline_nodes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

// Only a bound is computed here, so fused operations are welcome.

namespace hn = hwy::HWY_NAMESPACE;

using Stamp = SplineNodes::Stamp;
using Row = hn::CappedTag<float, stencil_block>;
inline constexpr int row_lanes = static_cast<int>(hn::MaxLanes(Row()));

/// A partner's coefficients shrink by more than their products can round.
inline constexpr float partner_share = 1 - 0x1p-18F;

/// Adds `Rows` rows of a block in each of so many planes.
template <int Rows>
HWY_INLINE void add_block(const float* cx, const float* cy, const float* cz, int planes, NodeGrid to) {
  const Row d;
  for (int x = 0; x < stencil_block; x += row_lanes) {
    hn::Vec<Row> rows[Rows];
    for (int j = 0; j < Rows; ++j) rows[j] = hn::Mul(hn::LoadU(d, cx + x), hn::Set(d, cy[j]));
    float* plane = to.origin + x;
    for (int z = 0; z < planes; ++z, plane += to.plane) {
      const auto weight = hn::Set(d, cz[z]);
      for (int j = 0; j < Rows; ++j) {
        float* row = plane + j * to.row;
        hn::StoreU(hn::MulAdd(rows[j], weight, hn::LoadU(d, row)), d, row);
      }
    }
  }
}

/// Adds what a block has over its partner's.
HWY_INLINE void add_excess(const Stamp& stamp, const float* coefficients, NodeGrid to) {
  const Row d;
  const auto [cx, cy, cz] = stamp.coefficients;
  const auto [px, py, pz] = stamp.partner;
  for (int x = 0; x < stencil_block; x += row_lanes) {
    const auto own_line = hn::LoadU(d, coefficients + cx + x);
    const auto other_line = hn::Mul(hn::LoadU(d, coefficients + px + x), hn::Set(d, partner_share));
    for (int z = 0; z < stencil_block; ++z) {
      const auto own = hn::Mul(own_line, hn::Set(d, coefficients[cz + z]));
      const auto other = hn::Mul(other_line, hn::Set(d, coefficients[pz + z]));
      for (int y = 0; y < stencil_block; ++y) {
        float* row = to.origin + z * to.plane + y * to.row + x;
        const auto excess =
            hn::NegMulAdd(other, hn::Set(d, coefficients[py + y]), hn::Mul(own, hn::Set(d, coefficients[cy + y])));
        hn::StoreU(hn::Add(hn::LoadU(d, row), hn::Max(excess, hn::Zero(d))), d, row);
      }
    }
  }
}

template <int Rows>
HWY_INLINE void add_whole(const Stamp& stamp, const float* coefficients, NodeGrid to) {
  const auto [cx, cy, cz] = stamp.coefficients;
  add_block<Rows>(coefficients + cx, coefficients + cy, coefficients + cz, Rows, to);
}

void add_wide(const float* coefficients, std::span<const SplineNodes::WideStamp> stamps, NodeGrid grid) {
  for (const auto& [sx, sy, sz] : stamps) {
    for (int y = 0; y < sy.count; y += stencil_block) {
      for (int x = 0; x < sx.count; x += stencil_block) {
        add_block<stencil_block>(coefficients + sx.coefficients + x, coefficients + sy.coefficients + y,
                                 coefficients + sz.coefficients, sz.count,
                                 grid.from(sx.first + x, sy.first + y, sz.first));
      }
    }
  }
}

void add_sparse(const float* coefficients, std::span<const Stamp> stamps, NodeGrid grid) {
  for (const Stamp& stamp : stamps) {
    if (!stamp.is_wide)
      add_whole<sparse_nodes>(stamp, coefficients, grid.from(stamp.first[0], stamp.first[1], stamp.first[2]));
  }
}

/// Stamps that start at one x are first summed in a column of their own, in which every row is aligned and the planes
/// in use fit the first-level cache. `column` is its node (0, 0), and it is left empty.
void add_column(const SplinePlan& plan, const Stamp* stamps, std::span<const std::uint32_t> order, float* column,
                NodeGrid grid) {
  const Row d;
  const std::ptrdiff_t plane = std::ptrdiff_t{stencil_block} * plan.axes[1].stored;
  std::int16_t low_y = INT16_MAX, high_y = INT16_MIN;
  for (std::size_t i = 0; i < order.size(); ++i) {
    hwy::Prefetch(&stamps[order[std::min(i + 6, order.size() - 1)]]);
    for (const std::uint32_t start : stamps[order[std::min(i + 2, order.size() - 1)]].coefficients)
      hwy::Prefetch(&plan.coefficients[start]);
    const Stamp& stamp = stamps[order[i]];
    low_y = std::min(low_y, stamp.first[1]);
    high_y = std::max(high_y, stamp.first[1]);
    if (stamp.is_wide) continue;
    const NodeGrid corner = NodeGrid{column, stencil_block, plane}.from(0, stamp.first[1], stamp.first[2]);
    if (stamp.partner[0] != 0) {
      add_excess(stamp, plan.coefficients.data(), corner);
    } else {
      add_whole<stencil_block>(stamp, plan.coefficients.data(), corner);
    }
  }
  const Stamp& lowest = stamps[order.front()];
  for (int z = lowest.first[2]; z < stamps[order.back()].first[2] + stencil_block; ++z) {
    for (int y = low_y; y < high_y + stencil_block; ++y) {
      float* from = column + z * plane + y * stencil_block;
      float* to = grid.origin + z * grid.plane + y * grid.row + lowest.first[0];
      hwy::Prefetch(to + grid.plane + stencil_block - 1);
      for (int x = 0; x < stencil_block; x += row_lanes) {
        hn::StoreU(hn::Add(hn::LoadU(d, to + x), hn::Load(d, from + x)), d, to + x);
        hn::Store(hn::Zero(d), d, from + x);
      }
    }
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(add_wide);
HWY_EXPORT(add_sparse);
HWY_EXPORT(add_column);

SplineNodes::SplineNodes(const SplinePlan& plan, const FocusKernels& kernels)
    : plan_(plan), kernels_(kernels), partners_(kernels.foci), stamps_(kernels.foci.size()) {
  const auto& [x, y, z] = plan.axes;
  grid_.row = std::ptrdiff_t{brick_plane} * divide_up(x.stored, brick_plane);
  grid_.plane = grid_.row * y.stored;
  // Node 0 of every row is aligned for vectors; a row's margin is the tail of the row before it.
  const std::ptrdiff_t lead = std::ptrdiff_t{brick_plane} * divide_up(x.margin, brick_plane);
  stored_ = lead + grid_.plane * z.stored;
  storage_ = aligned_zeros<float>(stored_);
  grid_.origin = storage_.get() + lead + y.margin * grid_.row + z.margin * grid_.plane;
  if (plan.is_dense) column_ = aligned_zeros<float>(std::size_t{stencil_block} * y.stored * z.stored);
}

void SplineNodes::place(std::span<const Int3> voxels) {
  choose_stencils(voxels);
  std::fill_n(storage_.get(), stored_, 0.0F);
  HWY_DYNAMIC_DISPATCH(add_wide)(plan_.coefficients.data(), wide_stamps_, grid_);
  if (!plan_.is_dense) return HWY_DYNAMIC_DISPATCH(add_sparse)(plan_.coefficients.data(), stamps_, grid_);
  meet_partners();
  add_by_columns();
}

void SplineNodes::choose_stencils(std::span<const Int3> voxels) {
  struct Axis {
    const SplineAxis::Place* places;
    const SplineStencil* stencils;
    std::size_t spacing;
    std::int16_t* firsts;
  };
  std::array<Axis, 3> axes{};
  for (int a = 0; a < 3; ++a) {
    const SplineAxis& axis = plan_.axes[a];
    axes[a] = {axis.places.data(), axis.stencils.data(), static_cast<std::size_t>(axis.spacing), partners_.cells(a)};
  }
  const FocusKernel* foci = kernels_.foci.data();
  const int usual = plan_.usual_nodes();
  wide_stamps_.clear();
  for (std::size_t i = 0; Stamp& stamp : stamps_) {
    bool is_wide = false;
    WideStamp stencils;
#pragma GCC unroll 3
    for (int a = 0; a < 3; ++a) {
      const auto [cell, phase] = axes[a].places[voxels[i][a]];
      SplineStencil& stencil = stencils[a] = axes[a].stencils[foci[i].axis[a] * axes[a].spacing + phase];
      stamp.coefficients[a] = stencil.coefficients;
      stamp.first[a] = axes[a].firsts[i] = stencil.first = static_cast<std::int16_t>(cell + stencil.first);
      is_wide |= stencil.count > usual;
    }
    stamp.partner = {};
    stamp.is_wide = is_wide;
    if (is_wide) wide_stamps_.push_back({stencils[0], stencils[1], stencils[2]});
    ++i;
  }
}

void SplineNodes::meet_partners() {
  const std::span<const std::int16_t> lags = partners_.find();
  order_.resize(stamps_.size());
  std::size_t count = 0;
  for (std::uint32_t i = 0; i < stamps_.size(); ++i) {
    order_[count] = i;
    count += lags[i] != 0 ? 1 : 0;
  }
  static_assert(ClosePartners::max_distance <= stencil_block, "a stencil has only so many zeros on each side");
  for (const std::uint32_t i : std::span(order_).first(count)) {
    Stamp& own = stamps_[i];
    const Stamp& other = stamps_[i - lags[i]];
    for (int a = 0; a < 3; ++a) own.partner[a] = other.coefficients[a] + own.first[a] - other.first[a];
  }
}

void SplineNodes::add_by_columns() {
  const auto& [x, y, z] = plan_.axes;
  const auto bucket = [depth = z.stored, shift = x.margin * z.stored + z.margin, along_x = partners_.cells(0),
                       along_z = partners_.cells(2)](std::size_t i) { return along_x[i] * depth + along_z[i] + shift; };
  bucket_starts_.assign(x.stored * z.stored + 1, 0);
  for (std::size_t i = 0; i < stamps_.size(); ++i) ++bucket_starts_[bucket(i) + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  for (std::uint32_t i = 0; i < stamps_.size(); ++i) order_[bucket_starts_[bucket(i)]++] = i;

  float* column = column_.get() + std::ptrdiff_t{stencil_block} * (y.margin + z.margin * y.stored);
  std::size_t first = 0;
  for (int node = 1; node <= x.stored; ++node) {
    const std::size_t end = bucket_starts_[node * z.stored - 1];
    if (end > first)
      HWY_DYNAMIC_DISPATCH(add_column)(plan_, stamps_.data(), std::span(order_).subspan(first, end - first), column,
                                       grid_);
    first = end;
  }
}

}  // namespace metavox
#endif
