// Small cases against exhaustive enumeration.

#include <numeric>

#include "host/inference/fdr.hpp"
#include "host/meta/group_contrast.hpp"
#include "host/meta/scale.hpp"
#include "host/meta/term_maps.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

constexpr std::size_t draws = 20000;

void expect_share(double found, double exact) {
  EXPECT_NEAR(found, exact, 4 * std::sqrt(exact * (1 - exact) / draws) + 1.0 / draws);
}

FociSet along_x(const std::vector<std::vector<double>>& places) {
  FociSet set;
  for (const std::vector<double>& own : places) {
    FociGroup& experiment = set.emplace_back(FociGroup{"", 10 + 7 * static_cast<int>(set.size()), {}});
    for (const double x : own) experiment.foci.push_back({x, 0, 0});
  }
  return set;
}

/// Calls visit(experiments) with every way to put their foci at these places.
void for_each_placing(FociSet experiments, const std::vector<double>& places,
                      const std::function<void(const FociSet&)>& visit) {
  const auto ways = static_cast<std::size_t>(std::pow(places.size(), count_foci(experiments)));
  for (std::size_t way = 0; way < ways; ++way) {
    std::size_t rest = way;
    for (FociGroup& experiment : experiments) {
      for (Vec3& focus : experiment.foci) focus[0] = places[std::exchange(rest, rest / places.size()) % places.size()];
    }
    visit(experiments);
  }
}

const Mask line = box_mask({7, 1, 1}, 4);

class Spheres : public testing::TestWithParam<KernelChoice> {};

TEST_P(Spheres, UncorrectedPIsThatOfEveryChoiceOfAVoxelForEachExperiment) {
  const FociSet set = along_x({{0, 4}, {8}, {4, 24}, {12}});
  const MainEffectModel model(set, line, {GetParam()}, 1);
  std::vector<double> sums{0};
  for (std::size_t i = 0; i < set.size(); ++i) {
    KernelChoice plain = GetParam();
    plain.weighted = false;
    const double weight = GetParam().weighted ? model.kernels.sphere_weights[i] : 1;
    std::vector<double> next;
    for (const float value : FociField({set[i]}, line, plain, 1).values) {
      for (const double sum : sums) next.push_back(sum + weight * value);
    }
    sums = next;
  }
  for (std::size_t voxel = 0; voxel < line.size(); ++voxel) {
    const double exact = std::ranges::count_if(sums, [&](double sum) { return sum >= model.values[voxel]; }) / 2401.0;
    EXPECT_NEAR(std::exp(model.log_p(voxel)), exact, 1e-12) << voxel;
  }
}

TEST_P(Spheres, TheNullsAreThoseOfEveryRelocation) {
  const FociSet set = along_x({{0, 4}, {8}, {4}});
  const MainEffectOptions options{GetParam(), {.permutations = draws, .cluster_forming_p = 0.45}};
  const MainEffect effect = main_effect(set, line, options, {});
  std::map<float, double> maxima;
  std::map<std::uint32_t, double> sizes;
  for_each_placing(set, {0, 4, 8, 12, 16, 20, 24}, [&](const FociSet& moved) {
    std::uint32_t run = 0;
    std::uint32_t longest = 0;
    const std::vector<float> values = FociField(moved, line, GetParam(), 1).values;
    for (const float value : values)
      longest = std::max(longest, run = value > effect.model.rule.threshold ? run + 1 : 0);
    maxima[std::ranges::max(values)] += 1 / 2401.0;
    sizes[longest] += 1 / 2401.0;
  });
  EXPECT_GT(sizes.size(), 2);
  const std::vector<NullSummary>& null = effect.inference.sides[0].null;
  for (const auto& [value, share] : maxima)
    expect_share(1.0 * std::ranges::count(null, value, &NullSummary::max_value) / draws, share);
  for (const auto& [size, share] : sizes)
    expect_share(1.0 * std::ranges::count(null, size, &NullSummary::max_size) / draws, share);
}

INSTANTIATE_TEST_SUITE_P(, Spheres,
                         testing::Values(KernelChoice{Method::mkda, {}, 5}, KernelChoice{Method::kda, {}, 5},
                                         KernelChoice{Method::mkda, {}, 5, true}));

