#include "host/learning/subgraphs.hpp"

#include <set>

#include "host/random.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::learning {
namespace {

using testing::DoubleNear;
using testing::Pointwise;
using Measure = SubgraphMeasure;
using Score = SubgraphScore;

constexpr double single = 1e-7;  // The chances are given in single precision.

TEST(Subgraphs, ScoresMatchAListingOfAll64Outcomes) {
  const std::vector<float> chances{0.9, 0.8, 0.6, 0.3, 0.1, 0.2};
  EXPECT_THAT(count_distribution(std::span(chances).first(3)),
              Pointwise(DoubleNear(single), {0.008, 0.116, 0.444, 0.432}));
  EXPECT_THAT(count_distribution(std::span(chances).last(3)),
              Pointwise(DoubleNear(single), {0.504, 0.398, 0.092, 0.006}));
  const auto value = [&](Measure measure, double phi = 0) {
    return SubgraphScorer(3, 3, Score::gap, measure, phi).value(chances);
  };
  EXPECT_NEAR(value(Measure::expectation), 0.29144 / 9 + 0.397144 * 4 / 9 + 0.217776, single);
  EXPECT_NEAR(value(Measure::median), 4.0 / 9, 1e-12);
  EXPECT_NEAR(value(Measure::mode), 4.0 / 9, 1e-12);
  EXPECT_NEAR(value(Measure::phi, 0.4), 0.61492, single);
  EXPECT_NEAR(value(Measure::phi, 1.0 / 9), 1 - 0.09364, single);
}

TEST(Subgraphs, CertainGraphsGiveTheOrdinaryScores) {
  const std::vector<float> chances{1, 1, 1, 0, 1, 0, 0};  // 3 of 4, and 1 of 3.
  const double u = 3.5 / 5;
  const double v = 1.5 / 4;
  const std::array expected{std::pow(3.0 / 4 - 1.0 / 3, 2), 0.75, std::log(u / v),
                            8 * (u * std::log(u / v) + (1 - u) * std::log((1 - u) / (1 - v)))};
  for (int score = 0; score < 4; ++score) {
    for (const Measure measure : {Measure::expectation, Measure::median, Measure::mode})
      EXPECT_NEAR(SubgraphScorer(4, 3, static_cast<Score>(score), measure, 0).value(chances), expected[score], 1e-12);
  }
  EXPECT_NEAR(SubgraphScorer(4, 3, Score::confidence, Measure::median, 0, true).value(chances), 0.25, 1e-12);
}

/// 14 subjects on 6 regions.
struct SubgraphSearches : testing::TestWithParam<int> {
  SubgraphSearches() {
    Random random(GetParam(), Stream::noise);
    for (std::size_t i = 0; i < 14; ++i) {
      split.labels.push_back(i < 6 ? 1 : 0);
      for (std::size_t edge = 0; edge < 15; ++edge) {
        const double chance = std::pow(random.uniform(), edge % 4 == 0 && i < 6 ? 0.2 : 1.2);
        view.row(i)[edge] = static_cast<float>(GetParam() == 0 ? std::round(chance) : chance);
      }
    }
  }

  static bool is_connected(const Rows& edges) {
    const auto ends = edge_ends(6);
    std::set<std::uint32_t> reached{ends[edges[0]][0]};
    for (std::size_t i = 0; i < edges.size() * edges.size(); ++i) {
      const auto [a, b] = ends[edges[i % edges.size()]];
      if (reached.contains(a) || reached.contains(b)) reached.insert({a, b});
    }
    return std::ranges::all_of(edges, [&](std::uint32_t edge) { return reached.contains(ends[edge][0]); });
  }

  /// The values of all connected and frequent sets of up to four edges, falling.
  [[nodiscard]] std::vector<double> listed(const SubgraphOptions& options) const {
    SubgraphScorer scorer(6, 8, options.score, options.measure, options.phi);
    std::vector<double> values;
    for (unsigned set = 1; set < 1U << 15; ++set) {
      if (std::popcount(set) > 4) continue;
      Rows edges = count_to(15);
      std::erase_if(edges, [&](std::uint32_t edge) { return (set >> edge & 1) == 0; });
      const View products = pattern_products(view, {&edges, 1});
      const std::span<const float> chances = products.data.values();
      if (is_connected(edges) && std::accumulate(chances.begin(), chances.end(), 0.0) >= 14 * options.support)
        values.push_back(scorer.value(chances));
    }
    std::ranges::sort(values, std::greater());
    return values;
  }

  View view{"graphs", View::Kind::edges, Tensor::zeros({14, 15})};
  Split split{count_to(14)};
};

TEST_P(SubgraphSearches, PrunedAndExhaustiveAgreeWithAListing) {
  std::size_t spared = 0;
  for (int variant = 0; variant < 16; ++variant) {
    SubgraphOptions options{static_cast<Score>(variant / 4), static_cast<Measure>(variant % 4),
                            std::array{0.2, 0.7, 0.8, 2.0}[variant / 4], 0.04, 8};
    const SubgraphSearch pruned = find_subgraphs(view, split, options);
    options.prunes = false;
    const SubgraphSearch all = find_subgraphs(view, split, options);
    const std::vector<double> values = listed(options);
    const bool is_twice = options.score == Score::confidence;
    EXPECT_EQ(all.scored, values.size() * (is_twice ? 2 : 1));
    ASSERT_EQ(pruned.best.size(), 8);
    for (std::size_t i = 0; i < 8; ++i) {
      EXPECT_EQ(pruned.best[i].edges, all.best[i].edges) << variant;
      if (is_twice && i > 0) continue;
      EXPECT_NEAR(pruned.best[i].value, values[i], 1e-5) << variant;
    }
    spared += all.scored - pruned.scored;
  }
  EXPECT_GT(spared, 1000);
}

TEST_P(SubgraphSearches, OneThatIsTooLargeIsRefused) {
  EXPECT_THAT([&] { find_subgraphs(view, split, {.support = 0.01, .max_scored = 20}); },
              test::refuses("raise --support"));
}

INSTANTIATE_TEST_SUITE_P(, SubgraphSearches, testing::Range(0, 4));

}  // namespace
}  // namespace metavox::learning
