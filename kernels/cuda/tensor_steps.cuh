#pragma once
// The steps of a CP factorization around its two matrix products. Their blocks are small beside the tensor.

#include "kernels/cuda/quads.cuh"

namespace metavox::cuda {

static __global__ void __launch_bounds__(item_threads)
    multiply_pairs(BlockView first, BlockView second, BlockView pairs) {
  const auto [row, quad] = pairs.own_place();
  if (row >= pairs.rows) return;
  const Quad x = first.at(row / second.rows, quad);
  Quad y = second.at(row % second.rows, quad);
#pragma unroll
  for (int i = 0; i < 4; ++i) y.values[i] *= x.values[i];
  pairs.at(row, quad) = y;
}

/// A warp makes one quad, since `out` has too few of them to fill the device with a thread for each.
static __global__ void __launch_bounds__(brick_threads)
    contract_pairs(BlockView pairs, std::size_t kept_step, std::size_t summed_step, BlockView weights, BlockView out) {
  const std::size_t row = own_warp() / out.quads;
  const unsigned quad = own_warp() % out.quads;
  if (row >= out.rows) return;
  Quad sum{};
#pragma unroll 4
  for (std::size_t summed = lane_id(); summed < weights.rows; summed += warp_size) {
    const Quad x = pairs.at(row * kept_step + summed * summed_step, quad);
    const Quad y = weights.at(summed, quad);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum.values[i] = fmaf(x.values[i], y.values[i], sum.values[i]);
  }
#pragma unroll
  for (float& value : sum.values) value = warp_reduce(value, [](float a, float b) { return a + b; });
  if (lane_id() == 0) out.at(row, quad) = sum;
}

}  // namespace metavox::cuda
