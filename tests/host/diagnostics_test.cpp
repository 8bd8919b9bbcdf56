#include "host/meta/contributions.hpp"
#include "host/meta/group_contrast.hpp"
#include "host/meta/robustness.hpp"
#include "host/meta/scale.hpp"
#include "host/meta/term_maps.hpp"
#include "host/random.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

const Mask cube = box_mask({24, 24, 24}, 4);

/// All of twelve experiments report one place, and the first four another; each has two stray foci too.
FociSet planted(std::uint64_t seed = 1) {
  Random random(seed, Stream::simulation);
  FociSet set(12, {"", 20, {}});
  for (std::size_t i = 0; i < set.size(); ++i) {
    set[i].foci.push_back({20 + 2 * random.normal(), 20 + 2 * random.normal(), 20});
    if (i < 4) set[i].foci.push_back({64.0 + 4 * (i % 2), i < 2 ? 64.0 : 68.0, 68});
    for (int stray = 0; stray < 2; ++stray)
      set[i].foci.push_back({92 * random.uniform(), 92 * random.uniform(), 92 * random.uniform()});
  }
  return set;
}

FociSet without(FociSet set, std::size_t i) {
  set.erase(set.begin() + static_cast<std::ptrdiff_t>(i));
  return set;
}

TEST(Contributions, AreTheFallOfTheStatisticWithoutEachExperiment) {
  const FociSet set = planted();
  for (const Method method : {Method::ale, Method::mkda, Method::kda}) {
    const MainEffect effect =
        main_effect(set, cube, {{method}, {.permutations = 0, .correction = Correction::fdr}}, {});
    const Survivors& survivors = effect.inference.survivors.value();
    ASSERT_GE(survivors.clusters.size(), 2);
    std::map<std::pair<std::size_t, std::size_t>, Contribution> found;
    for (const Contribution& own : contributions(set, effect.model, survivors, cube, 2))
      found[{own.cluster + 1, own.experiment}] = own;
    for (std::size_t i = 0; i < set.size(); ++i) {
      const FociField rest(without(set, i), cube, {method}, 1);
      std::vector<double> falls(survivors.clusters.size() + 1);
      for (std::size_t voxel = 0; voxel < cube.size(); ++voxel)
        falls[survivors.labels[voxel]] += 1 - rest.statistic(voxel) / effect.model.statistic(voxel);
      for (std::size_t label = 1; label < falls.size(); ++label) {
        const Contribution own = found[{label, i}];
        EXPECT_NEAR(own.fall, falls[label] / survivors.clusters[label - 1].voxels, 2e-5);
        EXPECT_EQ(own.foci, std::ranges::count_if(set[i].foci, [&](const Vec3& mm) {
                    return survivors.labels[cube.find_nearest(mm).value()] == label;
                  }));
      }
    }
  }
}

class Robustness : public testing::Test {
 protected:
  [[nodiscard]] bool survives(const FociSet& experiments, std::uint32_t label) const {
    const Survivors again = main_effect(experiments, cube, options, {}).inference.survivors.value();
    for (std::size_t voxel = 0; voxel < cube.size(); ++voxel) {
      if (survivors.labels[voxel] == label && again.labels[voxel] > 0) return true;
    }
    return false;
  }

  FociSet set = planted();
  MainEffectOptions options{.inference{.permutations = 199, .correction = Correction::voxel}};
  Survivors survivors = main_effect(set, cube, options, {}).inference.survivors.value();
  Analysed analysis{set, cube, options, survivors};
};

TEST_F(Robustness, LeavingOneOutIsAWholeAnalysisOfTheRest) {
  const LeaveOneOut found = leave_one_out(analysis, {});
  ASSERT_EQ(survivors.clusters.size(), 2);
  for (std::size_t i = 0; i < set.size(); ++i) {
    EXPECT_GT(found.remnants[i][0].share, 0.7);
    EXPECT_EQ(found.remnants[i][0].p, 0.005);
    EXPECT_EQ(found.remnants[i][1].share > 0, survives(without(set, i), 2));
  }
  EXPECT_LT(found.remnants[0][1].share, 1);
  EXPECT_EQ(found.remnants[11][1].share, 1);
  EXPECT_EQ(found.shares[survivors.clusters[0].peaks[0].voxel], 1);
}

TEST_F(Robustness, AClusterSurvivesItsFailSafeNAndNotOneMore) {
  const std::vector<std::size_t> found = fail_safe_n(analysis, 400, {});
  EXPECT_EQ(found[0], 400);
  ASSERT_LT(found[1], 400);
  FociSet noisy = set;
  for (std::size_t i = 0; i < found[1]; ++i) noisy.push_back(noise_experiment(set, cube, 1, i));
  EXPECT_TRUE(survives(noisy, 2));
  noisy.push_back(noise_experiment(set, cube, 1, found[1]));
  EXPECT_FALSE(survives(noisy, 2));
  for (const FociGroup& experiment : noisy) EXPECT_THAT(experiment.foci.size(), testing::AnyOf(3, 4));
}

