#include "kernels/cpu/spline_bound.hpp"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/spline_bound.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

// Only a bound is computed here, so fused operations are welcome.

/// Adds `Rows` rows of a block in each of so many planes.
template <int Rows>
HWY_INLINE void add_block(const float* cx, const float* cy, const float* cz, int planes, float* corner,
                          SplineBound::Nodes nodes) {
  const hn::CappedTag<float, stencil_block> d;
  for (int x = 0; x < stencil_block; x += static_cast<int>(hn::Lanes(d))) {
    hn::Vec<decltype(d)> rows[Rows];
    for (int j = 0; j < Rows; ++j) rows[j] = hn::Mul(hn::LoadU(d, cx + x), hn::Set(d, cy[j]));
    float* plane = corner + x;
    for (int z = 0; z < planes; ++z, plane += nodes.plane) {
      const auto weight = hn::Set(d, cz[z]);
      for (int j = 0; j < Rows; ++j) {
        float* row = plane + j * nodes.row;
        hn::StoreU(hn::MulAdd(rows[j], weight, hn::LoadU(d, row)), d, row);
      }
    }
  }
}

HWY_NOINLINE void add_wide_stamp(const SplineBound::Stamp& stamp, const float* coefficients, SplineBound::Nodes nodes) {
  const auto [cx, cy, cz] = stamp.coefficients;
  for (int y = 0; y < stamp.count[1]; y += stencil_block) {
    for (int x = 0; x < stamp.count[0]; x += stencil_block)
      add_block<stencil_block>(coefficients + cx + x, coefficients + cy + y, coefficients + cz, stamp.count[2],
                               nodes.origin + stamp.corner + y * nodes.row + x, nodes);
  }
}

void add_stamps(std::span<const SplineBound::Stamp> stamps, std::span<const std::uint32_t> order,
                const float* coefficients, SplineBound::Nodes nodes) {
  // Most stencils have this many nodes or one fewer, and a padded row costs less than a mispredicted loop.
  constexpr int usual = 7;
  for (const std::uint32_t number : order) {
    const SplineBound::Stamp& stamp = stamps[number];
    if (std::max({stamp.count[0] - 1, +stamp.count[1], +stamp.count[2]}) > usual) {
      add_wide_stamp(stamp, coefficients, nodes);
      continue;
    }
    const auto [cx, cy, cz] = stamp.coefficients;
    add_block<usual>(coefficients + cx, coefficients + cy, coefficients + cz, usual, nodes.origin + stamp.corner,
                     nodes);
  }
}

/// The spline's greatest value in a cell along one axis.
template <class Basis>
HWY_INLINE Vector cell_max(Vector n0, Vector n1, Vector n2, Vector n3, const Basis& basis) {
  const Floats d;
  const auto low = [&](const std::array<float, 4>& w) HWY_ATTR {
    return hn::MulAdd(n2, hn::Set(d, w[2]), hn::MulAdd(n1, hn::Set(d, w[1]), hn::Mul(n0, hn::Set(d, w[0]))));
  };
  Vector max = low(basis[0]);  // The last node does not bear on the cell's start.
  for (std::size_t i = 1; i < basis.size(); ++i)
    max = hn::Max(max, hn::MulAdd(n3, hn::Set(d, basis[i][3]), low(basis[i])));
  return max;
}

template <class Basis>
HWY_INLINE Vector cell_max(const float* nodes, std::ptrdiff_t stride, const Basis& basis) {
  const Floats d;
  return cell_max(hn::LoadU(d, nodes), hn::LoadU(d, nodes + stride), hn::LoadU(d, nodes + 2 * stride),
                  hn::LoadU(d, nodes + 3 * stride), basis);
}

