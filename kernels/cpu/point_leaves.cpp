#include "kernels/cpu/point_leaves.hpp"

#include <algorithm>

#include "kernels/common/portable.hpp"

namespace metavox {
namespace {

using Place = std::array<double, 3>;

struct Numbered {
  Place at;
  std::size_t index;
};

std::pair<Place, Place> box_of(std::span<const Numbered> points) {
  Place low = points[0].at;
  Place high = low;
  for (const Numbered& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], point.at[axis]);
      high[axis] = std::max(high[axis], point.at[axis]);
    }
  }
  return {low, high};
}

void sort_into_leaves(std::span<Numbered> points) {
  if (points.size() <= PointLeaves::each) return;
  const auto [low, high] = box_of(points);
  const Place sides{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  const std::size_t widest = std::ranges::max_element(sides) - sides.begin();
  const std::size_t half = divide_up(points.size(), 2 * PointLeaves::each) * PointLeaves::each;
  std::ranges::nth_element(points, points.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [&](const Numbered& point) { return point.at[widest]; });
  sort_into_leaves(points.first(half));
  sort_into_leaves(points.subspan(half));
}

}  // namespace

PointLeaves::PointLeaves(const PointColumns& unsorted)
    : lows(divide_up(unsorted.size(), each)), highs(lows.size()), points(lows.size() * each), indices(points.size()) {
  std::vector<Numbered> sorted(unsorted.size());
  for (std::size_t i = 0; i < sorted.size(); ++i)
    sorted[i] = {{unsorted.axis(0)[i], unsorted.axis(1)[i], unsorted.axis(2)[i]}, i};
  sort_into_leaves(sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    points.set(i, sorted[i].at, unsorted.log_weights()[sorted[i].index]);
    indices[i] = static_cast<double>(sorted[i].index);
  }
  for (std::size_t i = sorted.size(); i < points.size(); ++i) points.set(i, {}, nothing);
  for (std::size_t first = 0; first < sorted.size(); first += each) {
    const auto [low, high] = box_of(std::span(sorted).subspan(first, std::min(each, sorted.size() - first)));
    lows.set(first / each, low, std::ranges::max(std::span(points.log_weights() + first, each)));
    highs.set(first / each, high);
  }
}

}  // namespace metavox
