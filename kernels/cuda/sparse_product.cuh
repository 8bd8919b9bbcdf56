#pragma once

#include <numeric>

#include "kernels/algebra.hpp"
#include "kernels/cuda/quads.cuh"

namespace metavox::cuda {

struct SparseView {
  const std::size_t* starts;
  const std::uint32_t* indices;
  const float* values;
};

static __global__ void __launch_bounds__(item_threads)
    multiply_sparse(SparseView matrix, BlockView in, BlockView out, Output output) {
  const auto [row, quad] = out.own_place();
  if (row >= out.rows) return;
  Quad sum = output == Output::add ? out.at(row, quad) : Quad{};
  const std::size_t end = matrix.starts[row + 1];
#pragma unroll 4
  for (std::size_t i = matrix.starts[row]; i < end; ++i) sum.add(matrix.values[i], in.at(matrix.indices[i], quad));
  out.at(row, quad) = sum;
}

/// A warp takes a row, and each lane some of its entries.
static __global__ void __launch_bounds__(brick_threads)
    divide_by_fit(SparseView matrix, BlockView own, BlockView in, float* ratios, double* terms) {
  const std::uint32_t row = own_warp();
  if (row >= own.rows) return;
  double sum = 0;
  for (std::size_t i = matrix.starts[row] + lane_id(); i < matrix.starts[row + 1]; i += warp_size) {
    const float ratio = count_ratio(matrix.values[i], own.row(row), in.row(matrix.indices[i]), 4 * own.quads);
    ratios[i] = ratio;
    if (ratio > 0) sum += matrix.values[i] * logf(ratio);
  }
  sum = warp_reduce(sum, [](double a, double b) { return a + b; });
  if (lane_id() == 0) terms[row] = sum;
}

class DeviceSparse final : public SparseProduct {
 public:
  explicit DeviceSparse(const SparseRows& matrix)
      : starts_(matrix.starts), indices_(matrix.indices), values_(matrix.values) {}

  void multiply(const Block& in, const Block& out, Output output) override {
    launch_items(multiply_sparse, quads_of(out), view(values_), in, out, output);
  }

  double multiply_ratios(const Block& own, const Block& in, const Block& out) override {
    ratios_.reserve(values_.capacity());
    terms_.reserve(out.rows);
    launch_warps(divide_by_fit, out.rows, view(values_), own, in, ratios_.data(), terms_.data());
    launch_items(multiply_sparse, quads_of(out), view(ratios_), in, out, Output::replace);
    std::vector<double> terms(out.rows);
    terms_.download(terms);
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  }

 private:
  [[nodiscard]] SparseView view(const DeviceArray<float>& values) const {
    return {starts_.data(), indices_.data(), values.data()};
  }

  DeviceArray<std::size_t> starts_;
  DeviceArray<std::uint32_t> indices_;
  DeviceArray<float> values_, ratios_;
  DeviceArray<double> terms_;
};

}  // namespace metavox::cuda
