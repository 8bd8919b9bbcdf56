#include <gtest/gtest.h>

#include <random>

#include "kernels/cpu/cluster_labels.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/observed_field.hpp"
#include "kernels/cpu/slab_index.hpp"
#include "kernels/cpu/spline_bound.hpp"
#include "kernels/cpu/tfce.hpp"
#include "tests/support/reference_ale.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

class CpuNull : public testing::TestWithParam<ScatterCase::Recipe> {
 protected:
  [[nodiscard]] std::vector<Int3> drawn_voxels(std::uint64_t permutation) const {
    std::vector<Int3> voxels;
    voxels.reserve(c.foci.size());
    for (std::uint32_t i = 0; i < c.foci.size(); ++i) {
      voxels.push_back(c.voxels[random_block(c.null().seed, permutation, i / 4)[i % 4] * c.voxels.size() >> 32]);
    }
    return voxels;
  }

  ScatterCase c{GetParam()};
  std::unique_ptr<Backend> cpu = make_cpu_backend(1);
};

TEST_P(CpuNull, SummarizesTheFieldOfRelocatedFociThatKeepTheirOffsets) {
  const std::uint64_t permutation = (1ULL << 40) + 5;
  const NullSummary summary = run_worker(*cpu, c.null(), 1, 1, permutation)[0];
  const std::vector<float> hazards = observed_field(c.domain, c.moved_to(drawn_voxels(permutation)), 1);
  NullSummary expected{*std::ranges::max_element(hazards)};
  for (const ClusterMeasures& cluster : label_clusters(c.domain, hazards, c.rule).clusters) {
    expected.max_size = std::max(expected.max_size, cluster.size);
    expected.max_mass = std::max(expected.max_mass, cluster.mass);
  }
  EXPECT_EQ(summary, expected);
}

TEST_P(CpuNull, HasTheSameBitsPrunedOrNotInAnyBatchOnEveryInstructionSet) {
  const std::vector<NullSummary> unpruned = run_worker(*cpu, c.null(false), 12);
  for_each_instruction_set([&] { EXPECT_EQ(run_worker(*cpu, c.null(), 12, 5), unpruned); });
}

void expect_spline_above_field(const ScatterCase& c, const std::vector<Int3>& voxels) {
  const std::vector<float> hazards = observed_field(c.domain, c.moved_to(voxels), 1);
  const SplinePlan plan(c.domain, c.kernels);
  SplineBound bound(plan, c.domain, c.kernels);
  bound.place(voxels);
  for (std::size_t i = 0; i < hazards.size(); ++i) {
    if (hazards[i] == 0) continue;
    const auto [x, y, z] = c.voxels[i];
    const Int3 brick{x / brick_side, y / brick_side, z / brick_side};
    BrickValues values;
    bound.evaluate(brick, ~BrickBits{0}, values);
    ASSERT_GT(values[brick_element(x % brick_side, y % brick_side, z % brick_side)], hazards[i]) << i;
    if (i % 97 == 0) {
      ASSERT_EQ(std::ranges::count(bound.screen(hazards[i]), brick), 1) << i;
    }
  }
}

TEST_P(CpuNull, SplineBoundsTheFieldAtEveryLevel) { expect_spline_above_field(c, drawn_voxels(0)); }

INSTANTIATE_TEST_SUITE_P(, CpuNull, testing::ValuesIn(scatter_recipes()), testing::PrintToStringParamName());

// From a focus in every fourth cell to six in each, with kernels of the usual nodes and wider ones.
TEST(SplineOfManyFoci, BoundsTheFieldEvenWhereHeapedFociOverflowItsSums) {
  for (const int experiments : {2, 10, 70}) {
    for (const double spread : {1.0, 1.8}) {
      const ScatterCase c({.name = "",
                           .size = {14, 11, 12},
                           .experiments = experiments,
                           .foci_each = 30,
                           .spread = spread,
                           .on_centres = true});
      std::mt19937 random(experiments);
      std::vector<Int3> voxels(c.foci.size());
      std::ranges::generate(voxels, [&] { return c.voxels[random() % c.voxels.size()]; });
      expect_spline_above_field(c, voxels);
      for (std::size_t i = 0; i < voxels.size(); i += 3) voxels[i] = {9, 8, 7};
      for_each_instruction_set([&] { expect_spline_above_field(c, voxels); });
    }
  }
}