TEST(Enumeration, AContrastsPIsThatOfEverySplit) {
  const FociSet all = along_x({{0}, {3}, {6}, {9}, {13}, {17}, {20}, {24}});
  const auto split = [&](unsigned chosen) {
    std::array<FociSet, 2> groups;
    for (std::size_t i = 0; i < all.size(); ++i) groups[chosen >> i & 1].push_back(all[i]);
    return groups;
  };
  for (const KernelChoice& kernel : {KernelChoice{.fwhm = 15}, KernelChoice{Method::mkda, {}, 7}}) {
    const auto contrast = [&](unsigned chosen, std::size_t permutations) {
      const auto [a, b] = split(chosen);
      return group_contrast(a, b, line, {kernel, {{.permutations = permutations, .cluster_forming_p = 0.1}}}, {});
    };
    const auto statistic = [&](const GroupContrast& own, std::size_t voxel) {
      return kernel.fwhm ? own.difference(voxel) : own.table(voxel).z();
    };
    const GroupContrast observed = contrast(0b10110000, draws);
    for (std::size_t voxel = 0; voxel < line.size(); ++voxel) {
      std::array<double, 2> tails{};
      for (unsigned chosen = 0; chosen < 256; ++chosen) {
        if (std::popcount(chosen) != 3) continue;
        const double gain = statistic(contrast(chosen, 0), voxel) - statistic(observed, voxel);
        tails = {tails[0] + (gain >= 0 ? 1 / 56.0 : 0), tails[1] + (gain <= 0 ? 1 / 56.0 : 0)};
      }
      expect_share(std::abs(observed.test.signed_p(voxel)), std::ranges::min(tails));
      EXPECT_EQ(observed.test.signed_p(voxel) > 0, tails[0] < tails[1]) << voxel;
    }
  }
}

TEST(Enumeration, ScalesPIsThatOfEveryDrawFromTheBackground) {
  const FociSet set = along_x({{4, 20}, {4}, {8}});
  const std::vector<double> places{4, 20, 20, 8, -8};
  const ScaleResult found =
      scale(set, along_x({places}), line, {.inference{.permutations = draws, .cluster_forming_p = 0.1}}, {});
  std::vector<double> exact(line.size());
  for_each_placing(set, places, [&](const FociSet& moved) {
    for (std::size_t voxel = 0; const float value : FociField(moved, line, {}, 1).values) {
      exact[voxel] += value >= found.field.values[voxel] ? 1 / 625.0 : 0;
      ++voxel;
    }
  });
  for (std::size_t voxel = 0; voxel < line.size(); ++voxel) expect_share(found.test.p(voxel), exact[voxel]);
}

TEST(Enumeration, TheBalancedDifferenceIsTheMeanOverAllSubsamples) {
  const FociSet a = along_x({{0}, {2}, {5}, {9}, {3}});
  const FociSet b = along_x({{20}, {15}, {24}});
  const Mask fine = box_mask({13, 1, 1}, 2);
  const GroupContrast found =
      group_contrast(a, b, fine, {{}, {{.permutations = 0}}, GroupContrastOptions::Test::balanced, 2}, {});
  const auto mean_of_pairs = [&](const FociSet& group, std::size_t voxel) {
    double sum = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) sum += FociField({group[i], group[j]}, fine, {}, 1).statistic(voxel);
    }
    return 2 * sum / static_cast<double>(group.size() * (group.size() - 1));
  };
  // The geometric mean of 1 - ALE differs from the arithmetic one by half the hazard's variance.
  for (std::size_t voxel = 0; voxel < fine.size(); ++voxel)
    EXPECT_NEAR(found.difference(voxel), mean_of_pairs(a, voxel) - mean_of_pairs(b, voxel),
                std::pow(found.fields[0].kernels.peak_value, 2) / 4);
  EXPECT_EQ(default_balanced_size(21), 19);
  EXPECT_EQ(default_balanced_size(100), 58);
  EXPECT_EQ(default_balanced_size(12), 10);
}

