#include <complex>
#include <numbers>

#include "host/projection/classify.hpp"
#include "host/projection/overlays.hpp"
#include "host/projection/two_way.hpp"
#include "host/random.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

using namespace projection;
using Complex = std::complex<double>;
using projection::Method;

constexpr double pi = std::numbers::pi;

Matrix noise(std::size_t rows, std::size_t columns, std::uint64_t seed = 1) {
  Matrix matrix{columns, std::vector<double>(rows * columns)};
  std::ranges::generate(matrix.values, [random = Random(seed, Stream::noise)]() mutable { return random.normal(); });
  return matrix;
}

PlaneFit fitted(const Matrix& table, const PlaneOptions& options, const Resources& resources = {}) {
  return fit_plane(table, count_to(table.rows()), {}, options, resources);
}

Complex harmonic_of(const std::vector<double>& row, std::size_t k = 1) {
  const auto [x, y] = fitted({row.size(), row}, {.harmonic = k}).points[0];
  return {x, y};
}

double gap(const Point& a, const Point& b) { return std::hypot(a[0] - b[0], a[1] - b[1]); }

double stress_of(const Matrix& table, std::span<const Point> points) {
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < table.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      double square = 0;
      for (std::size_t k = 0; k < table.columns; ++k) square += std::pow(table[i][k] - table[j][k], 2);
      sum += std::pow(std::sqrt(square) - gap(points[i], points[j]), 2) / std::sqrt(square);
      total += std::sqrt(square);
    }
  }
  return sum / total;
}

TEST(Harmonics, HaveTheirExactValues) {
  EXPECT_EQ(harmonic_of({1, 2, 3, 4}), Complex(-2, 2));
  EXPECT_LT(std::abs(harmonic_of({0, 1, 2, 3, 4, 5, 6}) - Complex(-3.5, 7.267824888)), 1e-9);
  EXPECT_LT(std::abs(harmonic_of({5.1, 3.5, 1.4, 0.2}) - Complex(3.7, -3.3)), 1e-12);
  EXPECT_THAT([] { harmonic_of({1, 2, 3, 4, 5}, 3); }, refuses("at most 2"));
}

TEST(Harmonics, KeepTheirIdentities) {
  for (std::size_t n = 3; n < 14; ++n) {
    const std::vector<double> x = noise(1, n, n).values;
    const std::vector<double> y = noise(1, n, 100 + n).values;
    const auto made = [&](auto value) {
      std::vector<double> row;
      row.reserve(n);
      for (std::size_t i = 0; i < n; ++i) row.push_back(value(i));
      return row;
    };
    for (std::size_t k = 1; 2 * k <= n; ++k) {
      const Complex own = harmonic_of(x, k);
      const auto turn = [&](double steps) { return std::polar(1.0, -2 * pi * k * steps / n); };
      const auto expect = [&](auto value, Complex expected) {
        EXPECT_LT(std::abs(harmonic_of(made(value), k) - expected), 1e-12) << n << " " << k;
      };
      expect([](std::size_t) { return 7; }, 0);
      expect([&](std::size_t i) { return x[i] + 7; }, own);
      expect([&](std::size_t i) { return -3 * x[i]; }, -3.0 * own);
      expect([&](std::size_t i) { return x[i] + y[i]; }, own + harmonic_of(y, k));
      expect([&](std::size_t i) { return x[n - 1 - i]; }, turn(-1) * std::conj(own));
      expect([&](std::size_t i) { return x[(i + n - 2) % n]; }, turn(2) * own);
      if (2 * k < n)
        expect([&](std::size_t i) { return 3 * std::cos(2 * pi * k * i / n - 0.4); }, std::polar(1.5 * n, -0.4));
    }
    // Parseval's theorem.
    const Matrix table = noise(9, n);
    const Rows all = count_to(n / 2 + 1);
    const std::vector<double> shares = harmonic_shares(fitted(table, {}).plane, table, count_to(9),
                                                       std::vector<std::size_t>(all.begin() + 1, all.end()), 2);
    EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0), 1, 1e-12);
  }
}

