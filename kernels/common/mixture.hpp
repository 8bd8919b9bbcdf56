#pragma once
// The arithmetic of a blocked sweep of a Gaussian mixture. It is written for any number of rows side by side: one in a
// CUDA thread, and so many on a CPU that its loops are vector code. All devices give the same bits.

#include "kernels/common/density.hpp"
#include "kernels/common/scatter.hpp"

#ifdef __CUDA_ARCH__
#define METAVOX_IN_REGISTERS _Pragma("unroll")
#else
#define METAVOX_IN_REGISTERS
#endif

namespace metavox {

inline constexpr int max_features = 32;

/// A row's cluster is the number of a slot, which may be free.
using Slot = std::uint8_t;
inline constexpr std::size_t max_slots = 255;
inline constexpr Slot no_slot = 255;

inline constexpr int face_count = 6;
using Neighbours = std::array<std::uint32_t, face_count>;

/// Where row i starts in a lower triangle that is packed by rows.
METAVOX_PORTABLE constexpr int triangle(int i) { return i * (i + 1) / 2; }

/// A sweep's components. Each is a triangle of side features + 1, then a cost for each subject. The triangle's first
/// entry is the slot, and its other rows map (1, x) to y, so that the weight of x is 2^-(cost + |y|^2).
struct ComponentView {
  [[nodiscard]] METAVOX_PORTABLE const float* operator[](int index) const { return values + index * stride; }

  const float* values;
  int count, stride, features;
  float pull;  ///< What each neighbour in the same slot takes from the cost.
};

template <int Lanes>
struct RowLanes {
  template <class T>
  using Each = std::array<T, Lanes>;

  std::array<Each<float>, max_features> features;
  std::array<Each<float>, face_count> neighbours;  ///< Their slots; not read without a pull.
  Each<std::uint32_t> random;
};

template <int Lanes>
[[gnu::always_inline]] METAVOX_PORTABLE std::array<float, Lanes> costs_in(const ComponentView& view, int index,
                                                                          int subject, const RowLanes<Lanes>& rows) {
  const float* own = view[index];
  std::array<float, Lanes> cost;
  const float base = own[triangle(view.features + 1) + subject];
  for (int lane = 0; lane < Lanes; ++lane) cost[lane] = base;
  METAVOX_IN_REGISTERS
  for (int i = 1; i <= max_features; ++i) {
    if (i > view.features) break;
    const float* weights = own + triangle(i);
    std::array<float, Lanes> y;
    for (int lane = 0; lane < Lanes; ++lane) y[lane] = weights[0];
    METAVOX_IN_REGISTERS
    for (int j = 0; j < i; ++j) {
      for (int lane = 0; lane < Lanes; ++lane) y[lane] = std::fma(weights[j + 1], rows.features[j][lane], y[lane]);
#ifndef __CUDA_ARCH__
      __asm__ volatile("");  // Or GCC jams two turns of this loop together, and keeps y in memory.
#endif
    }
    for (int lane = 0; lane < Lanes; ++lane) cost[lane] = std::fma(y[lane], y[lane], cost[lane]);
  }
  if (view.pull == 0) return cost;
  METAVOX_IN_REGISTERS
  for (int face = 0; face < face_count; ++face) {
    for (int lane = 0; lane < Lanes; ++lane)
      cost[lane] -= float_from_bits(bits_of_float(view.pull) & (rows.neighbours[face][lane] == own[0] ? ~0U : 0U));
  }
  return cost;
}

/// Draws each row's component. That of index k has its work space at scratch + k * step.
template <int Lanes>
[[gnu::always_inline]] METAVOX_PORTABLE std::array<int, Lanes> draw_components(const ComponentView& view, int subject,
                                                                               const RowLanes<Lanes>& rows,
                                                                               float* __restrict__ scratch,
                                                                               std::size_t step) {
  std::array<float, Lanes> least;
  std::array<float, Lanes> total{};
  for (int lane = 0; lane < Lanes; ++lane) least[lane] = INFINITY;
  for (int k = 0; k < view.count; ++k) {
    const std::array<float, Lanes> cost = costs_in(view, k, subject, rows);
    for (int lane = 0; lane < Lanes; ++lane) {
      scratch[k * step + lane] = cost[lane];
      least[lane] = cost[lane] < least[lane] ? cost[lane] : least[lane];
    }
  }
  for (int k = 0; k < view.count; ++k) {
    for (int lane = 0; lane < Lanes; ++lane) {
      // As a square it is cut at 2^-36, far below what the random number resolves.
      const float root = density_kernel(0.5F * (scratch[k * step + lane] - least[lane]));
      scratch[k * step + lane] = total[lane] = std::fma(root, root, total[lane]);
    }
  }
  for (int lane = 0; lane < Lanes; ++lane)
    total[lane] *= (static_cast<float>(static_cast<int>(rows.random[lane] >> 9)) + 0.5F) * 0x1p-23F;
  std::array<int, Lanes> chosen{};
  for (int k = 0; k + 1 < view.count; ++k) {
    for (int lane = 0; lane < Lanes; ++lane) chosen[lane] += scratch[k * step + lane] < total[lane] ? 1 : 0;
  }
  return chosen;
}

/// Names the random numbers of one sweep: row i has number i of that sequence.
struct SweepKey {
  [[nodiscard]] METAVOX_PORTABLE r123::Philox4x32::ctr_type block(std::uint32_t number) const {
    return random_block(seed, index, number, stream);
  }

  std::uint64_t seed, index;
  std::uint32_t stream;
};

}  // namespace metavox
