#include "host/projection/classify.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/projection/overlays.hpp"

namespace metavox::projection {
namespace {

struct Known {
  std::span<const Point> points;
  std::span<const int> labels;
  int classes;
};

Matrix discriminant_scores(const Known& known, std::span<const Point> asked) {
  std::vector<std::vector<Point>> members(known.classes);
  for (std::size_t i = 0; i < known.points.size(); ++i) members[known.labels[i]].push_back(known.points[i]);
  std::vector<Point> means;
  std::vector<Point> residuals;
  for (const std::vector<Point>& own : members) {
    const Point mean = means.emplace_back(own.empty() ? Point{} : mean_of(own));
    for (const auto& [x, y] : own) residuals.push_back({x - mean[0], y - mean[1]});
  }
  Covariance pooled = Covariance::of(residuals, {}, std::ranges::count(members, false, &std::vector<Point>::empty));
  // So that points on a line, or classes without spread, still have a nearest mean.
  const Covariance all = Covariance::of(known.points, mean_of(known.points));
  const double ridge = std::max(1e-9 * (all.xx + all.yy), 1e-150);
  pooled = {pooled.xx + ridge, pooled.xy, pooled.yy + ridge};
  Matrix scores{members.size()};
  for (const auto& [x, y] : asked) {
    for (std::size_t k = 0; k < members.size(); ++k) {
      const auto [u, v] = pooled.whiten({x - means[k][0], y - means[k][1]});
      scores.values.push_back(members[k].empty() ? -1e300 : std::log(members[k].size()) - (u * u + v * v) / 2);
    }
  }
  return scores;
}

struct Cut {
  [[nodiscard]] double along(const Point& own) const { return direction[0] * own[0] + direction[1] * own[1]; }

  Point direction{};
  double threshold = 0;
  double purity = 0;  ///< The sum over both sides of the squared counts over the size: n less n times Gini's impurity.
  double gap = 0;     ///< Between the nearest points on its two sides, which settles a tie.
};

Cut best_cut(const Known& known, const Rows& rows, const std::vector<double>& counts) {
  constexpr int directions = 180;
  const auto size = static_cast<double>(rows.size());
  const double squares = std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0);
  Cut best{.purity = squares / size, .gap = INFINITY};
  std::vector<std::pair<double, int>> order(rows.size());
  for (int step = 0; step < directions; ++step) {
    Cut cut{{std::cos(std::numbers::pi * step / directions), std::sin(std::numbers::pi * step / directions)}};
    std::ranges::transform(rows, order.begin(),
                           [&](std::uint32_t i) { return std::pair(cut.along(known.points[i]), known.labels[i]); });
    std::ranges::sort(order);
    std::vector<double> below(counts.size());
    Point sides{0, squares};
    for (std::size_t i = 0; i + 1 < order.size(); ++i) {
      const double had = below[order[i].second]++;
      sides = {sides[0] + 2 * had + 1, sides[1] - 2 * (counts[order[i].second] - had) + 1};
      cut.gap = order[i + 1].first - order[i].first;
      cut.threshold = order[i].first + cut.gap / 2;
      cut.purity = sides[0] / (i + 1.0) + sides[1] / (size - i - 1);
      if (cut.gap > 0 && (cut.purity > best.purity + 1e-9 || (cut.purity > best.purity - 1e-9 && cut.gap > best.gap)))
        best = cut;
    }
  }
  return best;
}

void grow(const Known& known, const Rows& rows, std::span<const Point> asked, const Rows& askers, int depth,
          Matrix& scores) {
  std::vector<double> counts(known.classes);
  for (const std::uint32_t i : rows) ++counts[known.labels[i]];
  const Cut cut =
      depth > 0 && !askers.empty() && std::ranges::max(counts) < rows.size() ? best_cut(known, rows, counts) : Cut();
  if (cut.direction == Point{}) {
    for (const std::uint32_t i : askers)
      std::ranges::transform(counts, scores[i].begin(),
                             [&](double count) { return count / static_cast<double>(rows.size()); });
    return;
  }
  for (const bool is_below : {true, false}) {
    const auto side_of = [&](Rows some, std::span<const Point> points) {
      std::erase_if(some, [&](std::uint32_t i) { return (cut.along(points[i]) <= cut.threshold) != is_below; });
      return some;
    };
    grow(known, side_of(rows, known.points), asked, side_of(askers, asked), depth - 1, scores);
  }
}

}  // namespace

learning::Predictions divide(std::span<const Point> known, std::span<const int> labels, int classes,
                             std::span<const Point> asked, Divider divider) {
  Matrix scores{static_cast<std::size_t>(classes), std::vector<double>(asked.size() * classes)};
  if (divider == Divider::lda) scores = discriminant_scores({known, labels, classes}, asked);
  if (divider == Divider::tree)
    grow({known, labels, classes}, count_to(known.size()), asked, count_to(asked.size()), 3, scores);
  learning::Predictions found{{}, scores.values};
  for (std::size_t i = 0; i < asked.size(); ++i)
    found.classes.push_back(static_cast<int>(std::ranges::max_element(scores[i]) - scores[i].begin()));
  return found;
}

learning::Learner plane_learner(const Matrix& table, const PlaneOptions& options, Divider divider) {
  return {{}, [&table, options, divider](const learning::Split& split, const learning::Search&) {
            const Resources one_core;
            const PlaneFit fit = fit_plane(table, split.train, split.labels, options, one_core);
            return std::vector{
                divide(fit.points, split.labels, split.classes, fit.plane.place(table, split.test, one_core), divider)};
          }};
}

double kappa(std::span<const int> truth, std::span<const int> predicted, int classes) {
  const auto count = static_cast<double>(truth.size());
  double chance = 0;
  for (int k = 0; k < classes; ++k)
    chance += static_cast<double>(std::ranges::count(truth, k) * std::ranges::count(predicted, k)) / count / count;
  const double agreed =
      std::inner_product(truth.begin(), truth.end(), predicted.begin(), 0.0, std::plus(), std::equal_to());
  return chance < 1 ? (agreed / count - chance) / (1 - chance) : 0;
}

}  // namespace metavox::projection
