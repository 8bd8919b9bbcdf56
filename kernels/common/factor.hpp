#pragma once
// The arithmetic of factorizations for one element, one row or one focus.

#include "kernels/common/portable.hpp"

namespace metavox {

/// A function of two matrices, element by element.
struct Blend {
  enum class Kind { sum, positive_part, product, tanh };

  template <Kind kind>
  [[nodiscard]] METAVOX_PORTABLE float of(float x, float y) const {
    const float value = kind == Kind::product ? a * x * y : a * x + b * y;
    if constexpr (kind == Kind::sum) return value;
    if constexpr (kind != Kind::tanh) return value > least ? value : least;
    // Lambert's continued fraction to nine terms, which is within 1e-5 up to where it reaches 1.
    const float s = value * value;
    const float ratio = value * (34459425.0F + s * (4729725 + s * (135135 + s * (990 + s)))) /
                        (34459425.0F + s * (16216200 + s * (945945 + s * (13860 + s * 45))));
    const float capped = ratio < 1 ? ratio : 1;
    return capped > -1 ? capped : -1;
  }

  /// Returns use(the kind as a compile-time constant).
  template <class Use>
  void with_kind(Use use) const {
    switch (kind) {
      case Kind::sum: return use(std::integral_constant<Kind, Kind::sum>());
      case Kind::positive_part: return use(std::integral_constant<Kind, Kind::positive_part>());
      case Kind::product: return use(std::integral_constant<Kind, Kind::product>());
      case Kind::tanh: return use(std::integral_constant<Kind, Kind::tanh>());
    }
  }

  Kind kind;
  float a = 1, b = 0;
  float least = 0;  ///< Of a positive part or a product.
};

/// What k-means knows of a cluster. A row's cost is its squared distance from the centre, times a factor.
struct ClusterCost {
  float dot_scale;  ///< Turns the row's product with the cluster's sum into -2 x its product with the centre.
  float centre_square;
  float to_join, to_stay;
};

/// Sets `to` to 1 at the cheapest cluster and 0 elsewhere. `own` is such a row too, or zeros. A tie moves nothing.
METAVOX_PORTABLE void assign_row(const float* dots, float square, const ClusterCost* clusters, int count,
                                 const float* own, float* to) {
  int best = 0;
  float least = 3e38F;
  for (int i = 0; i < count; ++i) {
    const ClusterCost cluster = clusters[i];
    const bool stays = own[i] != 0;
    const float cost =
        (square + (cluster.centre_square + cluster.dot_scale * dots[i])) * (stays ? cluster.to_stay : cluster.to_join);
    best = cost < least || (stays && cost == least) ? i : best;
    least = cost < least ? cost : least;
    to[i] = 0;
  }
  to[best] = 1;
}

/// A count over its fit, which is the product of two padded rows.
METAVOX_PORTABLE float count_ratio(float count, const float* a, const float* b, std::size_t width) {
  std::array<float, 4> sums{};
  for (std::size_t i = 0; i < width; i += 4) {
    for (int j = 0; j < 4; ++j) sums[j] += a[i + j] * b[i + j];
  }
  return count / ((sums[0] + sums[2]) + (sums[1] + sums[3]) + 1e-30F);
}

/// A focus is shared among this many lattice nodes along each axis.
inline constexpr int stencil_side = 5;
using Stencil = std::array<float, stencil_side>;

struct LatticeFocus {
  std::uint32_t corner;  ///< The flat index of the first node of its stencil.
  std::uint32_t row;
  float weight;
  std::array<std::uint16_t, 3> stencil;  ///< For each axis, an index into the lattice's table.
};

}  // namespace metavox