TEST(RadialViews, AreTheFirstHarmonicMirroredAndThenDivided) {
  Matrix table = noise(20, 5);
  for (double& value : table.values) value = std::abs(value);
  std::ranges::fill(table.values.begin(), table.values.begin() + 10, 0);
  table[1][2] = 0.3;
  const PlaneFit fourier = fitted(table, {Method::fourier, Scale::range});
  const PlaneFit star = fitted(table, {Method::star, Scale::range});
  const PlaneFit radviz = fitted(table, {Method::radviz, Scale::range});
  EXPECT_EQ(radviz.points[0], Point());
  EXPECT_LT(gap(radviz.points[1], {std::cos(4 * pi / 5), std::sin(4 * pi / 5)}), 1e-12);
  const Matrix features = star.plane.features_of(table, count_to(20));
  for (std::size_t i = 1; i < 20; ++i) {
    const auto [x, y] = fourier.points[i];
    const double sum = std::accumulate(features[i].begin(), features[i].end(), 0.0);
    EXPECT_LT(gap(star.points[i], {x, -y}), 1e-12);
    EXPECT_LT(gap(radviz.points[i], {x / sum, -y / sum}), 1e-12);
    for (int side = 0; side < 5; ++side)
      EXPECT_LE(radviz.points[i][0] * std::cos(pi * (2 * side + 1) / 5) +
                    radviz.points[i][1] * std::sin(pi * (2 * side + 1) / 5),
                std::cos(pi / 5) + 1e-12);
  }
}

TEST(Sammon, EndsAtAMinimumOfTheStressThatItReports) {
  for (const std::size_t columns : {4, 150}) {
    const Matrix table = noise(40, columns);
    PlaneFit fit = fitted(table, {.method = Method::sammon, .sammon = {.tolerance = 0}});
    const double stress = stress_of(table, fit.points);
    EXPECT_NEAR(fit.sammon.stresses.back(), stress, 1e-5 * stress);
    EXPECT_TRUE(std::ranges::is_sorted(fit.sammon.stresses, std::greater()));
    for (std::size_t i = 0; i < 160; ++i) {
      std::vector<Point> moved = fit.points;
      moved[i / 4][i % 2] += i % 4 < 2 ? 0.02 : -0.02;
      EXPECT_GT(stress_of(table, moved), stress);
    }
  }
}

TEST(Sammon, FindsAPlaneAndPlacesNewRowsInIt) {
  Matrix table{4};
  const Matrix flat = noise(50, 2);
  for (std::size_t i = 0; i < 50; ++i)
    table.values.insert(table.values.end(), {1e6 + 0.6 * flat[i][0], 0.8 * flat[i][0], flat[i][1], 3});
  const PlaneFit fit = fit_plane(table, count_to(40), {}, {Method::sammon}, {});
  const std::vector<Point> points = fit.plane.place(table, count_to(50), {});
  EXPECT_LT(stress_of(table, points), 1e-9);
  EXPECT_LT(gap(points[7], fit.points[7]), 1e-6);
}

TEST(Sammon, IsTheSameOnAnyThreadsAndNearlySoOnAGpu) {
  const Matrix table = noise(150, 3);
  const PlaneOptions options{.method = Method::sammon, .sammon = {.iterations = 8}};
  const PlaneFit fit = fitted(table, options);
  EXPECT_EQ(fitted(table, options, {.threads = 3}).points, fit.points);
  const EmulatorScope scope({});
  const PlaneFit on_gpu = fitted(table, options, {.device = {DeviceRequest::Kind::cuda}, .cuda = emulated_module});
  EXPECT_NE(on_gpu.sammon.device.name, "cpu");
  EXPECT_NEAR(on_gpu.sammon.stresses.back(), fit.sammon.stresses.back(), 1e-4 * fit.sammon.stresses.back());
}

