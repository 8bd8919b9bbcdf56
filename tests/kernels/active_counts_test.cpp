#include "kernels/cpu/cpu_backend.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/density_cases.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/reference_ale.hpp"

namespace metavox::test {
namespace {

/// The first rows of two random orders are counted, and are the null's two permutations. Returns the greatest count.
std::uint32_t expect_plain_counts(const Backend& backend, int experiments, int foci_each = 2, double beyond = 2,
                                  bool on_centres = false) {
  const DensityCase c({.name = "",
                       .size = {9, 6, 10},
                       .fill = 0.7,
                       .experiments = experiments,
                       .foci_each = foci_each,
                       .beyond = beyond,
                       .on_centres = on_centres,
                       .kernel = ScatterCase::Recipe::Kernel::sphere});
  const ActiveRows rows{c.base.domain, c.base.kernels};
  const std::vector<std::uint32_t> sizes{1, 2, static_cast<std::uint32_t>(experiments / 2),
                                         static_cast<std::uint32_t>(experiments)};
  std::vector orders(2, std::vector<std::uint32_t>(experiments));
  std::vector<std::span<const std::uint32_t>> groups;
  std::vector<std::uint32_t> expected;
  std::vector<NullSummary> maxima;
  for (std::size_t permutation = 0; permutation < orders.size(); ++permutation) {
    c.draw()(5 + permutation, orders[permutation]);
    for (const std::uint32_t size : sizes) {
      std::vector<float> weights(experiments);
      for (const std::uint32_t row : groups.emplace_back(orders[permutation].data(), size)) weights[row] = 1;
      const Field counts = reference_counts(c.base.foci, weights, c.base.voxels);
      NullSummary& summary = maxima.emplace_back();
      for (const Int3& voxel : c.base.voxels) {
        expected.push_back(static_cast<std::uint32_t>(counts.at(voxel)));
        summary.max_value = std::max(summary.max_value, static_cast<float>(expected.back()));
      }
    }
  }
  std::vector<std::uint32_t> found(expected.size(), 0xCDCDCDCD);
  backend.count(rows, groups, found);
  EXPECT_TRUE(found == expected);
  std::vector<NullSummary> summaries(maxima.size(), {-1, 1, 1});
  backend.workers(ResampleNull{rows, sizes, c.draw()})[0]->run(5, summaries);
  EXPECT_EQ(summaries, maxima);
  return std::ranges::max(expected);
}

TEST(ActiveCounts, ArePlainSumsOnEveryInstructionSet) {
  for_each_instruction_set([] {
    for (const int experiments : {7, 63, 64}) expect_plain_counts(*make_cpu_backend(3), experiments);
  });
  // Beyond 16 x 256, where a byte of carries would overflow. Of so many foci off the centres, one would lie within
  // rounding of a sphere's edge.
  EXPECT_GT(expect_plain_counts(*make_cpu_backend(1), 4999, 4, 0, true), 4096);
}

TEST(ActiveCounts, ArePlainSumsInTheEmulatorHoweverShortTheMemory) {
  for (const std::size_t hidden : {0, 1 << 22}) {
    const EmulatorScope scope({.reverse_order = hidden == 0, .memory = hidden + 70'000, .hidden_memory = hidden});
    expect_plain_counts(*emulated_module().open(0), 70);
    EXPECT_EQ(emulator::allocated_bytes(), 0);
  }
}

// So few of these foci reach a tile that a warp's list would span them all.
TEST(ActiveCounts, ArePlainSumsInTheEmulatorOfMoreFociThanAListCanNumber) {
  const EmulatorScope scope({});
  expect_plain_counts(*emulated_module().open(0), 80, 1000, 110);
}

using RealGpuCounts = OnRealGpu<int>;

TEST_P(RealGpuCounts, ArePlainSums) { expect_plain_counts(*gpu, GetParam()); }

INSTANTIATE_TEST_SUITE_P(, RealGpuCounts, testing::Values(7, 70, 3000));

}  // namespace
}  // namespace metavox::test
