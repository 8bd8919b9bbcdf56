#include "kernels/cpu/spline_nodes.hpp"

#include <algorithm>
#include <ranges>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/spline_nodes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

// Only a bound is computed here, so fused operations are welcome.

namespace hn = hwy::HWY_NAMESPACE;

using Row = hn::CappedTag<float, stencil_block>;
inline constexpr int row_lanes = static_cast<int>(hn::MaxLanes(Row()));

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

void add_sparse(const float* coefficients, std::span<const NodeStamp> stamps, StampCorners corners, NodeGrid grid) {
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    const auto stencil = [&](int axis) { return coefficients + (stamps[i].base[axis] + corners[axis][i]); };
    add_block<sparse_nodes>(stencil(0), stencil(1), stencil(2), sparse_nodes,
                            grid.from(corners[0][i], corners[1][i], corners[2][i]));
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(add_wide);
HWY_EXPORT(add_sparse);

SplineNodes::SplineNodes(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels)
    : plan_(plan), kernels_(kernels), partners_(kernels.foci), stamps_(kernels.foci.size()) {
  const auto& [x, y, z] = plan.axes;
  grid_.row = std::ptrdiff_t{brick_plane} * divide_up(x.stored, brick_plane);
  // An odd number of cache lines, so that a column of nodes uses every set of a cache.
  grid_.plane = grid_.row * y.stored | brick_plane;
  // Node 0 of every row is aligned for vectors; a row's margin is the tail of the row before it.
  const std::ptrdiff_t lead = std::ptrdiff_t{brick_plane} * divide_up(x.margin, brick_plane);
  stored_ = lead + grid_.plane * z.stored;
  storage_ = aligned_zeros<float>(stored_);
  grid_.origin = storage_.get() + lead + y.margin * grid_.row + z.margin * grid_.plane;
  const double density = static_cast<double>(kernels.foci.size()) / domain.voxels;
  // Moving columns to the grid costs as much as they save with a focus in every eighth cell.
  if (plan.is_dense || 8 * density * x.cell_voxels() * y.cell_voxels() * z.cell_voxels() > 1)
    columns_.emplace(plan, kernels.foci.size(), density);
}

void SplineNodes::place(std::span<const Int3> voxels) {
  choose_stencils(voxels);
  std::fill_n(storage_.get(), stored_, 0.0F);
  HWY_DYNAMIC_DISPATCH(add_wide)(plan_.coefficients.data(), wide_stamps_, grid_);
  const StampCorners corners{partners_.cells(0), partners_.cells(1), partners_.cells(2)};
  if (!columns_) return HWY_DYNAMIC_DISPATCH(add_sparse)(plan_.coefficients.data(), stamps_, corners, grid_);
  if (plan_.is_dense) {
    static_assert(ClosePartners::max_distance <= stencil_block, "a stencil has only so many zeros on each side");
    for (const auto& [stamp, lag] : std::views::zip(stamps_, partners_.find())) stamp.lag = lag;
  }
  columns_->add(stamps_, corners, grid_);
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
  for (std::size_t i = 0; NodeStamp& stamp : stamps_) {
    const auto stencil_along = [&](int a) {
      const auto [cell, phase] = axes[a].places[voxels[i][a]];
      const SplineStencil stencil = axes[a].stencils[foci[i].axis[a] * axes[a].spacing + phase];
      return SplineStencil{stencil.coefficients, static_cast<std::int16_t>(cell + stencil.first), stencil.count};
    };
    bool is_wide = false;
#pragma GCC unroll 3
    for (int a = 0; a < 3; ++a) {
      const SplineStencil stencil = stencil_along(a);
      stamp.base[a] = static_cast<int>(stencil.coefficients) - stencil.first;
      axes[a].firsts[i] = stencil.first;
      is_wide |= stencil.count > usual;
    }
    stamp.first_y = axes[1].firsts[i];
    if (is_wide) {
      wide_stamps_.push_back({stencil_along(0), stencil_along(1), stencil_along(2)});
      for (int a = 0; a < 3; ++a) stamp.base[a] = zero_stencil - axes[a].firsts[i];
    }
    ++i;
  }
}

}  // namespace metavox
#endif
