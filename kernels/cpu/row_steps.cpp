// The steps that treat each row of a block by itself.

#include <algorithm>
#include <cstring>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/row_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

template <Blend::Kind kind>
void blend_as(const Blend how, const Block& x, const Block& y, const Block& out) {
  const std::size_t columns = out.columns;
  const std::size_t width = out.width();
  for (std::size_t row = 0; row < out.rows; ++row) {
    const float* xs = x.row(row);
    const float* ys = y.row(row);
    float* outs = out.row(row);
    for (std::size_t first = 0; first < width; first += lanes) {
      std::array<float, lanes> values{};
#pragma GCC unroll 1
      for (std::size_t i = 0; i < lanes; ++i) values[i] = how.of<kind>(xs[first + i], ys[first + i]);
      const auto used = hn::FirstN(floats, columns - std::min(first, columns));
      hn::StoreU(hn::IfThenElseZero(used, hn::LoadU(floats, values.data())), floats, outs + first);
    }
  }
}

void blend_rows(const Blend& how, const Block& x, const Block& y, const Block& out) {
  how.with_kind([&](auto kind) { blend_as<kind()>(how, x, y, out); });
}

/// to[c][r] = from[r][c]. `columns` is a multiple of 4 if `rows` is.
void transpose(const float* from, std::size_t from_stride, std::size_t rows, std::size_t columns, float* to,
               std::size_t to_stride) {
  using Four = float __attribute__((vector_size(16), aligned(4), may_alias));
  if (rows % 4 != 0 || columns % 4 != 0) {
    for (std::size_t i = 0; i < rows * columns; ++i)
      to[i % columns * to_stride + i / columns] = from[i / columns * from_stride + i % columns];
    return;
  }
  for (std::size_t row = 0; row < rows; row += 4) {
    for (std::size_t column = 0; column < columns; column += 4) {
      const auto* in = reinterpret_cast<const Four*>(from + row * from_stride + column);
      auto* out = reinterpret_cast<Four*>(to + column * to_stride + row);
      for (std::size_t half = 0; half < 2; ++half) {
        const auto mixed = [&](std::size_t i) {
          const Four a = in[i * from_stride / 4];
          const Four b = in[(i + 1) * from_stride / 4];
          return half == 0 ? __builtin_shufflevector(a, b, 0, 4, 1, 5) : __builtin_shufflevector(a, b, 2, 6, 3, 7);
        };
        out[2 * half * to_stride / 4] = __builtin_shufflevector(mixed(0), mixed(2), 0, 1, 4, 5);
        out[(2 * half + 1) * to_stride / 4] = __builtin_shufflevector(mixed(0), mixed(2), 2, 3, 6, 7);
      }
    }
  }
}

constexpr std::size_t tile_rows = tile_vectors * lanes;
constexpr std::size_t together = 4;

/// Updates four coordinates of a transposed tile: as one small product, and then for what each changes in the next.
HWY_INLINE void descend_four(const DescentRule& rule, std::size_t first, std::size_t count, const float* products,
                             float* values) {
  const std::size_t width = rule.scales.size();
  const float* couplings = &rule.couplings[first];
  Floats targets[together][tile_vectors];
  for (std::size_t j = 0; j < together; ++j) {
    for (std::size_t v = 0; v < tile_vectors; ++v)
      targets[j][v] = hn::Mul(hn::Set(floats, rule.scales[first + j]),
                              hn::Load(floats, products + (first + j) * tile_rows + v * lanes));
  }
  for (std::size_t l = 0; l < count; ++l) {
    for (std::size_t v = 0; v < tile_vectors; ++v) {
      const Floats value = hn::Load(floats, values + l * tile_rows + v * lanes);
      for (std::size_t j = 0; j < together; ++j)
        targets[j][v] = hn::MulAdd(hn::Set(floats, couplings[l * width + j]), value, targets[j][v]);
    }
  }
#pragma GCC unroll 4
  for (std::size_t j = 0; j < together; ++j) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < tile_vectors; ++v) {
      float* own = values + (first + j) * tile_rows + v * lanes;
      const Floats updated = hn::Max(targets[j][v], hn::Zero(floats));
      const Floats change = hn::Sub(updated, hn::Load(floats, own));
      hn::Store(updated, floats, own);
      for (std::size_t later = j + 1; later < together; ++later)
        targets[later][v] =
            hn::MulAdd(hn::Set(floats, couplings[(first + j) * width + later]), change, targets[later][v]);
    }
  }
}

/// A coordinate's step waits for the one before, so vectors run across rows.
void descend_rows(const DescentRule& rule, int sweeps, const Block& products, const Block& from, const Block& to) {
  const std::size_t count = divide_up(to.columns, together) * together;
  const Block tiles = Block::zeros(2 * count, tile_rows);
  float* tile_products = tiles.row(0);
  float* values = tile_products + count * tile_rows;
  for (std::size_t first = 0; first < to.rows; first += tile_rows) {
    const std::size_t rows = std::min(tile_rows, to.rows - first);
    transpose(products.row(first), products.stride, rows, count, tile_products, tile_rows);
    transpose(from.row(first), from.stride, rows, count, values, tile_rows);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t j = 0; j < count; j += together) descend_four(rule, j, to.columns, tile_products, values);
    }
    transpose(values, tile_rows, count, rows, to.row(first), to.stride);
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(blend_rows);
HWY_EXPORT(descend_rows);

void cpu_blend(const Blend& how, const Block& x, const Block& y, const Block& out, Team& team) {
  team.for_parts(out.rows, rows_per_task(16 * out.width()), [&](std::size_t first, std::size_t count, int) {
    HWY_DYNAMIC_DISPATCH(blend_rows)
    (how, x.some_rows(first, count), y.some_rows(first, count), out.some_rows(first, count));
  });
}

void cpu_descend(const DescentRule& rule, int sweeps, const Block& products, const Block& from, const Block& to,
                 Team& team) {
  const std::size_t part = rows_per_task(to.columns * (to.columns * sweeps + 16) / 4);
  team.for_parts(to.rows, part, [&](std::size_t first, std::size_t count, int) {
    HWY_DYNAMIC_DISPATCH(descend_rows)
    (rule, sweeps, products.some_rows(first, count), from.some_rows(first, count), to.some_rows(first, count));
  });
}

}  // namespace metavox
#endif