TEST(Enumeration, ATermsPIsThatOfEverySubset) {
  const FociSet all = along_x({{0}, {0, 24}, {4}, {4, 8}, {12}, {16}, {20}, {24}, {20, 12}, {16, 24}});
  const std::vector<Term> terms{{"left", {0, 1, 2, 3}}};
  const Resources resources;
  const TermCounts counts(all, terms, line, 5, resources);
  const auto counts_of = [&](unsigned chosen) {
    FociSet some;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if ((chosen >> i & 1) != 0) some.push_back(all[i]);
    }
    return FociField(some, line, {Method::mkda, {}, 5}, 1).values;
  };
  const std::vector<float> observed = counts_of(0b1111);
  std::vector<float> p(line.size());
  double maxima = 0;
  for (unsigned chosen = 0; chosen < 1024; ++chosen) {
    if (std::popcount(chosen) != 4) continue;
    const std::vector<float> own = counts_of(chosen);
    for (std::size_t voxel = 0; voxel < p.size(); ++voxel) p[voxel] += own[voxel] >= observed[voxel] ? 1 / 210.0F : 0;
    maxima += std::ranges::max(own) >= std::ranges::max(observed) ? 1 / 210.0 : 0;
  }
  std::vector<std::uint8_t> significant;
  const auto keep = [&](const TermMaps& maps) { significant.assign(maps.significant.begin(), maps.significant.end()); };
  const TermSummary by_fdr = TermAnalysis(counts, terms, {}, resources).run(terms, keep)[0];
  EXPECT_THAT(significant, ElementsAre(1, 1, 0, 0, 0, 0, 0));
  EXPECT_NEAR(by_fdr.threshold, p[0], 1e-6);
  EXPECT_NEAR(std::exp(by_fdr.log_p), 7 * p[1] / 2, 1e-6);
  EXPECT_EQ(by_fdr.peak, 0);
  expect_share(
      std::exp(
          TermAnalysis(counts, terms, {TermCorrection::resample, 0.05, draws}, resources).run(terms, keep)[0].log_p),
      maxima);
}

TEST(ExactTest, MatchesScipyFromTheNearToTheFarTail) {
  const ExactTest exact(13459);
  // scipy.stats.hypergeom.logsf(both - 1, 13459, active, chosen)
  for (const auto& [both, active, chosen, log_p] :
       std::vector<std::tuple<int, int, int, double>>{{2, 27, 20, -7.23606296603},
                                                      {1, 3000, 20, -0.00644444525507},
                                                      {700, 3000, 1400, -297.68593324},
                                                      {300, 3000, 1400, -0.220001313698},
                                                      {200, 3000, 1400, -6.91195381824e-16},
                                                      {1400, 1400, 1400, -4488.48137902},
                                                      {13000, 13400, 13050, -9.62365776661},
                                                      {0, 5, 5, 0}})
    EXPECT_NEAR(exact.log_p(both, active, chosen), log_p, 1e-8 * (1 - log_p)) << both;
}

TEST(Fdr, MatchesRsAdjustedValuesWithTiesAndCounts) {
  // p.adjust(c(0.001, 0.008, 0.008, 0.039, 0.041, 0.6, 1, 1), method)
  const std::map<bool, std::vector<double>> expected{{false, {0.008, 0.02133333, 0.0656, 0.0656, 0.8}},
                                                     {true, {0.02174286, 0.05798095, 0.17829143, 0.17829143, 1}}};
  for (const auto& [dependent, adjusted] : expected) {
    std::vector<float> log_p;
    for (const float p : {0.001F, 0.008F, 0.039F, 0.041F, 0.6F}) log_p.push_back(std::log(p));
    adjust_for_fdr(log_p, 8, dependent, std::vector<std::uint32_t>{1, 2, 1, 1, 1});
    for (std::size_t i = 0; i < log_p.size(); ++i) EXPECT_NEAR(std::exp(log_p[i]), adjusted[i], 1e-6);
  }
}

TEST(MonteCarloInterval, IsThatOfRsBinomialTest) {
  using testing::DoubleNear;
  EXPECT_THAT(monte_carlo_interval(16 / 10001.0, 10000, 1),
              ElementsAre(DoubleNear(0.000839774014, 1e-9), DoubleNear(0.002472816982, 1e-9)));
  EXPECT_THAT(monte_carlo_interval(2 / 1001.0, 1000, 2),
              ElementsAre(0, DoubleNear(2 * (1 - std::pow(0.025, 0.001)), 1e-9)));
}

}  // namespace
}  // namespace metavox::test