TEST(Dendrograms, MergeAtTheHeightsWorkedByHand) {
  const std::array places{7.0, 0.0, 3.0, 1.0};
  const auto heights = [&](Linkage linkage) {
    const Dendrogram tree = agglomerate(
        std::vector(4, 1.0), [&](std::size_t a, std::size_t b) { return std::abs(places[a] - places[b]); }, linkage);
    EXPECT_THAT(tree.leaves(), ElementsAre(0, 1, 3, 2));
    return std::array{tree.merges[0].height, tree.merges[1].height, tree.merges[2].height};
  };
  const auto are = [](std::array<double, 3> expected) {
    return testing::Pointwise(testing::DoubleNear(1e-12), expected);
  };
  EXPECT_THAT(heights(Linkage::average), are({1, 2.5, 17.0 / 3}));
  EXPECT_THAT(heights(Linkage::single), are({1, 2, 4}));
  EXPECT_THAT(heights(Linkage::complete), are({1, 3, 7}));
  EXPECT_THAT(heights(Linkage::ward), are({1, 2.5 * std::sqrt(4.0 / 3), 17.0 / 3 * std::sqrt(1.5)}));
  EXPECT_THAT(agglomerate(
                  std::vector(5, 1.0), [](std::size_t, std::size_t) { return 1; }, Linkage::average)
                  .leaves(),
              ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(cluster_rows({3, {1, 2, 3, 5, 5, 5, 2, 4, 6}}, Linkage::average, 1).merges[1].height, 1);
}

std::vector<Point> blobs(std::size_t count, std::size_t groups) {
  const Matrix draws = noise(count, 2);
  std::vector<Point> points;
  points.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    points.push_back({1e-3 * (draws[i][0] + 8.0 * (i % groups)), 1e-3 * (draws[i][0] + draws[i][1])});
  return points;
}

TEST(Overlays, FindThreeGaussiansAndTheContoursOfOne) {
  const PlaneMixture mixture = fit_plane_mixture(blobs(600, 3), 8, 1, 2);
  ASSERT_EQ(mixture.components.size(), 3);
  EXPECT_NEAR(mixture.components[0].covariance.yy, 2e-6, 0.6e-6);
  const std::vector<Point> points = blobs(20'000, 1);
  const Covariance spread = Covariance::of(points, mean_of(points), 0);
  const double likelihood =
      -20'000 * (std::log(2 * pi) + 1 + std::log(spread.xx * spread.yy - spread.xy * spread.xy) / 2);
  EXPECT_NEAR(fit_plane_mixture(points, 1, 1, 1).bics[0], -2 * likelihood + 5 * std::log(20'000), 0.1);

  const DensityContours contours = density_contours(points);
  EXPECT_NEAR(contours.mass, 1, 0.01);
  ASSERT_GT(contours.segments.size(), 300);
  for (const DensityContours::Segment& own : contours.segments) {
    const double radius = std::sqrt(-2 * std::log(1 - own.percent / 100) * (1 + std::pow(20'000, -1.0 / 3)));
    EXPECT_NEAR(gap(spread.whiten(own.from), {}), radius, 0.1 * radius);
  }
  EXPECT_TRUE(density_contours(std::vector<Point>{{0, 0}, {1, 1}, {2, 2}}).segments.empty());
}

TEST(Dividers, CutObliquelyAndKappaAllowsForChance) {
  std::vector<Point> points;
  std::vector<int> labels;
  for (int i = 0; i < 121; ++i) {
    points.push_back({i % 11 * 1.0, std::floor(i / 11.0)});
    labels.push_back(std::abs(points.back()[0] - points.back()[1]) < 3 ? 1 : 0);
  }
  EXPECT_EQ(divide(points, labels, 2, points, Divider::tree).classes, labels);
  EXPECT_THAT(divide(std::vector<Point>{{0, 0}, {0, 2}, {4, 0}, {4, 2}}, std::vector{0, 0, 2, 2}, 3,
                     std::vector<Point>{{1.9, 9}, {2.1, -9}}, Divider::lda)
                  .classes,
              ElementsAre(0, 2));
  EXPECT_DOUBLE_EQ(kappa(std::vector{0, 0, 1, 1}, std::vector{0, 1, 1, 1}, 2), 0.5);
}

TEST(Dividers, StayAtChanceOnRandomLabels) {
  const Matrix table = noise(120, 1500);
  learning::Design design;
  for (int i = 0; i < 120; ++i) design.labels.push_back(i % 2);
  const PlaneOptions options{.scale = Scale::columns, .order = Order::classes, .features = 50};
  const auto right = [&](const std::vector<int>& classes) {
    return std::inner_product(classes.begin(), classes.end(), design.labels.begin(), 0, std::plus(), std::equal_to());
  };
  EXPECT_NEAR(
      right(learning::cross_validate(plane_learner(table, options, Divider::lda), design, {}).predictions.classes), 60,
      17);  // Three deviations.
  const PlaneFit leaky = fit_plane(table, count_to(120), design.labels, options, {});
  EXPECT_GT(right(divide(leaky.points, design.labels, 2, leaky.points, Divider::lda).classes), 105);
}

TEST(TwoWayClustering, RecoversAPlantedSplitAndIsUnstableOnNoise) {
  Matrix table = noise(40, 2000);
  EXPECT_LT(two_way_clustering(table, 6, 1, {.threads = 2}).stability, 0.3);
  for (std::size_t i = 0; i < 20 * 100; ++i) table[20 + i / 100][i % 100] += i % 2 == 0 ? 2 : -2;
  const TwoWay found = two_way_clustering(table, 6, 1, {.threads = 2});
  const TwoWay::Round& last = found.rounds.back();
  for (int i = 0; i < 40; ++i) EXPECT_EQ(last.split[i], i / 20);
  EXPECT_GE(std::ranges::count_if(last.columns, [](std::uint32_t k) { return k < 100; }), 95);
  EXPECT_LT(last.columns.size(), 1400);
  EXPECT_GT(found.stability, 0.95);
}

}  // namespace
}  // namespace metavox::test
