#include <cmath>
#include <numeric>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sparse_product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

template <std::size_t Vectors>
HWY_INLINE void add_rows(std::span<const std::uint32_t> indices, const float* weights, const float* in,
                         std::size_t stride, float* out, Output output) {
  Floats sums[Vectors];
  for (std::size_t v = 0; v < Vectors; ++v)
    sums[v] = output == Output::add ? hn::LoadU(floats, out + v * lanes) : hn::Zero(floats);
  for (const std::uint32_t index : indices) {
    const Floats weight = hn::Set(floats, *weights++);
    for (std::size_t v = 0; v < Vectors; ++v)
      sums[v] = hn::MulAdd(weight, hn::LoadU(floats, in + index * stride + v * lanes), sums[v]);
  }
  for (std::size_t v = 0; v < Vectors; ++v) hn::StoreU(sums[v], floats, out + v * lanes);
}

/// `values` stand in for the matrix's own.
void multiply_sparse(const SparseRows& matrix, const float* values, std::size_t first, std::size_t count,
                     const Block& in, const Block& out, Output output) {
  const std::size_t width = out.width();
  for (std::size_t row = first; row < first + count; ++row) {
    const std::span indices(matrix.indices.data() + matrix.starts[row], matrix.starts[row + 1] - matrix.starts[row]);
    const float* weights = values + matrix.starts[row];
    std::size_t column = 0;
    for (; column + 4 * lanes <= width; column += 4 * lanes)
      add_rows<4>(indices, weights, in.row(0) + column, in.stride, out.row(row) + column, output);
    for (; column + 2 * lanes <= width; column += 2 * lanes)
      add_rows<2>(indices, weights, in.row(0) + column, in.stride, out.row(row) + column, output);
    if (column < width) add_rows<1>(indices, weights, in.row(0) + column, in.stride, out.row(row) + column, output);
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(multiply_sparse);

namespace {

class CpuSparseProduct final : public SparseProduct {
 public:
  CpuSparseProduct(SparseRows matrix, Team& team) : matrix_(std::move(matrix)), team_(team) {}

  void multiply(const Block& in, const Block& out, Output output) override {
    team_.for_parts(out.rows, part(out), [&](std::size_t first, std::size_t count, int) {
      HWY_DYNAMIC_DISPATCH(multiply_sparse)(matrix_, matrix_.values.data(), first, count, in, out, output);
    });
  }

  double multiply_ratios(const Block& own, const Block& in, const Block& out) override {
    ratios_.resize(matrix_.values.size());
    std::vector<double> terms(out.rows);
    team_.for_parts(out.rows, part(out), [&](std::size_t first, std::size_t count, int) {
      for (std::size_t row = first; row < first + count; ++row) {
        for (std::size_t i = matrix_.starts[row]; i < matrix_.starts[row + 1]; ++i) {
          ratios_[i] = count_ratio(matrix_.values[i], own.row(row), in.row(matrix_.indices[i]), out.width());
          if (ratios_[i] > 0) terms[row] += matrix_.values[i] * std::log(ratios_[i]);
        }
      }
      HWY_DYNAMIC_DISPATCH(multiply_sparse)(matrix_, ratios_.data(), first, count, in, out, Output::replace);
    });
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  }

 private:
  [[nodiscard]] std::size_t part(const Block& out) const {
    return rows_per_task(4 * out.width() * (matrix_.values.size() / (out.rows + 1) + 4));
  }

  SparseRows matrix_;
  std::vector<float> ratios_;
  Team& team_;
};

}  // namespace

std::unique_ptr<SparseProduct> cpu_product(SparseRows matrix, Team& team) {
  return std::make_unique<CpuSparseProduct>(std::move(matrix), team);
}

}  // namespace metavox
#endif
