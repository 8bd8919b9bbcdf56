#include "kernels/cpu/point_tiles.hpp"

#include <cmath>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/point_tiles.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

constexpr std::size_t tile = PointTiles::tile;

void cheapest_in(const Block& tiles, const float* squares, const Block& sums, std::span<const ClusterCost> costs,
                 const float* own, float* best) {
  const Block dots = Block::zeros(sums.rows, tile);
  for (std::size_t first = 0; first < tiles.rows / sums.columns * tile; first += tile) {
    multiply_small({sums.row(0), sums.stride, 1, tiles.row(first / tile * sums.columns), tile, dots.row(0), tile,
                    sums.rows, sums.columns, tile});
    for (std::size_t point = 0; point < tile; point += lanes) {
      const Floats square = hn::LoadU(floats, squares + first + point);
      const Floats label = hn::LoadU(floats, own + first + point);
      Floats least = hn::Set(floats, INFINITY);
      Floats choice = label;
      Floats cluster = hn::Zero(floats);
      for (std::size_t i = 0; i < costs.size(); ++i, cluster = hn::Add(cluster, hn::Set(floats, 1))) {
        const Floats rest = hn::MulAdd(hn::Set(floats, costs[i].dot_scale), hn::Load(floats, dots.row(i) + point),
                                       hn::Set(floats, costs[i].centre_square));
        const Floats cost =
            hn::Mul(hn::Add(square, rest), hn::IfThenElse(hn::Eq(label, cluster), hn::Set(floats, costs[i].to_stay),
                                                          hn::Set(floats, costs[i].to_join)));
        choice = hn::IfThenElse(hn::Lt(cost, least), cluster, choice);
        least = hn::Min(least, cost);
      }
      hn::StoreU(choice, floats, best + first + point);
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

HWY_EXPORT(cheapest_in);
HWY_EXPORT(shorten_in);

PointTiles::PointTiles(const Block& points, Team& team)
    : dimensions_(points.columns),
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

void PointTiles::cheapest(const Block& sums, std::span<const ClusterCost> costs, std::span<const float> own,
                          std::span<float> best) const {
  team_.for_parts(length(), rows_per_task(sums.rows * (dimensions_ + 8)),
                  [&](std::size_t first, std::size_t count, int) {
                    HWY_DYNAMIC_DISPATCH(cheapest_in)
                    (tiles_.some_rows(first / tile * dimensions_, count / tile * dimensions_), &squares_[first], sums,
                     costs, &own[first], &best[first]);
                  });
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
