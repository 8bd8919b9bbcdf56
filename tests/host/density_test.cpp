#include <numeric>
#include <set>

#include "host/density/contrast.hpp"
#include "host/density/kde.hpp"
#include "host/density/mixture.hpp"
#include "host/inference/blocks.hpp"
#include "host/model/region.hpp"
#include "host/random.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

FociSet around(const Vec3& centre, double spread, int experiments, int foci, unsigned seed) {
  Random random(seed, Stream::simulation);
  FociSet set(experiments);
  for (FociGroup& experiment : set) {
    for (int i = 0; i < foci; ++i) {
      for (int axis = 0; double& coordinate : experiment.foci.emplace_back())
        coordinate = centre.at(axis++) + spread * random.normal();
    }
  }
  return set;
}

const Mask cube = box_mask({21, 21, 21}, 2);
const KdeOptions width_three{.bandwidth = BandwidthRule::parse("3"), .inference{.permutations = 0}};

TEST(Weights, MakeEachExperimentPaperOrFocusCountTheSame) {
  const FociSet set{{"", 0, {{0, 0, 0}, {1, 0, 0}}, "A"}, {"", 0, {{2, 0, 0}}, "B"}, {"", 0, {{3, 0, 0}}, "A"}};
  const auto weights = [&](Weights kind) {
    std::vector<double> by_x(4);
    for (const Sample::Point& point : Sample(set, kind).points) by_x.at(static_cast<int>(point.mm[0])) = point.weight;
    return by_x;
  };
  EXPECT_THAT(weights(Weights::experiment), ElementsAre(0.5, 0.5, 1, 1));
  EXPECT_THAT(weights(Weights::paper), ElementsAre(0.25, 0.25, 1, 0.5));
  EXPECT_THAT(weights(Weights::focus), ElementsAre(1, 1, 1, 1));
}

TEST(Kde, OfOneFocusHasTheContoursAndPeakOfAGaussian) {
  KdeOptions options = width_three;
  options.contours = {50, 100};
  const KdeResult result = kde({{"", 0, {{20, 20, 20.1}}}}, box_mask({81, 81, 81}, 0.5), options, {});
  // Half of a three-dimensional normal lies within 1.5382 standard deviations.
  EXPECT_NEAR(result.contours[2].volume_mm3 / (4.18879 * std::pow(1.5382 * 3, 3)), 1, 2e-3);
  EXPECT_NEAR(result.contours[2].mass, 0.5, 1e-3);
  EXPECT_NEAR(result.contours[3].mass, 1, 2e-4);
  ASSERT_EQ(result.peaks.size(), 1);
  EXPECT_EQ(result.peaks[0].mm, (Vec3{20, 20, 20}));
}

TEST(Kde, IsRightOnAnObliqueShearedGrid) {
  const Mask mask({{15, 15, 15}, {{{{1.6, -1.2, 0.5, 10}, {1.2, 1.6, 0, 0}, {0, 0.3, 3, 0}}}}},
                  [](int, int, auto inside) { std::ranges::fill(inside, 1); });
  const Sample sample(around({16, 20, 22}, 5, 9, 2, 1), Weights::experiment);
  const Matrix3 bandwidth = BandwidthRule::parse("9,5,-2,12,1,4").given;
  std::vector<Vec3> centres;
  mask.for_each([&](std::uint32_t, const Int3& voxel) { centres.push_back(mask.grid().centre(voxel)); });
  const std::vector<double> exact = density_at(sample, bandwidth, centres, 1);
  EXPECT_THAT(density_map(sample, bandwidth, mask, {}).values,
              testing::Pointwise(testing::FloatNear(2e-4 * std::ranges::max(exact)), exact));
}

