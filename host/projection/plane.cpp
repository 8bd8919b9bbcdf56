#include "host/projection/plane.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/errors.hpp"
#include "host/factor/solvers.hpp"
#include "host/learning/features.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::projection {
namespace {

constexpr std::size_t rows_per_task = 4096;

/// Chooses columns by their F, and may put each with the class in which it is highest.
Rows by_labels(const Matrix& table, const Rows& rows, std::span<const int> labels, const PlaneOptions& options) {
  learning::Split split{.classes = labels.empty() ? 0 : std::ranges::max(labels) + 1};
  Rows labelled;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0) continue;
    labelled.push_back(rows[i]);
    split.labels.push_back(labels[i]);
  }
  if (labelled.empty() || std::ranges::min(split.labels) == std::ranges::max(split.labels))
    throw InputError("--features and --order class need labels of at least two classes");
  split.train = count_to(labelled.size());
  const learning::View view{"", learning::View::Kind::numbers, Tensor::zeros({labelled.size(), table.columns})};
  for (std::size_t i = 0; i < labelled.size(); ++i) {
    for (std::size_t k = 0; k < table.columns; ++k)
      view.row(i)[k] = static_cast<float>(table[labelled[i]][k] - table[labelled[0]][k]);
  }
  const learning::Scaling scaling = learning::scaling_of(view, split.train, learning::Scale::standardize);
  const learning::Anova anova(view, split, scaling);
  std::vector<std::tuple<int, double, std::uint32_t>> chosen;
  for (const std::uint32_t feature : anova.best(options.features > 0 ? options.features : table.columns)) {
    std::vector<std::pair<double, double>> sums(split.classes);
    for (const std::uint32_t i : split.train)
      sums[split.labels[i]] = {sums[split.labels[i]].first + scaling.of(view.row(i), feature),
                               sums[split.labels[i]].second + 1};
    const auto highest = std::ranges::max_element(
        sums, {}, [](const auto& own) { return own.second > 0 ? own.first / own.second : -1e300; });
    chosen.emplace_back(highest - sums.begin(), -anova.f[feature], scaling.columns[feature]);
  }
  if (options.order == Order::classes) std::ranges::sort(chosen);
  Rows columns;
  for (const auto& own : chosen) columns.push_back(std::get<2>(own));
  return columns;
}

void fit_scales(Plane& plane, const Matrix& table, const Rows& rows, Scale scale) {
  const std::size_t count = plane.columns.size();
  plane.centres.assign(count, 0);
  plane.scales.assign(count, 1);
  if (scale != Scale::columns && scale != Scale::range) return;
  std::vector<double> least(count, INFINITY);
  std::vector<double> most(count, -INFINITY);
  std::vector<double> squares(count);
  const auto each = [&](auto visit) {
    for (const std::uint32_t row : rows) {
      for (std::size_t k = 0; k < count; ++k) visit(k, table[row][plane.columns[k]]);
    }
  };
  each([&](std::size_t k, double value) {
    least[k] = std::min(least[k], value);
    most[k] = std::max(most[k], value);
    plane.centres[k] += value / static_cast<double>(rows.size());
  });
  if (scale == Scale::range) plane.centres = least;
  if (scale == Scale::columns)
    each([&](std::size_t k, double value) { squares[k] += (value - plane.centres[k]) * (value - plane.centres[k]); });
  for (std::size_t k = 0; k < count; ++k)
    plane.scales[k] = least[k] == most[k]
                          ? 0
                          : 1 / (scale == Scale::range ? most[k] - least[k]
                                                       : std::sqrt(squares[k] / static_cast<double>(rows.size())));
}

