#include "kernels/cpu/observed_field.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <set>

#include "kernels/cpu/cluster_labels.hpp"
#include "kernels/cpu/convolve.hpp"
#include "tests/support/reference_ale.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

class ObservedField : public testing::TestWithParam<ScatterCase::Recipe> {
 protected:
  ScatterCase c{GetParam()};
};

TEST_P(ObservedField, MatchesTheDefinitionWithTheSameBitsOnEveryInstructionSet) {
  const std::vector<float> hazards = observed_field(c.domain, c.kernels, 1);
  const Field reference = reference_hazards(c.foci, c.voxels);
  for (std::size_t i = 0; i < c.voxels.size(); ++i) {
    // The series is within 1e-5 of the peak, and nowhere off by more than 6e-5 of its own value.
    const double expected = reference.at(c.voxels[i]);
    ASSERT_NEAR(hazards[i], expected, 6e-5 * expected) << i;
  }
  for_each_instruction_set([&] { EXPECT_EQ(observed_field(c.domain, c.kernels, 3), hazards); });
}

TEST_P(ObservedField, LabelsAreTheSixConnectedComponentsByFallingSize) {
  const std::vector<float> hazards = observed_field(c.domain, c.kernels, 1);
  const ClusterLabels found = label_clusters(c.domain, hazards, c.rule);
  Field field;
  std::map<Int3, std::uint32_t> label_at;
  for (std::size_t i = 0; i < c.voxels.size(); ++i) {
    field[c.voxels[i]] = hazards[i];
    label_at[c.voxels[i]] = found.labels[i];
    ASSERT_EQ(found.labels[i] > 0, hazards[i] > c.rule.threshold);
  }
  const std::vector<ReferenceCluster> expected = reference_clusters(field, c.rule.threshold);
  ASSERT_EQ(found.clusters.size(), expected.size());
  for (const ReferenceCluster& cluster : expected) {
    const std::uint32_t label = label_at[cluster.voxels[0]];
    for (const Int3& voxel : cluster.voxels) ASSERT_EQ(label_at[voxel], label);
    const ClusterMeasures measures = found.clusters[label - 1];
    EXPECT_EQ(measures.size, cluster.voxels.size());
    EXPECT_NEAR(static_cast<double>(measures.mass) / c.rule.mass_scale, cluster.mass,
                1.1 * measures.size / c.rule.mass_scale);
  }
  EXPECT_TRUE(std::ranges::is_sorted(found.clusters, std::greater(), &ClusterMeasures::size));
}

TEST_P(ObservedField, HistogramsAddToOneAndKeepTheMean) {
  const double step = c.kernels.peak_value / 500;
  std::vector<std::uint32_t> starts;
  for (int i = 0; i <= GetParam().experiments; ++i) starts.push_back(i * GetParam().foci_each);
  const auto histograms = field_histograms(c.domain, c.kernels, starts, step, 1);
  ASSERT_EQ(histograms.size(), GetParam().experiments);
  double mean = 0;
  for (const std::vector<double>& shares : histograms) {
    EXPECT_NEAR(std::reduce(shares.begin(), shares.end()), 1, 1e-12);
    for (std::size_t k = 0; k < shares.size(); ++k) mean += shares[k] * static_cast<double>(k) * step;
  }
  const std::vector<float> hazards = observed_field(c.domain, c.kernels, 1);
  const double expected = std::accumulate(hazards.begin(), hazards.end(), 0.0) / c.domain.voxels;
  EXPECT_NEAR(mean, expected, 1e-6 * expected + GetParam().experiments * step / (1 << 14));
  for_each_instruction_set([&] { EXPECT_EQ(field_histograms(c.domain, c.kernels, starts, step, 3), histograms); });
}

INSTANTIATE_TEST_SUITE_P(, ObservedField, testing::ValuesIn(scatter_recipes()), testing::PrintToStringParamName());

TEST(Convolve, EqualsThePlainSumBitForBit) {
  for (const auto& [rows, columns] : {std::pair(1, 1), std::pair(3, 200), std::pair(130, 67)}) {
    std::vector<double> a(rows);
    std::vector<double> b(columns);
    for (int i = 0; i < rows; ++i) a[i] = 1.0 / (i + 3);
    for (int j = 0; j < columns; ++j) b[j] = std::sqrt(j + 2);
    std::vector<double> expected(rows + columns - 1);
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) expected[i + j] += a[i] * b[j];
    }
    for_each_instruction_set([&] { EXPECT_EQ(convolve(a, b), expected); });
  }
}

}  // namespace
}  // namespace metavox::test
