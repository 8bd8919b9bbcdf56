#pragma once
// The kernels that treat each row of a block by itself, and those that add up rows.

#include "kernels/algebra.hpp"
#include "kernels/cuda/quads.cuh"

namespace metavox::cuda {

template <Blend::Kind kind>
__global__ void __launch_bounds__(item_threads) blend_quads(Blend how, BlockView x, BlockView y, BlockView out) {
  const auto [row, quad] = out.own_place();
  if (row >= out.rows) return;
  const Quad xs = x.at(row, quad);
  Quad ys = y.at(row, quad);
#pragma unroll
  for (unsigned i = 0; i < 4; ++i)
    ys.values[i] = 4 * quad + i < out.columns ? how.of<kind>(xs.values[i], ys.values[i]) : 0;
  out.at(row, quad) = ys;
}

/// A warp takes a row, and a lane every 32nd coordinate with its target. Most coordinates of a sparse factor stay
/// at zero, and a vote skips them.
template <int Slots>
__global__ void __launch_bounds__(brick_threads) descend_rows(const float* scales, const float* couplings, int sweeps,
                                                              BlockView products, BlockView from, BlockView to) {
  const std::uint32_t row = own_warp();
  if (row >= to.rows) return;
  const unsigned width = 4 * to.quads;
  float starts[Slots], values[Slots], targets[Slots];
#pragma unroll
  for (unsigned slot = 0; slot < Slots; ++slot) {
    const unsigned j = slot * warp_size + lane_id();
    starts[slot] = j < to.columns ? from.row(row)[j] : 0;
    targets[slot] = j < to.columns ? scales[j] * products.row(row)[j] : 0;
    values[slot] = 0;
  }
  // The first round only moves from zero to the start.
  for (int round = 0; round <= sweeps; ++round) {
#pragma unroll
    for (unsigned slot = 0; slot < Slots; ++slot) {
      for (unsigned waiting = whole_warp;;) {
        const float wanted = round == 0 ? starts[slot] : fmaxf(targets[slot], 0);
        const unsigned moving = waiting & __ballot_sync(whole_warp, wanted != values[slot]);
        if (moving == 0) break;
        const unsigned lane = lowest_bit(moving);
        const float change = __shfl_sync(whole_warp, wanted - values[slot], lane);
        if (lane == lane_id()) values[slot] = wanted;
        const float* own = couplings + (slot * warp_size + lane) * width + lane_id();
#pragma unroll
        for (unsigned other = 0; other < Slots; ++other) {
          if (other * warp_size + lane_id() < width)
            targets[other] = fmaf(change, own[other * warp_size], targets[other]);
        }
        waiting = whole_warp << lane << 1;
      }
    }
  }
#pragma unroll
  for (unsigned slot = 0; slot < Slots; ++slot) {
    if (slot * warp_size + lane_id() < width) to.row(row)[slot * warp_size + lane_id()] = values[slot];
  }
}

static __global__ void __launch_bounds__(item_threads)
    assign_rows(const ClusterCost* clusters, BlockView dots, BlockView squares, BlockView own, BlockView to) {
  const std::size_t row = own_item();
  if (row < to.rows) assign_row(dots.row(row), *squares.row(row), clusters, to.columns, own.row(row), to.row(row));
}

inline constexpr unsigned rows_per_dot = 64;

/// Row i of `parts` gets the column dots of the ith run of rows.
static __global__ void __launch_bounds__(item_threads) dot_columns(BlockView a, BlockView b, BlockView parts) {
  const auto [part, quad] = parts.own_place();
  if (part >= parts.rows) return;
  Quad sum{};
  const std::size_t end = min(a.rows, (part + 1) * rows_per_dot);
#pragma unroll 4
  for (std::size_t row = part * rows_per_dot; row < end; ++row) {
    const Quad x = a.at(row, quad);
    const Quad y = b.at(row, quad);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum.values[i] = fmaf(x.values[i], y.values[i], sum.values[i]);
  }
  parts.at(part, quad) = sum;
}

/// A warp adds up one column.
static __global__ void __launch_bounds__(brick_threads) add_parts(BlockView parts, double* totals) {
  const std::uint32_t column = own_warp();
  if (column >= parts.columns) return;
  double sum = 0;
#pragma unroll 8
  for (std::size_t part = lane_id(); part < parts.rows; part += warp_size) sum += parts.row(part)[column];
  sum = warp_reduce(sum, [](double a, double b) { return a + b; });
  if (lane_id() == 0) totals[column] = sum;
}

}  // namespace metavox::cuda