void fit_components(PlaneFit& fit, const Matrix& features, const Resources& resources) {
  constexpr std::size_t most_listed = 10;
  const std::size_t count = features.rows();
  std::vector<double> mean(features.columns);
  for (std::size_t i = 0; i < features.values.size(); ++i)
    mean[i % mean.size()] += (features.values[i] - features.values[i % mean.size()]) / static_cast<double>(count);
  for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += features.values[k];
  for (std::size_t i = 0; i < features.values.size(); ++i)
    fit.total_variance += std::pow(features.values[i] - mean[i % mean.size()], 2) / static_cast<double>(count - 1);
  if (!(fit.total_variance > 0)) throw InputError("all rows are the same");
  const double size = std::sqrt(fit.total_variance);
  const Workspace space(resources, 100.0 * padded(most_listed) * features.values.size());
  const Block centred = space.block_of(
      count, mean.size(), [&](std::size_t row, std::size_t k) { return (features[row][k] - mean[k]) / size; });
  Operator matrix = dense_operator(space, centred);
  matrix.total = static_cast<double>(count - 1);
  const Fit found =
      svd_up_to_rank(space, matrix, {.components = std::min({most_listed, mean.size(), count}), .tolerance = 1e-6});
  for (const double square : space.dots(found.left, found.left))
    fit.variances.push_back(square * fit.total_variance / static_cast<double>(count - 1));
  const std::vector<float> loadings = space.columns_of(found.right);
  fit.plane.axes.resize(mean.size());
  for (const std::size_t axis : {0, 1}) {
    const std::span own = std::span(loadings).subspan(axis * mean.size(), mean.size());
    const double sign = std::ranges::max(own, {}, [](float value) { return std::abs(value); }) < 0 ? -1 : 1;
    for (std::size_t k = 0; k < own.size(); ++k) fit.plane.axes[k][axis] = sign * own[k];
  }
  fit.plane.origin = along(fit.plane.axes, mean);
}

}  // namespace

void Plane::features_of(std::span<const double> row, std::span<double> features) const {
  for (std::size_t k = 0; k < columns.size(); ++k) features[k] = (row[columns[k]] - centres[k]) * scales[k];
  if (scales_rows) standardize(features);
  for (std::size_t k = 0; k < weights.size(); ++k) features[k] *= weights[k];
}

Matrix Plane::features_of(const Matrix& table, const Rows& rows) const {
  Matrix features{columns.size(), std::vector<double>(rows.size() * columns.size())};
  for (std::size_t i = 0; i < rows.size(); ++i) features_of(table[rows[i]], features[i]);
  return features;
}

std::vector<Point> Plane::place(const Matrix& table, const Rows& rows, const Resources& resources) const {
  if (rows.empty()) return {};
  if (!anchor_places.empty()) return place_among(features_of(table, rows), anchors, anchor_places, resources);
  std::vector<Point> points(rows.size());
  Team(resources.threads).for_parts(rows.size(), rows_per_task, [&](std::size_t first, std::size_t count, int) {
    std::vector<double> features(columns.size());
    for (std::size_t i = first; i < first + count; ++i) {
      features_of(table[rows[i]], features);
      // Sizes, so that a new row below a column's range, or a negative weight, cannot throw a point out of the circle.
      double total = method == Method::radviz ? 0 : 1;
      for (std::size_t k = 0; method == Method::radviz && k < features.size(); ++k) total += std::abs(features[k]);
      const Point sum = along(axes, features);
      if (total > 0) points[i] = {sum[0] / total - origin[0], sum[1] / total - origin[1]};
    }
  });
  return points;
}

std::vector<Point> harmonic_axes(std::size_t columns, std::size_t harmonic) {
  std::vector<Point> axes;
  for (std::size_t n = 0; n < columns; ++n) {
    const double angle =
        -2 * std::numbers::pi * static_cast<double>(harmonic * n % columns) / static_cast<double>(columns);
    const auto exact = [](double value) { return std::abs(value) < 1e-15 ? 0 : value; };
    axes.push_back({exact(std::cos(angle)), exact(std::sin(angle))});
  }
  return axes;
}

Point along(std::span<const Point> axes, std::span<const double> features) {
  Point sum{};
  for (std::size_t k = 0; k < axes.size(); ++k)
    sum = {sum[0] + features[k] * axes[k][0], sum[1] + features[k] * axes[k][1]};
  return sum;
}