/// Takes the maximum over z, then y, then x. No weight is negative, so each step can only overestimate.
template <class Basis>
HWY_INLINE void screen_with(const SplinePlan& plan, const Basis& x_basis, const Basis& y_basis, const Basis& z_basis,
                            SplineBound::Nodes nodes, float limit, SplineBound::Scratch scratch,
                            std::vector<Int3>& cells) {
  const Floats d;
  const Vector limits = hn::Set(d, limit);
  const int x_cells = plan.axes[0].cells;
  for (int z = 0; z < plan.axes[2].cells; ++z) {
    const auto [first, end] = plan.rows[z];
    if (first >= end) continue;
    std::fill(scratch.is_high + first, scratch.is_high + end, 0);
    for (int x = 0; x < x_cells + 3; x += lanes) {
      const float* column = nodes.origin + z * nodes.plane + x;
      const auto row = [&](int y) HWY_ATTR { return cell_max(column + y * nodes.row, nodes.plane, z_basis); };
      Vector n0 = row(first);
      Vector n1 = row(first + 1);
      Vector n2 = row(first + 2);
      for (int y = first; y < end; ++y) {
        const Vector n3 = row(y + 3);
        const Vector max = cell_max(n0, n1, n2, n3, y_basis);
        hn::Store(max, d, scratch.plane + y * nodes.row + x);
        scratch.is_high[y] |= bits_above(max, limits);
        n0 = n1, n1 = n2, n2 = n3;
      }
    }
    // A spline is a mean of its nodes, so a row without a high one is done.
    int* const rows = scratch.is_high + first;
    int count = 0;
    for (int y = first; y < end; ++y) {
      const bool is_high = scratch.is_high[y] != 0;
      rows[count] = y;
      count += is_high ? 1 : 0;
    }
    for (const int y : std::span(rows, count)) {
      for (int x = 0; x < x_cells; x += lanes) {
        const Vector max = cell_max(scratch.plane + y * nodes.row + x, 1, x_basis);
        for (auto bits = bits_above(max, limits); bits != 0; bits &= bits - 1) {
          if (const int cell = x + lowest_bit(bits); cell < x_cells) cells.push_back({cell, y, z});
        }
      }
    }
  }
}

void screen_cells(const SplinePlan& plan, SplineBound::Nodes nodes, float limit, SplineBound::Scratch scratch,
                  std::vector<Int3>& cells) {
  const auto& [x, y, z] = plan.axes;
  if (x.spacing == 2 && y.spacing == 2 && z.spacing == 2) {
    // ALE at 2 mm, and below at 3 mm. A local copy of known size stays in registers.
    const std::array<std::array<float, 4>, 2> basis{x.basis[0], x.basis[1]};
    screen_with(plan, basis, basis, basis, nodes, limit, scratch, cells);
  } else if (x.spacing == 3 && y.spacing == 3 && z.spacing == 3) {
    const std::array<std::array<float, 4>, 3> basis{x.basis[0], x.basis[1], x.basis[2]};
    screen_with(plan, basis, basis, basis, nodes, limit, scratch, cells);
  } else {
    screen_with(plan, x.basis, y.basis, z.basis, nodes, limit, scratch, cells);
  }
}

