#include "kernels/cpu/spline_bound.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/spline_bound.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/brick_vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

// Only a bound is computed here, so fused operations are welcome.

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
                            NodeGrid nodes, float limit, SplineBound::Scratch scratch, std::vector<Int3>& cells) {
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

void screen_cells(const SplinePlan& plan, NodeGrid nodes, float limit, SplineBound::Scratch scratch,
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

/// `Count` nodes bear on the brick along each axis, some perhaps with no weight.
template <int Count>
void spline_in_brick(const SplinePlan& plan, NodeGrid nodes, const Int3& brick, float factor, float* HWY_RESTRICT out) {
  const Floats d;
  const SplineAxis::BrickWeights& wx = plan.axes[0].bricks[brick[0]];
  const SplineAxis::BrickWeights& wy = plan.axes[1].bricks[brick[1]];
  const SplineAxis::BrickWeights& wz = plan.axes[2].bricks[brick[2]];
  const float* corner = nodes.origin + wx.first_node + wy.first_node * nodes.row + wz.first_node * nodes.plane;
  // A vector of four lanes or more holds every x, so a line serves all the vectors of a plane.
  constexpr int phases = divide_up(brick_side, lanes);
  constexpr int vectors = brick_plane / lanes / phases;
  for (int phase = 0; phase < phases; ++phase) {
    const auto element = [&](int i) { return phase + i * lanes * phases; };
    Vector across[Count];
    for (int i = 0; i < Count; ++i) across[i] = hn::Mul(spread_x(wx.weights[i].data(), phase), hn::Set(d, factor));
    Vector planes[Count][vectors];
    for (int j = 0; j < Count; ++j) {
      Vector along[vectors];
      for (int v = 0; v < vectors; ++v) along[v] = spread_y(wy.weights[j].data(), element(v));
      for (int k = 0; k < Count; ++k) {
        const float* row = corner + k * nodes.plane + j * nodes.row;
        Vector line = hn::Mul(across[0], hn::Set(d, row[0]));
        for (int i = 1; i < Count; ++i) line = hn::MulAdd(across[i], hn::Set(d, row[i]), line);
        for (int v = 0; v < vectors; ++v)
          planes[k][v] = j == 0 ? hn::Mul(along[v], line) : hn::MulAdd(along[v], line, planes[k][v]);
      }
    }
    for (int z = 0; z < brick_side; ++z) {
      for (int v = 0; v < vectors; ++v) {
        Vector value = hn::Mul(planes[0][v], hn::Set(d, wz.weights[0][z]));
        for (int k = 1; k < Count; ++k) value = hn::MulAdd(planes[k][v], hn::Set(d, wz.weights[k][z]), value);
        hn::StoreU(value, d, out + z * brick_plane + element(v));
      }
    }
  }
}

float bound_in_brick(const SplinePlan& plan, NodeGrid nodes, const Int3& brick, BrickBits wanted, float factor,
                     float* out) {
  int count = 0;
  for (int axis = 0; axis < 3; ++axis) count = std::max(count, plan.axes[axis].bricks[brick[axis]].nodes);
  static constexpr std::array by_count{spline_in_brick<4>, spline_in_brick<5>, spline_in_brick<6>,
                                       spline_in_brick<max_brick_nodes>};
  by_count[count - 4](plan, nodes, brick, factor, out);
  return keep_only(wanted, out);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(screen_cells);
HWY_EXPORT(bound_in_brick);

SplineBound::SplineBound(const SplinePlan& plan, const Domain& domain, const FocusKernels& kernels)
    : plan_(plan),
      domain_(domain),
      factor_(kernels.bound_factor()),
      nodes_(plan, domain, kernels),
      scratch_(aligned_zeros<float>(nodes_.grid().plane)),
      is_high_(plan.axes[1].cells),
      listed_(domain.brick_masks.size()) {}

std::span<const Int3> SplineBound::screen(float limit) {
  for (const Int3& brick : bricks_) listed_[flat_index(brick, domain_.bricks)] = 0;
  bricks_.clear();
  cells_.clear();
  HWY_DYNAMIC_DISPATCH(screen_cells)(plan_, nodes_.grid(), limit / factor_, {scratch_.get(), is_high_.data()}, cells_);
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

float SplineBound::evaluate(const Int3& brick, BrickBits wanted, BrickValues& values) const {
  return HWY_DYNAMIC_DISPATCH(bound_in_brick)(plan_, nodes_.grid(), brick, wanted, factor_, values.data());
}

}  // namespace metavox
#endif