TEST_F(Robustness, SubsamplesFindAPlaceAsOftenAsTheyHoldEnoughOfIt) {
  const std::vector<float> shares = subsample_shares(analysis, 200, 6, {.threads = 2});
  EXPECT_EQ(shares[survivors.clusters[0].peaks[0].voxel], 1);
  // Six of twelve hold all four with probability 0.03, and at least two with 0.73.
  EXPECT_THAT(shares[survivors.clusters[1].peaks[0].voxel], testing::AllOf(testing::Gt(0.03), testing::Lt(0.73)));
  EXPECT_EQ(shares, subsample_shares(analysis, 200, 6, {}));
}

TEST(Peaks, APlateauHasOneAtItsMiddleAndAShoulderHasNone) {
  const std::vector<float> values{1, 3, 3, 3, 3, 3, 2, 2, 2, 4, 1, 5, 1};
  const Mask line = box_mask({13, 1, 1}, 2);
  const Survivors found({std::vector<std::uint32_t>(13, 1), {{13, 0}}}, line, values, [](std::size_t) { return 1; });
  // The peak at 18 mm is within 8 mm of a higher one.
  EXPECT_THAT(found.clusters[0].peaks, ElementsAre(testing::Field(&Peak::voxel, 11), testing::Field(&Peak::voxel, 3)));
  EXPECT_EQ(local_maxima(line, values, [](std::size_t) { return 1; }).size(), 3);
}

TEST(KernelMass, IsTheVolumeOfTheUnionOfSpheres) {
  const FociSet set{
      {"", 0, {{0, 0, 0}, {0, 0, 0}}}, {"", 0, {{0, 0, 0}, {10, 0, 0}}}, {"", 0, {{0, 0, 0}, {21, 0, 0}, {0, 21, 0}}}};
  // Two unit spheres a radius apart share 5/16 of one.
  EXPECT_THAT(kernel_masses(set, {Method::mkda}, 1), ElementsAre(1, testing::DoubleNear(2 - 5.0 / 16, 0.1), 3));
}

TEST(Relatives, GiveTheSameOnTheEmulatedGpu) {
  const Resources gpu{.device = DeviceRequest::parse("cuda"), .cuda = emulated_module};
  const Mask small = box_mask({7, 6, 8}, 4);
  const FociSet a = planted(1);
  const FociSet b = planted(2);
  const InferenceOptions quick{.permutations = 3, .cluster_forming_p = 0.25};
  EXPECT_EQ(main_effect(a, small, {{Method::kda}, quick}, gpu).inference.sides[0].null,
            main_effect(a, small, {{Method::kda}, quick}, {}).inference.sides[0].null);
  const auto expect_same = [](const TallyResult& on_gpu, const TallyResult& on_cpu) {
    EXPECT_EQ(on_gpu.inference.run.device.name, "cuda:0");
    EXPECT_EQ(on_gpu.inference.sides.back().null, on_cpu.inference.sides.back().null);
    EXPECT_EQ(on_gpu.signed_counts, on_cpu.signed_counts);
  };
  expect_same(scale(a, b, small, {{}, quick}, gpu).test, scale(a, b, small, {{}, quick}, {}).test);
  for (const GroupContrastOptions& options : std::vector<GroupContrastOptions>{
           {{}, {quick}}, {{Method::mkda}, {quick}}, {{}, {quick}, GroupContrastOptions::Test::balanced, 5}})
    expect_same(group_contrast(a, b, small, options, gpu).test, group_contrast(a, b, small, options, {}).test);
  const std::vector<Term> terms{{"", {0, 3, 4}}, {"", {1}}, {"", {2, 5}}};
  const Resources cpu;
  EXPECT_TRUE(
      std::ranges::equal(TermCounts(a, terms, small, 10, gpu).active(), TermCounts(a, terms, small, 10, cpu).active()));

  // The null has several summaries for each permutation, and its trial must compare them too.
  const TermCounts counts(a, terms, small, 10, cpu);
  EXPECT_EQ(TermAnalysis(counts, terms, {TermCorrection::resample, 0.5, 3}, gpu).null_run().device.name, "cuda:0");
  const EmulatorScope scope({.corrupt_downloads = true});
  EXPECT_THAT([&] { TermAnalysis(counts, terms, {TermCorrection::resample, 0.5, 3}, gpu); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("disagrees")));
}

}  // namespace
}  // namespace metavox::test
