#include <gtest/gtest.h>

#include <cstring>

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/density_cases.hpp"
#include "tests/support/real_gpu.hpp"

namespace metavox::test {
namespace {

void expect_same_bits(const DensityOutputs& found, const DensityOutputs& expected) {
  EXPECT_TRUE(found.map == expected.map);
  EXPECT_EQ(found.maxima, expected.maxima);
  found.shuffles.expect_bits_of(expected.shuffles);
}

/// The scatter cases, less those that differ only in ALE's threshold and all but a few random ones.
std::vector<ScatterCase::Recipe> density_recipes() {
  std::vector<ScatterCase::Recipe> recipes = scatter_recipes();
  std::erase_if(recipes, [](const ScatterCase::Recipe& recipe) {
    return recipe.seed > 6 || recipe.name.find("Cluster") != std::string::npos || recipe.name.starts_with("Threshold");
  });
  return recipes;
}

class Density : public testing::TestWithParam<ScatterCase::Recipe> {
 protected:
  DensityCase c{GetParam()};
  std::unique_ptr<Backend> cpu = make_cpu_backend(1);
};

TEST(DensityKernel, IsTwoToTheMinusQUpToItsCutoff) {
  for (int step = 0; step < 18030; ++step) {
    const float q = static_cast<float>(step) / 1000;
    ASSERT_NEAR(density_kernel(q) / std::exp2(-static_cast<double>(q)), 1, 3e-6) << q;
  }
  for (const float q : {density_cutoff, 200.0F, 1e7F, 1e30F}) EXPECT_EQ(density_kernel(q), 0);
}

TEST_P(Density, MatchesTheUncutDefinition) {
  const std::vector<float> map = cpu->density(c.grid(), c.foci);
  for (std::size_t voxel = 0; voxel < map.size(); voxel += 3) {
    double exact = 0;
    double beyond = 0;  // What lies at the cutoff or past it.
    for (std::size_t focus = 0; focus < c.foci.size(); ++focus) {
      const double own = c.density(c.base.voxels[voxel], focus, false);
      exact += own;
      beyond += own < 3.8e-6 * c.foci[focus].weight ? own : 0;
    }
    ASSERT_LE(map[voxel], exact * (1 + 3e-4)) << voxel;
    ASSERT_GE(map[voxel], (exact - beyond) * (1 - 3e-4) - 1e-18) << voxel;
  }
}

TEST_P(Density, APrunedMaximumIsThatOfTheWholeMap) {
  std::vector<NullSummary> pruned(6);
  std::vector<NullSummary> unpruned(6);
  cpu->workers(c.maxima())[0]->run(0, pruned);
  cpu->workers(c.maxima(false))[0]->run(0, unpruned);
  EXPECT_EQ(pruned, unpruned);
  std::vector<DensityFocus> foci;
  c.maxima().draw(4, foci);
  EXPECT_EQ(pruned[4].max_value, std::ranges::max(cpu->density(c.grid(), foci)));
}

TEST_P(Density, HasTheSameBitsOnEveryInstructionSetThreadCountAndBatch) {
  const DensityOutputs expected(*cpu, c, 3, 3);
  for_each_instruction_set([&] { expect_same_bits(DensityOutputs(*make_cpu_backend(3), c, 3, 2), expected); });
}

TEST_P(Density, HasTheBitsOfTheCpuInTheEmulator) {
  const EmulatorScope scope({.reverse_order = GetParam().name.size() % 2 == 0});
  expect_same_bits(DensityOutputs(*emulated_module().open(0), c, 3, 2), DensityOutputs(*cpu, c, 3, 3));
  EXPECT_EQ(emulator::allocated_bytes(), 0);
}

INSTANTIATE_TEST_SUITE_P(, Density, testing::ValuesIn(density_recipes()), testing::PrintToStringParamName());

TEST(EmulatedDensity, GoesInSlabsChunksAndBatchesWhenMemoryIsShort) {
  const DensityCase c({.name = "", .size = {10, 9, 18}, .fill = 0.4});
  const DensityOutputs expected(*make_cpu_backend(1), c, 37, 37);
  for (const std::size_t hidden : {0, 1 << 22}) {
    const EmulatorScope scope({.reverse_order = hidden == 0, .memory = hidden + 300'000, .hidden_memory = hidden});
    expect_same_bits(DensityOutputs(*emulated_module().open(0), c, 37, 37), expected);
  }
}

using RealGpuDensity = OnRealGpu<ScatterCase::Recipe>;

TEST_P(RealGpuDensity, HasTheBitsOfTheCpu) {
  const DensityCase c(GetParam());
  expect_same_bits(DensityOutputs(*gpu, c, 200, 150), DensityOutputs(*make_cpu_backend(4), c, 200, 200));
}

INSTANTIATE_TEST_SUITE_P(, RealGpuDensity, testing::ValuesIn(density_recipes()), testing::PrintToStringParamName());

}  // namespace
}  // namespace metavox::test
