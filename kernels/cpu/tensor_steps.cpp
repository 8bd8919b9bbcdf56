// The steps of a CP factorization around its two matrix products.

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tensor_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

void multiply_pairs(const Block& first, const Block& second, const Block& pairs) {
  for (std::size_t i = 0; i < first.rows; ++i) {
    for (std::size_t column = 0; column < pairs.width(); column += lanes) {
      const Floats own = hn::LoadU(floats, first.row(i) + column);
      for (std::size_t j = 0; j < second.rows; ++j)
        hn::StoreU(hn::Mul(own, hn::LoadU(floats, second.row(j) + column)), floats,
                   pairs.row(i * second.rows + j) + column);
    }
  }
}

void contract_pairs(const float* pairs, std::size_t kept_step, std::size_t summed_step, const Block& weights,
                    const Block& out) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    for (std::size_t column = 0; column < out.width(); column += lanes) {
      const float* own = pairs + row * kept_step + column;
      Floats sum = hn::Zero(floats);
      for (std::size_t summed = 0; summed < weights.rows; ++summed, own += summed_step)
        sum = hn::MulAdd(hn::LoadU(floats, own), hn::LoadU(floats, weights.row(summed) + column), sum);
      hn::StoreU(sum, floats, out.row(row) + column);
    }
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(multiply_pairs);
HWY_EXPORT(contract_pairs);

void cpu_khatri_rao(const Block& first, const Block& second, const Block& pairs, Team& team) {
  team.for_parts(first.rows, rows_per_task(second.rows * pairs.width()), [&](std::size_t row, std::size_t count, int) {
    HWY_DYNAMIC_DISPATCH(multiply_pairs)
    (first.some_rows(row, count), second, pairs.some_rows(row * second.rows, count * second.rows));
  });
}

void cpu_contract(const Block& pairs, PairIndex kept, const Block& weights, const Block& out, Team& team) {
  const std::size_t kept_step = pairs.stride * (kept == PairIndex::first ? weights.rows : 1);
  const std::size_t summed_step = pairs.stride * (kept == PairIndex::first ? 1 : out.rows);
  team.for_parts(out.rows, rows_per_task(weights.rows * out.width()), [&](std::size_t row, std::size_t count, int) {
    HWY_DYNAMIC_DISPATCH(contract_pairs)
    (pairs.row(0) + row * kept_step, kept_step, summed_step, weights, out.some_rows(row, count));
  });
}

}  // namespace metavox
#endif
