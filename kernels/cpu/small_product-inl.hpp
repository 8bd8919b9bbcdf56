// The register tiles of every dense and banded product. The right factor is narrow, so nothing is packed.
#if defined(METAVOX_SMALL_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef METAVOX_SMALL_PRODUCT_INL
#undef METAVOX_SMALL_PRODUCT_INL
#else
#define METAVOX_SMALL_PRODUCT_INL
#endif

#include <hwy/highway.h>

#include "kernels/algebra.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, block_lanes> floats;
inline constexpr std::size_t lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;

/// Vectors across a tile: AVX-512 has 32 registers, and the others 16.
inline constexpr std::size_t tile_vectors = lanes == 16 ? 4 : 2;

/// out[r][c] = the sum over t of left[r * row_step + t * inner_step] x right[t][c]. `columns` is a multiple of lanes.
struct SmallProduct {
  const float* left;
  std::size_t row_step, inner_step;
  const float* right;
  std::size_t right_stride;
  float* out;
  std::size_t out_stride;
  std::size_t rows, inner, columns;
  Output output = Output::replace;
  std::size_t ahead = 0;  ///< If not 0, the left factor's values this far on will be needed soon.
};

template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void multiply_tile(const SmallProduct& p, std::size_t row, std::size_t column) {
  Floats sums[Rows][Vectors];
  for (auto& own : sums) {
    for (Floats& sum : own) sum = hn::Zero(floats);
  }
  const float* left = p.left + row * p.row_step;
  const float* right = p.right + column;
  for (std::size_t t = 0; t < p.inner; ++t, left += p.inner_step, right += p.right_stride) {
    __builtin_prefetch(left + p.ahead);
    Floats values[Vectors];
    for (std::size_t v = 0; v < Vectors; ++v) values[v] = hn::LoadU(floats, right + v * lanes);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const Floats weight = hn::Set(floats, left[r * p.row_step]);
      for (std::size_t v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(weight, values[v], sums[r][v]);
    }
  }
  float* const corner = p.out + row * p.out_stride + column;
  const std::size_t stride = p.out_stride;
  const bool adds = p.output == Output::add;
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Vectors; ++v) {
      float* out = corner + r * stride + v * lanes;
      hn::StoreU(adds ? hn::Add(sums[r][v], hn::LoadU(floats, out)) : sums[r][v], floats, out);
    }
  }
}

template <std::size_t Vectors>
HWY_NOINLINE void multiply_strip(const SmallProduct& p, std::size_t column) {
  constexpr std::size_t most = Vectors > tile_vectors ? 4 : Vectors == tile_vectors ? 6 : 8;
  std::size_t row = 0;
  for (; row + most <= p.rows; row += most) multiply_tile<most, Vectors>(p, row, column);
  for (; row + 4 <= p.rows; row += 4) multiply_tile<4, Vectors>(p, row, column);
  for (; row + 2 <= p.rows; row += 2) multiply_tile<2, Vectors>(p, row, column);
  if (row < p.rows) multiply_tile<1, Vectors>(p, row, column);
}

HWY_INLINE void multiply_small(const SmallProduct& p) {
  std::size_t column = 0;
  for (; column + tile_vectors * lanes <= p.columns; column += tile_vectors * lanes) {
    // Three vectors in one strip read the left factor once.
    if (tile_vectors == 2 && column + 3 * lanes == p.columns) return multiply_strip<3>(p, column);
    multiply_strip<tile_vectors>(p, column);
  }
  const std::size_t left_over = (p.columns - column) / lanes;
  if (left_over == 1) multiply_strip<1>(p, column);
  if constexpr (tile_vectors > 2) {
    if (left_over == 2) multiply_strip<2>(p, column);
    if (left_over == 3) multiply_strip<3>(p, column);
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