BrickBits spline_above(const SplinePlan& plan, SplineBound::Nodes nodes, const Int3& brick, float limit) {
  const Floats d;
  const SplineAxis::BrickWeights& wx = plan.axes[0].bricks[brick[0]];
  const SplineAxis::BrickWeights& wy = plan.axes[1].bricks[brick[1]];
  const SplineAxis::BrickWeights& wz = plan.axes[2].bricks[brick[2]];
  const float* corner = nodes.origin + wx.first_node + wy.first_node * nodes.row + wz.first_node * nodes.plane;
  BrickBits bits = 0;
  for (int element = 0; element < brick_plane; element += lanes) {
    Vector values[brick_side] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (int k = 0; k < wz.nodes; ++k) {
      Vector plane = hn::Zero(d);
      for (int j = 0; j < wy.nodes; ++j) {
        const float* row = corner + k * nodes.plane + j * nodes.row;
        Vector line = hn::Zero(d);
        for (int i = 0; i < wx.nodes; ++i) {
          line = hn::MulAdd(spread_x(wx.weights[i].data(), element), hn::Set(d, row[i]), line);
        }
        plane = hn::MulAdd(spread_y(wy.weights[j].data(), element), line, plane);
      }
      for (int z = 0; z < brick_side; ++z) values[z] = hn::MulAdd(plane, hn::Set(d, wz.weights[k][z]), values[z]);
    }
    for (int z = 0; z < brick_side; ++z) {
      bits |= bits_above(values[z], hn::Set(d, limit)) << (z * brick_plane + element);
    }
  }
  return bits;
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(add_stamps);
HWY_EXPORT(screen_cells);
HWY_EXPORT(spline_above);

namespace {

// Stamps are added in the order of coarse (z, y) buckets, which keeps their rows in the first-level cache.
constexpr int buckets_per_axis = 32;

}  // namespace

SplineBound::SplineBound(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels)
    : plan_(plan),
      domain_(domain),
      kernels_(kernels),
      stamps_(kernels.foci.size()),
      order_(kernels.foci.size()),
      listed_(domain.brick_masks.size()) {
  const auto& [x, y, z] = plan.axes;
  nodes_.row = std::ptrdiff_t{brick_plane} * divide_up(x.stored, brick_plane);
  nodes_.plane = nodes_.row * y.stored;
  // Node 0 of every row is aligned for vectors; a row's margin is the tail of the row before it.
  const std::ptrdiff_t lead = std::ptrdiff_t{brick_plane} * divide_up(x.margin, brick_plane);
  stored_ = lead + nodes_.plane * z.stored;
  storage_ = aligned_zeros<float>(stored_);
  is_high_.resize(y.cells);
  scratch_ = aligned_zeros<float>(nodes_.plane);
  nodes_.origin = storage_.get() + lead + y.margin * nodes_.row + z.margin * nodes_.plane;
}

void SplineBound::place(std::span<const Int3> voxels) {
  const std::array<std::ptrdiff_t, 3> strides{1, nodes_.row, nodes_.plane};
  const int y_shift = std::bit_width<unsigned>(plan_.axes[1].places.size() / buckets_per_axis);
  const int z_shift = std::bit_width<unsigned>(plan_.axes[2].places.size() / buckets_per_axis);
  bucket_starts_.assign(buckets_per_axis * buckets_per_axis + 1, 0);
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    Stamp stamp{};
    for (int a = 0; a < 3; ++a) {
      const SplineAxis& axis = plan_.axes[a];
      const auto [cell, phase] = axis.places[voxels[i][a]];
      const Stencil stencil = axis.stencils[kernels_.foci[i].axis[a] * axis.spacing + phase];
      stamp.corner += static_cast<std::int32_t>((cell + stencil.first) * strides[a]);
      stamp.coefficients[a] = stencil.coefficients;
      stamp.count[a] = stencil.count;
    }
    stamp.bucket = (voxels[i][2] >> z_shift) * buckets_per_axis + (voxels[i][1] >> y_shift);
    stamps_[i] = stamp;
  }
  for (const Stamp& stamp : stamps_) ++bucket_starts_[stamp.bucket + 1];
  std::partial_sum(bucket_starts_.begin(), bucket_starts_.end(), bucket_starts_.begin());
  for (std::uint32_t i = 0; i < stamps_.size(); ++i) order_[bucket_starts_[stamps_[i].bucket]++] = i;

  std::fill_n(storage_.get(), stored_, 0.0F);
  HWY_DYNAMIC_DISPATCH(add_stamps)(stamps_, order_, plan_.coefficients.data(), nodes_);
}

std::span<const Int3> SplineBound::screen(float limit) {
  for (const Int3& brick : bricks_) listed_[flat_index(brick, domain_.bricks)] = 0;
  bricks_.clear();
  cells_.clear();
  HWY_DYNAMIC_DISPATCH(screen_cells)(plan_, nodes_, limit, {scratch_.get(), is_high_.data()}, cells_);
  for (const Int3& cell : cells_) {
    const auto slabs = [&](int axis) { return plan_.axes[axis].slabs[cell[axis]]; };
    for (int z = slabs(2).first; z < slabs(2).end; ++z) {
      for (int y = slabs(1).first; y < slabs(1).end; ++y) {
        for (int x = slabs(0).first; x < slabs(0).end; ++x) {
          const int brick = flat_index({x, y, z}, domain_.bricks);
          if (listed_[brick] != 0 || domain_.brick_masks[brick] == 0) continue;
          listed_[brick] = 1;
          bricks_.push_back({x, y, z});
        }
      }
    }
  }
  return bricks_;
}

BrickBits SplineBound::above(const Int3& brick, float limit) const {
  return HWY_DYNAMIC_DISPATCH(spline_above)(plan_, nodes_, brick, limit);
}

}  // namespace metavox
#endif
