#include <algorithm>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense_products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// The columns to compute. A vector that would hold only padding is zeroed instead.
std::size_t live_columns(const Block& out, Output output) {
  const std::size_t live = divide_up(out.columns, lanes) * lanes;
  for (std::size_t column = live; output == Output::replace && column < out.width(); column += lanes) {
    for (std::size_t row = 0; row < out.rows; ++row) hn::StoreU(hn::Zero(floats), floats, out.row(row) + column);
  }
  return live;
}

void multiply_rows(const Block& left, const Block& right, const Block& out, Output output) {
  // So much of the right factor stays in the second-level cache.
  const std::size_t depth = std::max<std::size_t>(256, (1 << 16) / right.width());
  const std::size_t columns = live_columns(out, output);
  for (std::size_t first = 0; first < left.columns; first += depth) {
    multiply_small({left.row(0) + first, left.stride, 1, right.row(first), right.stride, out.row(0), out.stride,
                    left.rows, std::min(depth, left.columns - first), columns, first > 0 ? Output::add : output});
  }
}

/// With `upper`, only the tiles that reach the diagonal or lie above it.
void multiply_columns(const Block& left, const Block& right, const Block& out, Output output, bool upper) {
  // Each row of the left factor is a stream from memory, and these many stay in the first-level cache.
  const std::size_t depth = left.stride > 512 ? 32 : 64;
  const std::size_t columns = live_columns(out, output);
  const std::size_t height = upper ? block_lanes : left.columns;
  for (std::size_t first = 0; first < left.rows; first += depth) {
    for (std::size_t row = 0; row < left.columns; row += height) {
      const std::size_t skipped = upper ? row : 0;
      multiply_small({left.row(first) + row, 1, left.stride, right.row(first) + skipped, right.stride,
                      out.row(row) + skipped, out.stride, std::min(height, left.columns - row),
                      std::min(depth, left.rows - first), columns - skipped, first > 0 ? Output::add : output,
                      left.stride > 512 ? 48 : depth * left.stride});
    }
  }
}

void add_column_dots(const Block& a, const Block& b, double* totals) {
  constexpr std::size_t depth = 32;
  for (std::size_t first = 0; first < a.rows; first += depth) {
    for (std::size_t column = 0; column < a.columns; column += lanes) {
      Floats sum = hn::Zero(floats);
      for (std::size_t row = first; row < std::min(first + depth, a.rows); ++row)
        sum = hn::MulAdd(hn::LoadU(floats, a.row(row) + column), hn::LoadU(floats, b.row(row) + column), sum);
      std::array<float, lanes> sums{};
      hn::StoreU(sum, floats, sums.data());
      for (std::size_t lane = 0; lane < lanes; ++lane) totals[column + lane] += sums[lane];
    }
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(multiply_rows);
HWY_EXPORT(multiply_columns);
HWY_EXPORT(add_column_dots);

std::vector<double> cpu_cross(const Block& a, const Block& b, Team& team) {
  constexpr std::size_t depth = 1024;
  const bool symmetric = a.values == b.values && a.columns == b.columns;
  std::vector<double> totals =
      sum_over_rows(a.rows, std::max(depth, rows_per_task(16 * a.columns * b.columns)), a.columns * b.columns, team,
                    [&](std::size_t first, std::size_t count, double* own) {
                      const Block sums = Block::zeros(a.columns, b.columns);
                      for (std::size_t row = first; row < first + count; row += depth) {
                        const std::size_t rows = std::min(depth, first + count - row);
                        HWY_DYNAMIC_DISPATCH(multiply_columns)
                        (a.some_rows(row, rows), b.some_rows(row, rows), sums, Output::replace, symmetric);
                        for (std::size_t i = 0; i < a.columns; ++i) {
                          for (std::size_t j = 0; j < b.columns; ++j) own[i * b.columns + j] += sums.row(i)[j];
                        }
                      }
                    });
  for (std::size_t i = 0; i < a.columns && symmetric; ++i) {
    for (std::size_t j = 0; j < i; ++j) totals[i * a.columns + j] = totals[j * a.columns + i];
  }
  return totals;
}

std::vector<double> cpu_column_dots(const Block& a, const Block& b, Team& team) {
  std::vector<double> totals = sum_over_rows(
      a.rows, rows_per_task(16 * a.width()), a.width(), team, [&](std::size_t first, std::size_t count, double* own) {
        HWY_DYNAMIC_DISPATCH(add_column_dots)(a.some_rows(first, count), b.some_rows(first, count), own);
      });
  totals.resize(a.columns);
  return totals;
}

void cpu_multiply(const Block& left, Side side, const Block& right, const Block& out, Output output, Team& team) {
  constexpr std::size_t strip = 1536;
  if (side == Side::plain) {
    // Each task reads all of the right factor, so a long one is shared by as many rows as the threads allow.
    const std::size_t even = divide_up<std::size_t>(left.rows, 24 * team.size()) * 24;
    const std::size_t part =
        left.columns > strip ? std::min(even, strip / 2) : rows_per_task(left.columns * out.width());
    team.for_parts(left.rows, part, [&](std::size_t first, std::size_t count, int) {
      HWY_DYNAMIC_DISPATCH(multiply_rows)(left.some_rows(first, count), right, out.some_rows(first, count), output);
    });
  } else if (left.columns > strip) {
    const std::size_t part = std::min(strip, divide_up<std::size_t>(left.columns, 48 * team.size()) * 48);
    team.for_parts(left.columns, part, [&](std::size_t first, std::size_t count, int) {
      HWY_DYNAMIC_DISPATCH(multiply_columns)
      (left.some_columns(first, count), right, out.some_rows(first, count), output, false);
    });
  } else {
    const std::vector<double> totals = cpu_cross(left, right, team);
    for (std::size_t i = 0; i < out.rows; ++i) {
      for (std::size_t j = 0; j < out.columns; ++j)
        out.row(i)[j] = static_cast<float>(totals[i * out.columns + j] + (output == Output::add ? out.row(i)[j] : 0));
    }
  }
}

}  // namespace metavox
#endif
