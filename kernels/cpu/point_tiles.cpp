#include "kernels/cpu/point_tiles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point_tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

constexpr std::size_t tile = PointTiles::tile;

/// The cheapest cluster so far for two vectors of points.
class Choice {
 public:
  static constexpr std::size_t vectors = 2;

  Choice(const float* values, const float* squares, const float* labels) : values_(values), squares_(squares) {
    for (std::size_t v = 0; v < vectors; ++v) {
      label_[v] = best_[v] = hn::LoadU(floats, labels + v * lanes);
      least_[v] = hn::Set(floats, INFINITY);
    }
  }

  /// The products stay in registers.
  template <std::size_t Clusters>
  HWY_INLINE void consider(const Block& sums, const ClusterCost* costs, std::size_t first) {
    Floats dots[Clusters][vectors];
    for (auto& own : dots) std::ranges::fill(own, hn::Zero(floats));
    for (std::size_t j = 0; j < sums.columns; ++j) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < Clusters; ++i) {
        const Floats sum = hn::Set(floats, sums.row(first + i)[j]);
        for (std::size_t v = 0; v < vectors; ++v)
          dots[i][v] = hn::MulAdd(sum, hn::Load(floats, values_ + j * tile + v * lanes), dots[i][v]);
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Clusters; ++i) {
      const ClusterCost& own = costs[first + i];
      const Floats cluster = hn::Set(floats, static_cast<float>(static_cast<int>(first + i)));
      for (std::size_t v = 0; v < vectors; ++v) {
        const Floats rest = hn::MulAdd(hn::Set(floats, own.dot_scale), dots[i][v], hn::Set(floats, own.centre_square));
        const Floats cost = hn::Mul(
            hn::Add(hn::LoadU(floats, squares_ + v * lanes), rest),
            hn::IfThenElse(hn::Eq(label_[v], cluster), hn::Set(floats, own.to_stay), hn::Set(floats, own.to_join)));
        best_[v] = hn::IfThenElse(hn::Lt(cost, least_[v]), cluster, best_[v]);
        least_[v] = hn::Min(least_[v], cost);
      }
    }
  }

  /// Returns a bit for each point whose cheapest cluster is not its own.
  HWY_INLINE std::uint64_t store(float* best) const {
    std::uint64_t restless = 0;
    for (std::size_t v = 0; v < vectors; ++v) {
      hn::Store(best_[v], floats, best + v * lanes);
      std::uint64_t own = 0;
      hn::StoreMaskBits(floats, hn::Ne(best_[v], label_[v]), reinterpret_cast<std::uint8_t*>(&own));
      restless |= own << v * lanes;
    }
    return restless;
  }

 private:
  const float *values_, *squares_;
  Floats label_[vectors], best_[vectors], least_[vectors];
};

/// For points [first, end), of which the first starts a tile.
void moves_in(const Block& tiles, const float* squares, const Block& sums, const ClusterCost* costs, const float* own,
              std::size_t first, std::size_t end, std::vector<PointMove>& moves) {
  alignas(64) std::array<float, tile> best{};
  for (; first < end; first += tile) {
    std::uint64_t restless = 0;
    for (std::size_t point = 0; point < tile; point += Choice::vectors * lanes) {
      Choice choice(tiles.row(first / tile * sums.columns) + point, squares + first + point, own + first + point);
      std::size_t i = 0;
      for (; i + 4 <= sums.rows; i += 4) choice.consider<4>(sums, costs, i);
      for (; i + 2 <= sums.rows; i += 2) choice.consider<2>(sums, costs, i);
      if (i < sums.rows) choice.consider<1>(sums, costs, i);
      restless |= choice.store(&best[point]) << point;
    }
    for (; restless != 0; restless &= restless - 1) {
      const std::size_t point = std::countr_zero(restless);
      if (first + point < end) moves.push_back({static_cast<std::uint32_t>(first + point), best[point]});
    }
  }
}

void shorten_in(const Block& tiles, const Block& candidates, const float* distances, float negligible, const Block& out,
                double* totals) {
  const std::size_t dimensions = candidates.columns;
  for (std::size_t first = 0; first < out.columns; first += tile) {
    for (std::size_t i = 0; i < candidates.rows; ++i) {
      Floats total = hn::Zero(floats);
      for (std::size_t point = 0; point < tile; point += lanes) {
        const float* values = tiles.row(first / tile * dimensions) + point;
        Floats square = hn::Zero(floats);
        for (std::size_t j = 0; j < dimensions; ++j) {
          const Floats step = hn::Sub(hn::Load(floats, values + j * tile), hn::Set(floats, candidates.row(i)[j]));
          square = hn::MulAdd(step, step, square);
        }
        square = hn::Min(hn::IfThenElseZero(hn::Gt(square, hn::Set(floats, negligible)), square),
                         hn::LoadU(floats, distances + first + point));
        hn::StoreU(square, floats, out.row(i) + first + point);
        total = hn::Add(total, square);
      }
      totals[i] += hn::GetLane(hn::SumOfLanes(floats, total));
    }
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(moves_in);
HWY_EXPORT(shorten_in);

PointTiles::PointTiles(const Block& points, Team& team)
    : count_(points.rows),
      dimensions_(points.columns),
      tiles_(Block::zeros(divide_up(points.rows, tile) * dimensions_, tile)),
      squares_(divide_up(points.rows, tile) * tile),
      team_(team) {
  for (std::size_t point = 0; point < points.rows; ++point) {
    for (std::size_t j = 0; j < dimensions_; ++j) {
      const float value = tiles_.row(point / tile * dimensions_ + j)[point % tile] = points.row(point)[j];
      squares_[point] += value * value;
    }
  }
}

std::vector<PointMove> PointTiles::moves(const Block& sums, std::span<const ClusterCost> costs,
                                         std::span<const float> own) const {
  const std::size_t each = rows_per_task(sums.rows * (dimensions_ + 8) * 4);
  std::vector<std::vector<PointMove>> parts(divide_up(count_, each));
  team_.for_parts(count_, each, [&](std::size_t first, std::size_t count, int) {
    std::vector<PointMove> found;
    HWY_DYNAMIC_DISPATCH(moves_in)(tiles_, squares_.data(), sums, costs.data(), own.data(), first, first + count,
                                   found);
    parts[first / each] = std::move(found);
  });
  return parts | std::views::join | std::ranges::to<std::vector>();
}

std::vector<double> PointTiles::shortened(const Block& candidates, const float* distances, float negligible,
                                          const Block& out) const {
  const std::size_t size = candidates.rows;
  return sum_over_rows(length() / tile, 32, size, team_, [&](std::size_t first, std::size_t count, double* totals) {
    HWY_DYNAMIC_DISPATCH(shorten_in)
    (tiles_.some_rows(first * dimensions_, count * dimensions_), candidates, distances + first * tile, negligible,
     out.some_columns(first * tile, count * tile), totals);
  });
}

}  // namespace metavox
#endif