TEST(Kde, APeakStandsOutFromChanceButNotFromALiteratureThatSharesIt) {
  const FociSet foci = around({20, 20, 20}, 3, 20, 1, 1);
  KdeOptions options = width_three;
  options.inference.permutations = 199;
  EXPECT_EQ(kde(foci, cube, options, {}).inference.survivors->min_p, 0.005);
  const FociSet alike = around({20, 20, 20}, 3, 200, 1, 2);
  options.background = &alike;
  EXPECT_GT(kde(foci, cube, options, {}).inference.survivors->min_p, 0.05);
  options.background = &foci;
  EXPECT_THAT([&] { kde(foci, cube, options, {}); }, refuses("needs more than the 20"));
}

TEST(Kde, RelocatesOnlyWhereItIsToldTo) {
  const Mask one_voxel = cube.where([](const Vec3& mm) { return mm == Vec3{30, 8, 12}; }, 1);
  KdeOptions options = width_three;
  options.inference.permutations = 5;
  options.relocation = &one_voxel;
  EXPECT_NEAR(kde({{"", 0, {{4, 4, 4}, {30, 30, 30}}}}, cube, options, {}).inference.sides[0].null[4].max_value,
              std::pow(18 * std::numbers::pi, -1.5), 1e-8);
}

TEST(Bandwidth, NamesWhyItCannotBeHad) {
  const auto select = [](const char* rule, const std::vector<Vec3>& foci) {
    return [=] { return BandwidthRule::parse(rule).select(Sample({{"", 0, foci}}, Weights::focus), 1); };
  };
  for (const char* rule : {"plugin", "scv", "normal", "loo"}) {
    EXPECT_THAT(select(rule, {{1, 2, 3}, {4, 5, 7}, {9, 0, 0}}), refuses("only 3 foci, fewer than four"));
    EXPECT_THAT(select(rule, std::vector(5, Vec3{1.1, 2, 3})), refuses("all 5 foci are identical"));
    EXPECT_THAT(select(rule, {{1, 1, 1}, {2, 2, 2}, {3, 3, 3}, {5, 5, 5}}), refuses("lie on one line"));
    EXPECT_THAT(select(rule, {{1, 0, 1}, {0, 2, 2}, {3, 3, 6}, {5, -5, 0}}), refuses("are coplanar"));
  }
  EXPECT_THAT(select("loo", {{1, 0, 1}, {0, 2, 2}, {3, 3, 7}, {5, -5, 0}}), refuses("of one study"));
  for (const char* rule : {"4,5,0,4,0,4", "-2", "0", "nan"})
    EXPECT_THAT(select(rule, {}), refuses("not positive definite"));
  EXPECT_THAT(select("4 1 0 0 4 0 0 0 4", {}), refuses("not symmetric"));
  EXPECT_THAT(select("0.01", {}), refuses("the limits are 0.1 and 1000"));
  EXPECT_THAT(select("1,2", {}), refuses("has 2 numbers"));
  EXPECT_THAT(select("wide", {}), refuses("plugin, scv"));
}

TEST(LabelBlocks, KeepEachBlocksShareAndDrawItsUnitsEvenly) {
  // Blocks of at least three: the four units of size 1, and the rest.
  const LabelBlocks blocks(std::vector<double>{9, 1, 1, 5, 1, 7, 1, 8, 30}, std::vector<std::uint32_t>{1, 0, 3, 8}, 3);
  EXPECT_THAT(blocks.chances(), ElementsAre(0.6F, 0.25, 0.25, 0.6F, 0.25, 0.6F, 0.25, 0.6F, 0.6F));
  EXPECT_NEAR(blocks.log10_draws(), std::log10(4 * 10), 1e-12);
  std::map<std::set<std::uint32_t>, int> seen;
  std::vector<std::uint32_t> members(4);
  for (int permutation = 0; permutation < 8000; ++permutation) {
    blocks.draw(1, permutation, members);
    ++seen[{members.begin(), members.end()}];
  }
  EXPECT_EQ(seen.size(), 40);
  for (const auto& entry : seen) EXPECT_NEAR(entry.second, 200, 55);
}

