// Spheres, wider connectivity and TFCE, on the CPU.

#include <gtest/gtest.h>

#include "kernels/cpu/cluster_labels.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/observed_field.hpp"
#include "kernels/cpu/tfce.hpp"
#include "tests/support/reference_ale.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

class Variant : public testing::TestWithParam<ScatterCase::Recipe> {
 protected:
  ScatterCase c{GetParam()};
  std::vector<float> values = observed_field(c.domain, c.kernels, 1);
};

TEST_P(Variant, SpheresMatchTheirDefinitionOnEveryInstructionSet) {
  if (c.kernels.are_spheres()) {
    EXPECT_TRUE(c.field_of(values) == reference_counts(c.foci, c.kernels.sphere_weights, c.voxels));
  }
  for_each_instruction_set([&] { EXPECT_TRUE(observed_field(c.domain, c.kernels, 2) == values); });
}

TEST_P(Variant, ClustersAreThoseOfAFloodFill) {
  const ClusterLabels found = label_clusters(c.domain, values, c.rule);
  const Field labels = c.field_of(found.labels);
  const auto expected = reference_clusters(c.field_of(values), c.rule.threshold, c.rule.connectivity);
  ASSERT_EQ(found.clusters.size(), expected.size());
  for (const ReferenceCluster& cluster : expected) {
    const double label = labels.at(cluster.voxels[0]);
    EXPECT_EQ(found.clusters.at(static_cast<std::size_t>(label) - 1).size, cluster.voxels.size());
    for (const Int3& voxel : cluster.voxels) ASSERT_EQ(labels.at(voxel), label);
  }
}

TEST_P(Variant, TfceIsTheSumOverThresholds) {
  const std::vector<float> found = tfce_map(c.domain, values, c.heights, c.rule.connectivity);
  Field expected = reference_tfce(c.field_of(values), c.heights, c.rule.connectivity);
  // Each term loses less than one unit of its fixed point.
  for (std::size_t i = 0; i < found.size(); ++i)
    ASSERT_NEAR(found[i], expected[c.voxels[i]], 1e-6 * found[i] + plain_tfce(c.heights.size())) << i;
}

TEST_P(Variant, TheNullSummarizesTheFieldOfRelocatedFoci) {
  const std::vector<NullSummary> found = run_worker(*make_cpu_backend(1), c.null(), 3);
  for (std::uint64_t permutation = 0; permutation < found.size(); ++permutation) {
    std::vector<Int3> places;
    places.reserve(c.foci.size());
    for (std::uint32_t i = 0; i < c.foci.size(); ++i)
      places.push_back(c.voxels[random_block(c.null().seed, permutation, i / 4)[i % 4] * c.voxels.size() >> 32]);
    const std::vector<float> field = observed_field(c.domain, c.moved_to(places), 1);
    NullSummary expected{.max_value = std::ranges::max(field), .max_tfce = found[permutation].max_tfce};
    for (const ClusterMeasures& cluster : label_clusters(c.domain, field, c.rule).clusters) {
      expected.max_size = std::max(expected.max_size, cluster.size);
      expected.max_mass = std::max(expected.max_mass, cluster.mass);
    }
    EXPECT_EQ(found[permutation], expected);
    EXPECT_EQ(plain_tfce(found[permutation].max_tfce),
              std::ranges::max(tfce_map(c.domain, field, c.heights, c.rule.connectivity)));
  }
  for_each_instruction_set([&] { EXPECT_EQ(run_worker(*make_cpu_backend(2), c.null(false), 3, 2), found); });
}

INSTANTIATE_TEST_SUITE_P(, Variant, testing::ValuesIn(variant_recipes()), testing::PrintToStringParamName());

TEST(Connectivity, AVoxelReachesExactlyItsNeighboursInEveryBrick) {
  for (const auto& [connectivity, neighbours] :
       {std::pair(Connectivity::faces, 6), std::pair(Connectivity::edges, 18), std::pair(Connectivity::corners, 26)}) {
    for (int element = 0; element < brick_volume; ++element) {
      int reached = 0;
      for (int i = 0; i < 27; ++i)
        reached += count_bits(reach(BrickBits{1} << element, {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}, connectivity));
      EXPECT_EQ(reached, 1 + neighbours) << element;
    }
  }
}

}  // namespace
}  // namespace metavox::test