PlaneFit fit_plane(const Matrix& table, const Rows& rows, std::span<const int> labels, const PlaneOptions& options,
                   const Resources& resources) {
  PlaneFit fit{{options.method, options.scale == Scale::rows}};
  Plane& plane = fit.plane;
  plane.columns = options.uses_labels() ? by_labels(table, rows, labels, options) : count_to(table.columns);
  const bool is_radial = options.method != Method::pca && options.method != Method::sammon;
  const std::size_t count = plane.columns.size();
  if (count < (is_radial ? 3 : 2))
    throw InputError("this projection needs {} columns of numbers, but there are {}", is_radial ? 3 : 2, count);
  if (2 * options.harmonic > count)
    throw InputError("--harmonic is at most {} for {} columns; higher ones are their mirror images", count / 2, count);
  if (options.order == Order::cluster) {
    if (count > max_clustered) throw InputError("--order cluster takes up to {} columns, not {}", max_clustered, count);
    const Rows given = plane.columns;
    const Matrix by_column = with_standard_rows(table.part(rows, given).transposed());
    std::ranges::transform(cluster_rows(by_column, options.linkage, resources.threads).leaves(), plane.columns.begin(),
                           [&](std::uint32_t k) { return given[k]; });
  }
  fit_scales(plane, table, rows, options.scale);
  for (const std::uint32_t column : plane.columns)
    plane.weights.push_back(options.weights.empty() ? 1 : options.weights[column]);
  if (is_radial) plane.axes = harmonic_axes(count, options.method == Method::fourier ? options.harmonic : count - 1);
  Matrix features = is_radial ? Matrix() : plane.features_of(table, rows);
  if (options.method == Method::pca) fit_components(fit, features, resources);
  if (options.method == Method::sammon)
    fit_components(fit, features.part(distinct_rows(features), count_to(count)), resources);
  fit.points = plane.place(table, rows, resources);
  if (options.method != Method::sammon) return fit;
  fit.sammon = sammon(features, fit.points, options.sammon, resources);
  fit.points = plane.anchor_places = std::move(fit.sammon.points);
  plane.anchors = std::move(features);
  return fit;
}

std::vector<double> harmonic_shares(const Plane& plane, const Matrix& table, const Rows& rows,
                                    std::span<const std::size_t> harmonics, int threads) {
  const std::size_t count = plane.columns.size();
  std::vector<std::vector<Point>> axes;
  for (const std::size_t harmonic : harmonics) axes.push_back(harmonic_axes(count, harmonic));
  // Sums of the features less the first row's and their own mean: their squares and those of each harmonic, and then
  // themselves.
  const Matrix first = plane.features_of(table, {rows[0]});
  Matrix parts{1 + harmonics.size() + count};
  parts.values.resize(parts.columns * divide_up(rows.size(), rows_per_task));
  const auto add_squares = [&](std::span<const double> features, std::span<double> sums, double times) {
    sums[0] += times * std::inner_product(features.begin(), features.end(), features.begin(), 0.0);
    for (std::size_t h = 0; h < axes.size(); ++h) {
      const auto [x, y] = along(axes[h], features);
      sums[1 + h] += times * (x * x + y * y);
    }
  };
  Team(threads).for_parts(rows.size(), rows_per_task, [&](std::size_t start, std::size_t size, int) {
    std::vector<double> features(count);
    const std::span sums = parts[start / rows_per_task];
    for (const std::uint32_t row : std::span(rows).subspan(start, size)) {
      plane.features_of(table[row], features);
      std::ranges::transform(features, first.values, features.begin(), std::minus());
      const double mean = std::accumulate(features.begin(), features.end(), 0.0) / static_cast<double>(count);
      for (std::size_t k = 0; k < count; ++k) sums[1 + axes.size() + k] += features[k] -= mean;
      add_squares(features, sums, 1);
    }
  });
  std::vector<double> sums(parts.columns);
  for (std::size_t i = 0; i < parts.values.size(); ++i) sums[i % sums.size()] += parts.values[i];
  add_squares(std::span(sums).last(count), sums, -1 / static_cast<double>(rows.size()));
  std::vector<double> shares;
  shares.reserve(axes.size());
  for (std::size_t h = 0; h < axes.size(); ++h)
    shares.push_back(sums[0] > 0 ? std::clamp((2 * harmonics[h] == count ? 1 : 2) * sums[1 + h] / sums[0] /
                                                  static_cast<double>(count),
                                              0.0, 1.0)
                                 : 0);
  return shares;
}

}  // namespace metavox::projection