TEST(DensityContrast, FindsBothDirectionsOfUnequalGroupsInEitherOrder) {
  const FociSet few = around({12, 20, 20}, 4, 15, 2, 1);
  const FociSet many = around({28, 20, 20}, 4, 70, 2, 2);
  for (const Correction correction : {Correction::cluster_size, Correction::cluster_mass, Correction::voxel}) {
    for (const int order : {1, -1}) {
      const ContrastResult result =
          density_contrast(order > 0 ? few : many, order > 0 ? many : few, cube,
                           {.shuffles{{.permutations = 499, .cluster_forming_p = 0.01, .correction = correction}}}, {});
      ASSERT_EQ(result.test.inference.survivors->clusters.size(), 2);
      for (const Cluster& cluster : result.test.inference.survivors->clusters) {
        EXPECT_EQ(cluster.sign * order, cluster.peaks[0].mm[0] < 20 ? 1 : -1);
        EXPECT_EQ(result.test.signed_p(cluster.peaks[0].voxel), cluster.sign * 0.002);
        const float difference =
            result.densities[0].values[cluster.peaks[0].voxel] - result.densities[1].values[cluster.peaks[0].voxel];
        EXPECT_NEAR(result.test.values[0][cluster.peaks[0].voxel] / difference, 1, 1e-4);
      }
    }
  }
}

TEST(DensityContrast, RefusesGroupsThatCannotBeShuffled) {
  const auto contrast = [](int experiments, int foci) {
    return [=] {
      density_contrast(around({20, 20, 20}, 4, experiments, 1, 1), around({20, 20, 20}, 4, experiments, foci, 2), cube,
                       {}, {});
    };
  };
  EXPECT_THAT(contrast(3, 1), refuses("too few experiments"));
  EXPECT_THAT(contrast(20, 9), refuses("differ so much in foci per experiment"));
}

TEST(DensityMethods, GiveTheSameOnTheEmulatedGpu) {
  const Resources gpu{.device = DeviceRequest::parse("cuda"), .cuda = emulated_module};
  const Mask small = box_mask({7, 6, 9}, 4);
  const FociSet a = around({10, 10, 16}, 5, 8, 2, 1);
  const FociSet b = around({14, 10, 16}, 5, 9, 2, 2);
  const KdeOptions options{.inference{.permutations = 9}};
  EXPECT_EQ(kde(a, small, options, gpu).inference.sides[0].null, kde(a, small, options, {}).inference.sides[0].null);
  const ContrastOptions quick{.shuffles{{.permutations = 40, .cluster_forming_p = 0.1}}};
  const ContrastResult on_gpu = density_contrast(a, b, small, quick, gpu);
  const ContrastResult on_cpu = density_contrast(a, b, small, quick, {});
  EXPECT_EQ(on_gpu.test.inference.run.device.name, "cuda:0");
  EXPECT_EQ(on_gpu.test.inference.sides[1].null, on_cpu.test.inference.sides[1].null);
  EXPECT_EQ(on_gpu.test.signed_counts, on_cpu.test.signed_counts);
}

TEST(Mixtures, HeldOutStudiesFindThePlantedNumberAndRepeatsCannotCollapseOne) {
  Sample sample(around({-30, 0, 0}, 5, 80, 2, 1), Weights::experiment);
  sample.append(Sample(around({30, 0, 0}, 3, 40, 2, 2), Weights::experiment));
  const MixtureFit fit = fit_mixture(sample, {}, 2);
  ASSERT_EQ(fit.mixture.gaussians().size(), 2);
  EXPECT_NEAR(fit.mixture.gaussians()[0].weight, 2.0 / 3, 1e-9);
  EXPECT_THAT(posteriors(std::array{fit, fit}, std::array{1.0, 3.0}, {190, 190, 190}),
              testing::Pointwise(testing::DoubleNear(1e-12), {0.25, 0.75}));

  const MixtureFit point = fit_mixture(Sample(around({1, 2, 3}, 0, 9, 1, 1), Weights::focus), {.components = 2}, 1);
  EXPECT_NEAR(point.mixture.log_density({1, 2, 3}), -1.5 * std::log(2 * std::numbers::pi), 1e-9);
}

}  // namespace
}  // namespace metavox::test
