#include "kernels/cpu/point_sums.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

using Point = std::array<double, 3>;

class PointSums : public testing::Test {
 protected:
  PointSums() {
    std::mt19937 random(1);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (double& coordinate : points.emplace_back()) coordinate = std::normal_distribution(0.0, 1.5)(random);
      columns.set(i, points[i], std::log(weight(i)));
    }
  }

  static double weight(std::size_t i) { return static_cast<double>(1 + i % 4); }
  static double squared(const Point& a, const Point& b) {
    return std::pow(std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]), 2);
  }

  PointColumns columns{333};
  std::vector<Point> points;
};

TEST_F(PointSums, LeaveOutARangeAndSurviveUnderflow) {
  const std::vector<PointQuery> queries{{{0.5, 1, 2}, 13, 50}, {{300, 0, 0}}};
  double near = 0;
  double far = -1e300;
  for (std::size_t i = 0; i < points.size(); ++i) {
    near += i >= 13 && i < 50 ? 0 : weight(i) * std::exp(-squared(points[i], queries[0].at) / 2);
    far = std::max(far, std::log(weight(i)) - squared(points[i], queries[1].at) / 2);
  }
  for_each_instruction_set([&] {
    const std::vector<double> sums = log_gaussian_sums(columns, queries, 2);
    EXPECT_NEAR(sums[0], std::log(near), 1e-13);
    EXPECT_NEAR(sums[1], far, 1e-6);
  });
}

TEST_F(PointSums, LoseNothingByPassingOverDistantPoints) {
  std::mt19937 random(2);
  for (const std::size_t count : {2, 32, 33, 1000}) {
    PointColumns spread(count);
    std::vector<PointQuery> queries(count);
    std::vector<double> log_weights(count);
    for (std::size_t i = 0; i < count; ++i) {
      // In clumps, so that a query may leave out whole leaves around it.
      for (double& coordinate : queries[i].at) coordinate = std::normal_distribution(0.0, 6.0)(random);
      queries[i].at[0] += static_cast<double>(i - i % 100) / 4;
      queries[i].skip_first = i % 2 == 0 && count > 100 ? i - i % 100 : i;
      queries[i].skip_end = queries[i].skip_first + (i % 2 == 0 && count > 100 ? 100 : 1);
      spread.set(i, queries[i].at, log_weights[i] = i % 97 == 5 ? 60 : 0);
    }
    std::vector<double> expected;
    for (const PointQuery& query : queries) {
      long double sum = 0;
      for (std::size_t i = 0; i < count; ++i) {
        if (i < query.skip_first || i >= query.skip_end)
          sum += std::exp(log_weights[i] - squared(queries[i].at, query.at) / 2.0L);
      }
      expected.push_back(static_cast<double>(std::log(sum)));
    }
    for_each_instruction_set([&] {
      const std::vector<double> sums = log_gaussian_sums(spread, queries, 2);
      for (std::size_t i = 0; i < count; ++i) ASSERT_NEAR(sums[i], expected[i], 1e-12) << i << " of " << count;
    });
  }
}

TEST_F(PointSums, PairMomentsAreThePlainSumsAndSampledOnesComeClose) {
  std::array<double, 4> expected{};  // 1, yz, xx yz, q^3
  for (const Point& a : points) {
    for (const Point& b : points) {
      const double q = squared(a, b);
      const double yz = (a[1] - b[1]) * (a[2] - b[2]);
      for (int i = 0; const double term : {1.0, yz, std::pow(a[0] - b[0], 2) * yz, q * q * q})
        expected.at(i++) += term * std::exp(-q / 2);
    }
  }
  for_each_instruction_set([&] {
    const PairMoments fourth = pair_moments(columns, PairMoments::Kind::fourth, 1e9, 2);
    EXPECT_NEAR(fourth.zeroth, expected[0], 1e-8);
    EXPECT_NEAR(pair_moments(columns, PairMoments::Kind::second, 1e9, 1).second[4], expected[1], 1e-8);
    EXPECT_NEAR(fourth.fourth[4][0], expected[2], 1e-8);
    EXPECT_NEAR(pair_moments(columns, PairMoments::Kind::radial, 1e9, 1).radial[2], expected[3], 1e-6);
  });
  EXPECT_NEAR(pair_moments(columns, PairMoments::Kind::second, 20000, 1).zeroth / expected[0], 1, 0.04);
}

TEST_F(PointSums, MixtureSumsWeighEachPointByItsShare) {
  const std::vector<MixtureComponent> components{{{0, 0, 0}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, -1},
                                                 {{1, 0, 0}, {{{0, 0.5, 0}, {0.5, 0, 0}, {0, 0, 0.5}}}, -2}};
  double log_likelihood = 0;
  double second_xy = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double wide = std::exp(-2 - squared(points[i], {1, 0, 0}) / 8);
    const double both = wide + std::exp(-1 - squared(points[i], {0, 0, 0}) / 2);
    log_likelihood += weight(i) * std::log(both);
    second_xy += weight(i) * wide / both * (points[i][0] - 1) * points[i][1];
  }
  for_each_instruction_set([&] {
    const MixtureSums sums = mixture_sums(columns, components);
    EXPECT_NEAR(sums.log_likelihood, log_likelihood, 1e-9);
    EXPECT_NEAR(sums.components[1].second[1], second_xy, 1e-10);
  });
}

}  // namespace
}  // namespace metavox::test
