#include "host/projection/overlays.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/density/mixture.hpp"

namespace metavox::projection {
namespace {

constexpr int side = 128;

/// Along the rows, and then transposed.
Matrix blurred(const Matrix& cells, double width) {
  std::array<double, side> kernel{};
  for (int i = 0; i < side; ++i) kernel[i] = std::exp(-0.5 * i * i / width / width);
  const double total = 2 * std::accumulate(kernel.begin(), kernel.end(), 0.0) - 1;
  Matrix out{side, std::vector<double>(side * side)};
  for (int row = 0; row < side; ++row) {
    for (int from = 0; from < side; ++from) {
      for (int to = 0; to < side && cells[row][from] > 0; ++to)
        out[row][to] += cells[row][from] * kernel[std::abs(to - from)] / total;
    }
  }
  return out.transposed();
}

/// Marching squares. Where all four edges are crossed, the centre decides which corners are joined.
void trace(const Matrix& cells, double level, const std::function<void(Point, Point)>& add) {
  for (int y = 0; y + 1 < side; ++y) {
    for (int x = 0; x + 1 < side; ++x) {
      const std::array<std::array<int, 2>, 4> corners{{{x, y}, {x + 1, y}, {x + 1, y + 1}, {x, y + 1}}};
      const auto value = [&](int i) { return cells[corners[i % 4][1]][corners[i % 4][0]] - level; };
      std::vector<Point> crossings;
      for (int i = 0; i < 4; ++i) {
        if ((value(i) > 0) == (value(i + 1) > 0)) continue;
        const auto at = [&](int axis) {
          return std::lerp(1.0 * corners[i][axis], 1.0 * corners[(i + 1) % 4][axis],
                           value(i) / (value(i) - value(i + 1)));
        };
        crossings.push_back({at(0), at(1)});
      }
      if (crossings.size() == 4 && (value(0) + value(1) + value(2) + value(3) > 0) != (value(0) > 0))
        std::swap(crossings[1], crossings[3]);
      for (std::size_t i = 0; i < crossings.size(); i += 2) add(crossings[i], crossings[i + 1]);
    }
  }
}

}  // namespace

Point mean_of(std::span<const Point> points) {
  Point sum{};
  for (const Point& own : points) sum = {sum[0] + own[0], sum[1] + own[1]};
  return {sum[0] / static_cast<double>(points.size()), sum[1] / static_cast<double>(points.size())};
}

Covariance Covariance::of(std::span<const Point> points, Point mean, std::size_t lost) {
  Covariance sum{};
  for (const auto& [x, y] : points)
    sum = {sum.xx + (x - mean[0]) * (x - mean[0]), sum.xy + (x - mean[0]) * (y - mean[1]),
           sum.yy + (y - mean[1]) * (y - mean[1])};
  const auto count = static_cast<double>(std::max(points.size(), lost + 1) - lost);
  return {sum.xx / count, sum.xy / count, sum.yy / count};
}

Point Covariance::colour(Point white) const {
  return {std::sqrt(xx) * white[0], xy / std::sqrt(xx) * white[0] + std::sqrt(yy - xy * xy / xx) * white[1]};
}

Point Covariance::whiten(Point offset) const {
  return {offset[0] / std::sqrt(xx), (offset[1] - xy / xx * offset[0]) / std::sqrt(yy - xy * xy / xx)};
}

PlaneMixture fit_plane_mixture(std::span<const Point> points, std::size_t most, std::uint64_t seed, int threads) {
  const Point mean = mean_of(points);
  const Covariance spread = Covariance::of(points, mean);
  PlaneMixture best;
  if (!spread.has_area()) return best;
  // The mixture of foci, flat in z. Its floor of 1 mm is a hundredth of the points' deviation.
  const double unit = std::sqrt((spread.xx + spread.yy) / 2) / 100;
  Sample sample;
  for (const auto& [x, y] : points)
    sample.points.push_back({{(x - mean[0]) / unit, (y - mean[1]) / unit, 0}, 1, 0, 0, 0, 0});
  const auto count = static_cast<double>(points.size());
  for (std::size_t k = 1; k <= std::min(most, points.size() / 6); ++k) {
    // Three more in a row that gain nothing end the search, as for foci.
    if (best.bics.end() - std::ranges::min_element(best.bics) > 3) break;
    const MixtureFit fit = fit_mixture(sample, {.components = k, .seed = seed}, threads);
    const double score = fit.score + std::log(2 * std::numbers::pi) / 2 - 2 * std::log(unit);
    best.bics.push_back(-2 * count * score + (6.0 * k - 1) * std::log(count));
    if (best.bics.back() > std::ranges::min(best.bics)) continue;
    best.components.clear();
    for (const Gaussian& own : fit.mixture.gaussians()) {
      const Matrix3 covariance = own.covariance * unit * unit;
      best.components.push_back({own.weight,
                                 {mean[0] + unit * own.mean[0], mean[1] + unit * own.mean[1]},
                                 {covariance(0, 0), covariance(0, 1), covariance(1, 1)}});
    }
  }
  return best;
}

DensityContours density_contours(std::span<const Point> points) {
  const Point mean = mean_of(points);
  const Covariance spread = Covariance::of(points, mean);
  DensityContours found;
  if (!spread.has_area()) return found;
  // Whitened, the kernel is round, and so separates.
  const Point across = spread.whiten({1, 0});
  const double up = spread.whiten({0, 1})[1];
  const auto white = [&](const Point& own) {
    return Point{across[0] * (own[0] - mean[0]), across[1] * (own[0] - mean[0]) + up * (own[1] - mean[1])};
  };
  const double width = std::pow(points.size(), -1.0 / 6);
  Point low{};
  Point step{};
  for (const Point& own : points) {
    const auto [x, y] = white(own);
    low = {std::min(low[0], x), std::min(low[1], y)};
    step = {std::max(step[0], x), std::max(step[1], y)};
  }
  for (const int axis : {0, 1}) {
    step[axis] = (step[axis] - low[axis] + 6 * width) / (side - 1);
    low[axis] -= 3 * width;
  }
  Matrix cells{side, std::vector<double>(side * side)};
  for (const Point& own : points) {
    const Point at{(white(own)[0] - low[0]) / step[0], (white(own)[1] - low[1]) / step[1]};
    const int x = std::min(static_cast<int>(at[0]), side - 2);
    const int y = std::min(static_cast<int>(at[1]), side - 2);
    for (const int row : {y, y + 1}) {
      for (const int column : {x, x + 1})
        cells[row][column] +=
            (1 - std::abs(column - at[0])) * (1 - std::abs(row - at[1])) / static_cast<double>(points.size());
    }
  }
  cells = blurred(blurred(cells, width / step[0]), width / step[1]);
  std::vector<double> falling = cells.values;
  std::ranges::sort(falling, std::greater());
  std::vector<double> held(falling.size());
  std::partial_sum(falling.begin(), falling.end(), held.begin());
  found.mass = held.back();
  const auto back = [&](Point cell) {
    const Point offset = spread.colour({low[0] + step[0] * cell[0], low[1] + step[1] * cell[1]});
    return Point{mean[0] + offset[0], mean[1] + offset[1]};
  };
  for (const double percent : {50, 75, 95}) {
    trace(cells, falling[std::ranges::lower_bound(held, found.mass * percent / 100) - held.begin()],
          [&](Point from, Point to) { found.segments.push_back({percent, back(from), back(to)}); });
  }
  return found;
}

}  // namespace metavox::projection
