// From profiles to parcels: features, chains on each device, and their summaries.

#include <gmock/gmock.h>

#include <Eigen/Dense>

#include "host/model/region.hpp"
#include "host/parcellation/coactivation.hpp"
#include "host/parcellation/parcellate.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mixtures.hpp"

namespace metavox::test {
namespace {

using testing::DoubleNear;
using testing::FloatNear;
using testing::Pointwise;

SamplingOptions short_run(Sampler sampler, Start start = Start::kmeans, std::size_t sweeps = 120) {
  return {sampler, start, 2, sweeps, sweeps / 2};
}

class PlantedSlabs : public testing::TestWithParam<std::tuple<Sampler, Start, std::size_t, double>> {};

TEST_P(PlantedSlabs, AreFound) {
  const auto [sampler, start, subjects, spatial] = GetParam();
  const Planted planted(420, 5, 4, subjects, 7, 1);
  const Posterior posterior =
      sample_posterior(planted.observations, {.spatial = spatial}, short_run(sampler, start, 300), {});
  const Labelling found = Consensus(posterior.samples, 1).components();
  EXPECT_EQ(found.stability.size(), 4U);
  EXPECT_GT(adjusted_rand(found.labels, planted.truth), 0.97);
  EXPECT_EQ(posterior.group.large.mode(), 4U);
}

INSTANTIATE_TEST_SUITE_P(All, PlantedSlabs,
                         testing::Combine(testing::Values(Sampler::collapsed, Sampler::blocked),
                                          testing::Values(Start::kmeans, Start::one), testing::Values(1U, 3U),
                                          testing::Values(0, 0.5)));

TEST(MixtureChains, FindAParcelThatThePilotMisses) {
  Planted planted(30000, 4, 3, 1, 7, 2);
  for (std::size_t row = 0; row < 12; ++row) {
    planted.observations.values[row * 4 + 3] += 6;
    planted.truth[row] = 3;
  }
  const Posterior posterior =
      sample_posterior(planted.observations, {}, short_run(Sampler::automatic, Start::kmeans, 400), {.threads = 2});
  const Labelling found = Consensus(posterior.samples, 2).components();
  EXPECT_EQ(posterior.sampler, Sampler::blocked);
  ASSERT_EQ(found.stability.size(), 4U);
  for (std::size_t row = 0; row < 12; ++row) EXPECT_EQ(found.labels[row], 3);
  EXPECT_GT(adjusted_rand(found.labels, planted.truth), 0.99);
}

TEST(MixtureChains, DependOnTheSeedButNotOnThreadsOrDevice) {
  const Planted planted(70, 3, 3, 2, 4, 3);
  const ModelOptions model{.spatial = 0.3};
  for (const Sampler sampler : {Sampler::collapsed, Sampler::blocked}) {
    SamplingOptions options = short_run(sampler, Start::kmeans, 30);
    const Posterior alone = sample_posterior(planted.observations, model, options, {});
    EXPECT_EQ(sample_posterior(planted.observations, model, options, {.threads = 5}).samples, alone.samples);
    EXPECT_NE(alone.samples.front(), alone.samples[alone.samples.size() / 2]);
    if (sampler == Sampler::blocked) {
      const Posterior on_gpu = sample_posterior(planted.observations, model, options,
                                                {.device = DeviceRequest::parse("cuda"), .cuda = emulated_module});
      EXPECT_EQ(on_gpu.device.name, "cuda:0");
      EXPECT_EQ(on_gpu.samples, alone.samples);
      EXPECT_EQ(on_gpu.traces[1].back().log_density, alone.traces[1].back().log_density);
    }
    ++options.seed;
    EXPECT_NE(sample_posterior(planted.observations, model, options, {}).samples, alone.samples);
  }
}

TEST(MixtureChains, RefuseAGpuThatDisagrees) {
  const EmulatorScope scope({.corrupt_downloads = true});
  const Resources gpu{.device = DeviceRequest::parse("cuda"), .cuda = emulated_module};
  EXPECT_THAT(
      [&] { sample_posterior(Planted(50, 2, 2, 1, 5, 1).observations, {}, short_run(Sampler::automatic), gpu); },
      testing::ThrowsMessage<std::runtime_error>(HasSubstr("disagrees with the CPU")));
}

TEST(MixtureChains, KeepWithinTheirSlots) {
  for (const auto& [sampler, subjects] :
       {std::pair(Sampler::collapsed, 1), {Sampler::collapsed, 2}, {Sampler::blocked, 1}}) {
    const Planted planted(1800 / subjects, 2, 1, subjects, 0, 4);
    const Posterior posterior =
        sample_posterior(planted.observations, {.concentration = 1e6}, short_run(sampler, Start::kmeans, 12), {});
    EXPECT_EQ(posterior.group.all.counts.rbegin()->first, max_slots);
    EXPECT_TRUE(std::isfinite(posterior.traces[0].back().log_density));
    EXPECT_EQ(Consensus(posterior.samples, 1).components().labels.size(), 1800U);
  }
}

TEST(SplitRHat, ComparesTheHalvesOfChains) {
  // The halves have variance 1 and means 2, 5, 3 and 6, whose variance is 10 / 3.
  EXPECT_DOUBLE_EQ(split_r_hat({{1, 2, 3, 4, 5, 6}, {2, 3, 4, 5, 6, 7}}), 2);
  EXPECT_EQ(split_r_hat({{0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, {0.1, 0.1, 0.1, 0.1, 0.1, 0.1}}), 1);
  EXPECT_EQ(split_r_hat({{5, 5, 5, 5}, {6, 6, 6, 6}}), INFINITY);
}

std::vector<std::vector<Slot>> noisy_samples(std::size_t rows, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<std::vector<Slot>> samples(15);
  for (std::vector<Slot>& sample : samples) {
    const unsigned shift = engine() % 200;
    for (std::size_t row = 0; row < rows; ++row)
      sample.push_back(shift + (engine() % 12 == 0 ? engine() % 5 : row % 3));
  }
  return samples;
}

double variation_of_information(const std::vector<Slot>& a, const std::vector<Slot>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    double both = 0;
    for (std::size_t j = 0; j < a.size(); ++j) both += a[j] == a[i] && b[j] == b[i] ? 1 : 0;
    sum += std::log(std::ranges::count(a, a[i]) / both) + std::log(std::ranges::count(b, b[i]) / both);
  }
  return sum / static_cast<double>(a.size());
}

TEST(Consensus, FollowsTheMatrixOfCoassignments) {
  constexpr std::size_t rows = 61;
  for (unsigned seed = 0; seed < 5; ++seed) {
    const std::vector<std::vector<Slot>> samples = noisy_samples(rows, seed);
    const Consensus consensus(samples, 2);
    std::vector<double> totals(samples.size());
    for (std::size_t a = 0; a < samples.size(); ++a) {
      for (const std::vector<Slot>& other : samples) totals[a] += variation_of_information(samples[a], other);
    }
    EXPECT_NEAR(totals[consensus.central_sample()], std::ranges::min(totals), 1e-9);

    const Labelling found = consensus.components();
    for (std::size_t i = 0; i < rows; ++i) {
      ASSERT_EQ(found.labels[i], i % 3);
      double together = 0;
      for (std::size_t j = i % 3; j < rows; j += 3)
        together += j == i ? 0 : std::ranges::count_if(samples, [&](auto& own) { return own[i] == own[j]; }) / 15.0;
      EXPECT_NEAR(found.confidence[i], together / (i % 3 == 0 ? 20 : 19), 1e-6);
    }
  }
}

TEST(Consensus, KeepsALastingOutlierAndJoinsByShares) {
  const std::vector<std::vector<Slot>> samples{{0, 0, 0, 1, 1, 2}, {5, 5, 5, 3, 3, 4}, {7, 7, 1, 1, 1, 0}};
  const Consensus consensus(samples, 1);
  const Labelling components = consensus.components();
  EXPECT_THAT(components.labels, ElementsAre(0, 0, 0, 1, 1, 2));
  EXPECT_THAT(components.confidence,
              Pointwise(FloatNear(1e-6), std::vector<float>{5 / 6.0, 5 / 6.0, 2 / 3.0, 1, 1, 1}));
  EXPECT_THAT(components.stability, Pointwise(DoubleNear(1e-12), {2.8 / 3, 2.8 / 3, 1.0}));
  const Labelling joined = consensus.joined(components, std::vector<Slot>{0, 1, 1});
  EXPECT_THAT(joined.labels, ElementsAre(0, 0, 0, 1, 1, 1));
  EXPECT_THAT(joined.confidence, Pointwise(FloatNear(1e-6), std::vector<float>{1, 1, 7 / 9.0, 8 / 9.0, 8 / 9.0, 1}));
  EXPECT_THAT(joined.stability, Pointwise(DoubleNear(1e-12), {2.8 / 3, (2 + 6 / 7.0) / 3}));
}

TEST(Consensus, MakesNoParcelOfARowThatIsAloneOnlyMoreOftenThanNot) {
  for (const auto& [alone, parts] : {std::pair(6, 1U), std::pair(10, 2U)}) {
    std::vector<std::vector<Slot>> samples(10, std::vector<Slot>(300));
    for (int i = 0; i < alone; ++i) samples[i][7] = 1;
    EXPECT_EQ(Consensus(samples, 1).components().stability.size(), parts);
  }
}

// SciPy's linkage of the points 0, 0, 0, 1, 4, 4 and 10.
TEST(Hierarchy, JoinsAsIfRowsLayAtTheirMeans) {
  const ProfileFeatures features{{1, 1, {-1, 0, 1, 0.5, 2, 2, 5}, std::vector<std::uint32_t>(7)}, {}, 1, {}, {2}};
  const std::vector<Slot> labels{0, 0, 0, 2, 1, 1, 3};
  const auto heights = [&](Linkage linkage) {
    std::vector<double> all;
    for (const Dendrogram::Merge& merge : Hierarchy(features, labels, linkage).merges) all.push_back(merge.height);
    return all;
  };
  EXPECT_THAT(heights(Linkage::average), Pointwise(DoubleNear(1e-7), {1.0, 3.75, 8.5}));
  EXPECT_THAT(heights(Linkage::ward), Pointwise(DoubleNear(1e-7), {1.22474487, 6.12372436, 11.12911240}));
  const Hierarchy hierarchy(features, labels, Linkage::ward);
  EXPECT_THAT(hierarchy.cut(3), ElementsAre(0, 1, 0, 2));
  EXPECT_THAT(hierarchy.cut(2), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(hierarchy.cut(9), ElementsAre(0, 1, 2, 3));
}

TEST(Separations, TellSlicesOfAGradientFromClumps) {
  Observations line{1};
  std::vector<Slot> labels;
  for (int i = 0; i < 3000; ++i) {
    line.values.push_back(static_cast<float>(i / 100.0 + (i >= 2000 ? 10 : 0)));
    labels.push_back(i / 1000);
  }
  EXPECT_THAT(separations(line, labels), Pointwise(DoubleNear(1e-3), {std::sqrt(12), std::sqrt(12), std::sqrt(48)}));
}

Profiles profiles_of(const Eigen::MatrixXd& values, Profiles::Values kind, std::size_t subjects = 1) {
  Profiles profiles{kind, numbered_targets(values.cols()), {static_cast<std::size_t>(values.cols())}};
  for (const std::string& name : numbered_targets(subjects)) profiles.subjects.push_back({name});
  for (Eigen::Index row = 0; row < values.rows(); ++row, profiles.values.end_row()) {
    for (Eigen::Index i = 0; i < values.cols(); ++i) {
      if (values(row, i) != 0) profiles.values.add(i, values(row, i));
    }
    profiles.subject_of.push_back(row % subjects);
  }
  return profiles;
}

TEST(ProfileFeatures, AreStandardizedPrincipalComponents) {
  std::mt19937 engine(5);
  const Eigen::MatrixXd counts = Eigen::MatrixXd::NullaryExpr(200, 25, [&](Eigen::Index row, Eigen::Index i) {
    return i == 0 ? 1 + engine() % 9 : engine() % (2 + i / 8) == 0 ? engine() % (3 + i * i) * (1 + row % 2 * i % 3) : 0;
  });
  for (const bool by_subject : {false, true}) {
    Findings findings;
    const ProfileFeatures features =
        features_of(profiles_of(counts, Profiles::Values::counts, 2), {3, by_subject}, {}, findings);
    Eigen::MatrixXd logs = counts.array().log1p();
    const int groups = by_subject ? 2 : 1;
    for (int group = 0; group < groups; ++group) {
      const Eigen::MatrixXd own = logs(Eigen::seq(group, Eigen::last, groups), Eigen::all);
      for (int row = group; row < 200; row += groups) logs.row(row) -= own.colwise().mean();
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> axes(logs.transpose().lazyProduct(logs));
    EXPECT_NEAR(features.explained.value(), axes.eigenvalues().tail(3).sum() / axes.eigenvalues().sum(), 1e-5);
    const Eigen::MatrixXd found =
        Eigen::Map<const Eigen::MatrixXf>(features.observations.values.data(), 3, 200).cast<double>().transpose();
    for (int k = 0; k < 3; ++k) {
      const auto rows = Eigen::seq(0, Eigen::last, groups);
      const Eigen::VectorXd wanted = logs.lazyProduct(axes.eigenvectors().col(24 - k)).eval()(rows).normalized();
      EXPECT_NEAR(std::abs(found(rows, k).dot(wanted)), std::sqrt(200.0 / groups), 1e-3);
    }
  }
}

TEST(ProfileFeatures, LeaveOutWhatSaysNothingAndNameIt) {
  Eigen::MatrixXd values(5, 5);
  values << 0.2, 7, 0.3, 0.5, 0, 0, 0, 0, 0, 0, 0.6, 7, 0.1, 0.3, 0, 0.1, 7, 0.1, 0.8, 0, 0.3, 7, 0.7, 0, 0;
  Findings findings;
  const ProfileFeatures features = features_of(profiles_of(values, Profiles::Values::plain), {}, {}, findings);
  EXPECT_THAT(findings.notes(), ElementsAre(HasSubstr("1 row is empty, with no connection, and labelled 0: \"row 2\""),
                                            HasSubstr("2 columns are constant, and left out: \"2\", \"5\""),
                                            HasSubstr("as when rows sum to 1, and left out: \"4\"")));
  EXPECT_THAT(features.rows, ElementsAre(0, 2, 3, 4));
  const auto a = static_cast<float>(0.1 / std::sqrt(0.035));
  const auto b = static_cast<float>(0.2 / std::sqrt(0.06));
  EXPECT_THAT(features.observations.values,
              Pointwise(FloatNear(1e-6), std::vector<float>{-a, 0, 3 * a, -b, -2 * a, -b, 0, 2 * b}));
}

TEST(CoactivationProfiles, AreSharesOfTheExperimentsNearEachVoxel) {
  std::mt19937 engine(6);
  FociSet experiments(300);
  for (FociGroup& experiment : experiments) {
    const auto draw = [&](int reach) { return static_cast<double>(static_cast<int>(engine() % (2 * reach)) - reach); };
    for (const int reach : {8, 8, 40, 40, 40}) experiment.foci.push_back({draw(reach), draw(reach), draw(reach)});
  }
  const Mask region = Box{{-4, -6, 0}, {12, 4, 4}}
                          .mask(2, Space::mni)
                          .where([](const Vec3& mm) { return mm[0] != 2 && mm[1] < mm[0]; }, 1);
  const auto is_near = [](const Vec3& focus, const Vec3& mm, double radius) {
    return squared_distance(focus, mm) <= radius * radius;
  };
  Findings findings;
  const Profiles profiles = coactivation_profiles(experiments, region, {5, 40, 15, 20, 0}, {}, findings);
  ASSERT_EQ(profiles.targets.size(), 8U);
  EXPECT_EQ(profiles.targets[1], "t_-20_-20_20");
  EXPECT_THAT(findings.notes(), ElementsAre(HasSubstr("no profile, since fewer than 20 experiments")));
  std::vector<std::array<bool, 8>> reports(experiments.size());
  for (std::size_t i = 0; i < experiments.size(); ++i) {
    for (const Vec3& focus : experiments[i].foci) {
      bool is_far = true;
      region.for_each([&](auto, const Int3& at) { is_far &= !is_near(focus, region.grid().centre(at), 15); });
      reports[i][4 * (focus[0] >= 0) + 2 * (focus[1] >= 0) + (focus[2] >= 0)] |= is_far;
    }
  }
  region.for_each([&](std::uint32_t voxel, const Int3& at) {
    std::array<float, 8> wanted{};
    std::array<float, 8> found{};
    float total = 0;
    for (std::size_t i = 0; i < experiments.size(); ++i) {
      if (std::ranges::none_of(experiments[i].foci,
                               [&](auto& focus) { return is_near(focus, region.grid().centre(at), 5); }))
        continue;
      ++total;
      std::ranges::transform(wanted, reports[i], wanted.begin(), std::plus());
    }
    for (float& count : wanted) count = total >= 20 ? count / total : 0;
    profiles.values.for_each_in(voxel, [&](std::size_t target, float value) { found.at(target) = value; });
    EXPECT_THAT(found, Pointwise(FloatNear(1e-6), wanted));
  });
}

}  // namespace
}  // namespace metavox::test
