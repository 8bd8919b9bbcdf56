#include <cmath>

#include "host/inference/max_null.hpp"
#include "host/inference/normal.hpp"
#include "host/inference/sum_null.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

TEST(ZOfLogP, MatchesScipyFarIntoTheTail) {
  EXPECT_EQ(z_of_log_p(0), 0);
  EXPECT_NEAR(z_of_log_p(std::log(0.001)), 3.090232306167813, 1e-12);
  // scipy.stats.norm.logsf at 30, 40 and 300.
  EXPECT_NEAR(z_of_log_p(-454.32124395634327), 30, 1e-9);
  EXPECT_NEAR(z_of_log_p(-804.6084420137539), 40, 1e-9);
  EXPECT_NEAR(z_of_log_p(-45006.622732118674), 300, 1e-9);
}

TEST(MaxNull, CountsTiesAndTheObservationItself) {
  struct Summary {
    int value;
  };
  const MaxNull<int> null(std::vector<Summary>{{5}, {1}, {3}, {3}, {2}, {9}, {4}, {1}, {7}}, &Summary::value);
  EXPECT_EQ(null.p(10), 0.1);
  EXPECT_EQ(null.p(9), 0.2);
  EXPECT_EQ(null.p(3), 0.7);
  EXPECT_EQ(null.p(1), 1);
  EXPECT_EQ(null.critical(0.1), std::nullopt);
  for (const double alpha : {0.11, 0.2, 0.35, 0.65, 1.0}) {
    for (int value = 0; value < 11; ++value) EXPECT_EQ(null.p(value) < alpha, value > *null.critical(alpha));
  }
}

TEST(SumNull, OfTwoDiceIsExactBetweenItsValues) {
  const std::vector<double> die(6, 1.0 / 6);
  const SumNull null({die, die}, 0.5, 5, false, 1);
  EXPECT_EQ(null.log_p(0), 0);
  EXPECT_NEAR(std::exp(null.log_p(3.75)), 6.0 / 36, 1e-14);
  EXPECT_NEAR(null.value_at(3.0 / 36), 4.25, 1e-13);
  EXPECT_TRUE(std::isfinite(null.log_p(5.01)));
}

TEST(SumNull, FollowsTheBinomialOfTenThousandTermsToItsEnd) {
  constexpr int terms = 10000;
  constexpr double chance = 0.1;
  const std::vector<std::vector<double>> histograms(terms, {1 - chance, chance});
  const SumNull null(histograms, 1, terms, false, 1);
  for (const int count : {1000, 1100, 1300, 1650, 2000, 5000, 9000}) {
    double ratio = 1;
    double sum = 0;
    for (int k = count; k <= terms; ++k) {
      sum += ratio;
      ratio *= (terms - k) * chance / ((k + 1) * (1 - chance));
    }
    const double exact = std::log(sum) + std::lgamma(terms + 1) - std::lgamma(count + 1) -
                         std::lgamma(terms - count + 1) + count * std::log(chance) +
                         (terms - count) * std::log1p(-chance);
    // Past p = 1e-100 only the exponent is followed.
    EXPECT_NEAR(null.log_p(count - 0.5) / exact, 1, exact > -230 ? 1e-9 : 2e-3) << count;
  }
  for (int count = 1000; count < terms; ++count) ASSERT_LT(null.log_p(count + 1), null.log_p(count)) << count;
  EXPECT_EQ(SumNull(histograms, 1, terms, false, 3).value_at(0.001), null.value_at(0.001));
}

TEST(SumNull, KeepsItsQuantilesWhenItsBinsAreWidened) {
  // 2,000 uniform terms: the sum is normal to well within the tolerance.
  const std::vector<std::vector<double>> histograms(2000, std::vector<double>(501, 1.0 / 501));
  const double deviation = std::sqrt(2000 * (501.0 * 501 - 1) / 12);
  EXPECT_NEAR((SumNull(histograms, 1, 0, false, 2).value_at(0.001) - 2000 * 250) / deviation, 3.0902, 2e-3);
}

}  // namespace
}  // namespace metavox::test