TEST(SplineOfManyFoci, LiesWithinAFewPercentOfTheirField) {
  const ScatterCase c({.name = "", .experiments = 1500, .foci_each = 1, .spread = 1.1});
  const SplinePlan plan(c.domain, c.kernels);
  ASSERT_TRUE(plan.is_dense);
  SplineBound bound(plan, c.domain, c.kernels);
  bound.place(c.kernels.home);
  const auto field = c.field_of(observed_field(c.domain, c.kernels, 1));
  BrickValues values;
  bound.evaluate({2, 2, 2}, ~BrickBits{0}, values);
  for (int i = 0; i < brick_volume; ++i)
    EXPECT_LT(values[i], 1.05 * field.at({8 + i % 4, 8 + i / 4 % 4, 8 + i / 16})) << i;
}

TEST(SlabIndex, ListsTheFociThatReachABrickOfALongBox) {
  constexpr Int3 bricks{300, 2, 1};
  std::mt19937 random(5);
  std::vector<std::pair<int, int>> along_x{{-100'000, -90'000}, {-100'000, 100'000}, {70'000, 80'000}, {0, -1}};
  while (along_x.size() < 150) {
    const int low = static_cast<int>(random() % 1300) - 50;
    along_x.emplace_back(low, low + random() % 40);
  }
  for_each_instruction_set([&] {
    SlabIndex index(bricks);
    index.build(along_x.size(), [&](std::size_t i, int axis) { return axis == 0 ? along_x[i] : std::pair(-2, 4); });
    std::vector<std::uint32_t> store;
    for (int x = 0; x < bricks[0]; ++x) {
      std::vector<std::uint32_t> expected;
      for (std::uint32_t i = 0; i < along_x.size(); ++i) {
        if (along_x[i].first < brick_side * (x + 1) && along_x[i].second >= brick_side * x) expected.push_back(i);
      }
      ASSERT_TRUE(std::ranges::equal(index.nearby({x, 1, 0}, store), expected)) << x;
    }
  });
}

// With many clusters, the greatest value, size and mass often lie in different ones, and most are skipped.
TEST(CpuNullOfManyClusters, HasTheSameBitsPrunedOrNotUnderEitherBound) {
  for (const auto& [experiments, threshold, is_dense] : {std::tuple{8, 1.9, false}, {70, 11.5, true}}) {
    for (const Connectivity connectivity : {Connectivity::faces, Connectivity::corners}) {
      const ScatterCase c({.name = "",
                           .size = {34, 30, 28},
                           .fill = 0.8,
                           .experiments = experiments,
                           .foci_each = 40,
                           .threshold_in_peaks = threshold,
                           .connectivity = connectivity});
      ASSERT_EQ(SplinePlan(c.domain, c.kernels).is_dense, is_dense);
      const std::vector<float> hazards = observed_field(c.domain, c.kernels, 1);
      ASSERT_GT(label_clusters(c.domain, hazards, c.rule).clusters.size(), 10);
      const auto cpu = make_cpu_backend(1);
      EXPECT_EQ(run_worker(*cpu, c.null(), 40), run_worker(*cpu, c.null(false), 40));
    }
  }
}

TEST(ClosePartners, AreTheNearestEarlierFociOfTheSameExperiment) {
  std::mt19937 random(3);
  std::vector<FocusKernel> foci;
  for (const std::uint32_t size : {1, 200, 2, 33, 7}) foci.insert(foci.end(), size, {{}, size});
  ClosePartners partners(foci);
  for (int axis = 0; axis < 3; ++axis)
    std::generate_n(partners.cells(axis), foci.size(), [&] { return static_cast<std::int16_t>(random() % 20 - 4); });
  std::vector<std::int16_t> expected(foci.size());
  for (int i = 0; i < std::ssize(foci); ++i) {
    int least = ClosePartners::max_distance + 1;
    for (int lag = 1; lag <= std::min(i, ClosePartners::max_lag); ++lag) {
      int distance = 0;
      for (int axis = 0; axis < 3; ++axis)
        distance += std::abs(partners.cells(axis)[i] - partners.cells(axis)[i - lag]);
      if (foci[i - lag].experiment != foci[i].experiment || distance >= least) continue;
      least = distance;
      expected[i] = static_cast<std::int16_t>(lag);
    }
  }
  for_each_instruction_set([&] { EXPECT_TRUE(std::ranges::equal(partners.find().first(foci.size()), expected)); });
}

TEST(CpuNullExtremes, ReachFromNoClusterToTheWholeMask) {
  const ScatterCase none({.name = "", .threshold_in_peaks = 7});
  const NullSummary low = run_worker(*make_cpu_backend(1), none.null(), 1)[0];
  EXPECT_GT(low.max_value, 0);
  EXPECT_EQ(low.max_size, 0);
  EXPECT_EQ(low.max_mass, 0);
  const ScatterCase full({.name = "", .size = {9, 9, 9}, .foci_each = 20, .threshold_in_peaks = 0});
  EXPECT_EQ(run_worker(*make_cpu_backend(1), full.null(), 1)[0].max_size, 729);
}

}  // namespace
}  // namespace metavox::test
