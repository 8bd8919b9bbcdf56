#include "host/meta/main_effect.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "host/inference/normal.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

FociSet scattered(int experiments, int foci, double extent, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> coordinate(0, extent);
  FociSet set(experiments, {"", 20, {}});
  for (FociGroup& group : set) {
    for (int i = 0; i < foci; ++i) group.foci.push_back({coordinate(random), coordinate(random), coordinate(random)});
  }
  return set;
}

TEST(Ale, KernelWidthsAreThePublishedOnes) {
  EXPECT_NEAR(ale_sigma(1) * fwhm_per_sigma, 19.0726, 1e-4);
  EXPECT_NEAR(ale_sigma(20) * fwhm_per_sigma, 9.24, 5e-3);
}

TEST(Ale, ExperimentsCombineAsAUnionAndTheirFociAsAMaximum) {
  const double peak = 8 / std::pow(2 * std::numbers::pi * ale_sigma(20) * ale_sigma(20), 1.5);
  const Mask mask = box_mask({10, 10, 10}, 2);
  const FociGroup one{"", 20, {{0, 0, 0}, {2, 0, 0}}};
  EXPECT_NEAR(main_effect({one}, mask, {.inference{.permutations = 0}}, {}).model.statistic(0), peak, 1e-8);
  EXPECT_NEAR(main_effect({one, one}, mask, {.inference{.permutations = 0}}, {}).model.statistic(0),
              1 - (1 - peak) * (1 - peak), 1e-8);
}

TEST(Ale, ALoneFocusIsNeverSignificantWhereverItLiesInItsVoxel) {
  const Mask mask = box_mask({30, 30, 30}, 2);
  for (const double offset : {0.0, 0.13, 0.37, 0.88, 1.0}) {
    const FociSet lone{{"", 20, {{30 + offset, 30 - offset, 30 + offset}}}};
    EXPECT_EQ(main_effect(lone, mask, {.inference{.permutations = 100, .correction = Correction::voxel}}, {})
                  .inference.survivors->min_p,
              1)
        << offset;
    EXPECT_GT(main_effect(lone, mask, {.inference{.permutations = 100, .correction = Correction::cluster_mass}}, {})
                  .inference.survivors->min_p,
              0.5)
        << offset;
  }
}

TEST(Ale, UncorrectedPOfOneExperimentIsTheShareOfVoxelsAsHigh) {
  const MainEffect result =
      main_effect(scattered(1, 30, 60, 1), box_mask({30, 30, 30}, 2), {.inference{.permutations = 0}}, {});
  const std::vector<float>& hazards = result.model.values;
  for (const double p : {0.2, 0.05, 0.01}) {
    const double value = result.model.voxel_null.value_at(p);
    EXPECT_NEAR(std::ranges::count_if(hazards, [&](float hazard) { return hazard >= value; }) / 27000.0, p, 0.01 * p);
  }
}

TEST(Ale, ZStaysFiniteAndOrderedAtThePeakOfTenThousandExperiments) {
  // The ALE value itself is 1 here, to the last bit.
  FociSet set = scattered(10000, 1, 76, 2);
  for (FociGroup& group : set) group.foci.push_back({40, 40, 40});
  const MainEffect result =
      main_effect(set, box_mask({20, 20, 20}, 4), {.inference{.permutations = 0}}, {.threads = 2});
  const auto z_at = [&](int x) { return z_of_log_p(result.model.log_p(x + 20 * (10 + 20 * 10))); };
  EXPECT_TRUE(std::isfinite(z_at(10)));
  EXPECT_GT(z_at(10), z_at(11));
  EXPECT_GT(z_at(11), z_at(12));
  EXPECT_GT(z_at(12), 40);
}

TEST(Ale, FindsAPlantedSiteUnderEveryCorrection) {
  FociSet set = scattered(15, 3, 78, 3);
  for (FociGroup& group : set) group.foci.push_back({20, 40, 60});
  for (const Correction correction : {Correction::cluster_size, Correction::cluster_mass, Correction::voxel}) {
    const MainEffect result =
        main_effect(set, box_mask({40, 40, 40}, 2), {.inference{.permutations = 199, .correction = correction}}, {});
    ASSERT_EQ(result.inference.survivors->clusters.size(), 1);
    EXPECT_EQ(result.inference.survivors->clusters[0].peaks[0].mm, (Vec3{20, 40, 60}));
    EXPECT_LT(squared_distance(result.inference.survivors->clusters[0].centre, {20, 40, 60}), 0.25);
    EXPECT_EQ(result.inference.survivors->clusters[0].p, result.inference.survivors->min_p);
    EXPECT_LT(result.inference.survivors->min_p, 0.02);
  }
}

TEST(Ale, RefusesWhatCannotBeComputed) {
  const FociSet set = scattered(2, 2, 20, 4);
  EXPECT_THAT([&] { main_effect(set, box_mask({3, 3, 3}, 10), {}, {}); }, refuses("would reach 1"));
  EXPECT_THAT([&] { main_effect(set, box_mask({9, 9, 9}, 2), {{.fwhm = 1}}, {}); }, refuses("would reach 1"));
  EXPECT_THAT([&] { main_effect(set, box_mask({99, 99, 99}, 2), {}, {.memory_bytes = 5e6}); }, refuses("GB of memory"));
  EXPECT_THAT([] { main_effect({{"", 20, {{-90, 0, 0}}}}, box_mask({9, 9, 9}, 2), {}, {}); },
              refuses("no focus lies in or near the mask"));
}

}  // namespace
}  // namespace metavox::test
