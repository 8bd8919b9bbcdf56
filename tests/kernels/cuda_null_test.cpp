#include <gtest/gtest.h>

#include "kernels/cpu/cpu_backend.hpp"

#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

std::vector<NullSummary> on_cpu(const ScatterCase& c, std::size_t count, std::uint64_t first = 0) {
  return run_worker(*make_cpu_backend(1), c.null(), count, count, first);
}

void expect_bits_of_cpu(const Backend& gpu, const ScatterCase& c, std::size_t count) {
  const std::uint64_t first = (1ULL << 32) - 2;
  const std::vector<NullSummary> expected = on_cpu(c, count, first);
  EXPECT_EQ(run_worker(gpu, c.null(), count, count, first), expected);
  EXPECT_EQ(run_worker(gpu, c.null(false), count, count / 2 + 1, first), expected);
}

/// With this many foci the GPU bounds the field by a spline, and skips terms too small to change a sum.
std::vector<ScatterCase::Recipe> crowded_recipes() {
  const auto crowded = [](ScatterCase::Recipe recipe) {
    recipe.experiments = 1100 / recipe.foci_each;
    return recipe;
  };
  return {crowded({.name = "Typical", .size = {30, 26, 21}, .threshold_in_peaks = 11.5}),
          crowded({.name = "TightBound", .foci_each = 1, .sigma = {2.6, 2.6, 2.6}, .threshold_in_peaks = 40}),
          crowded({.name = "NoCluster", .size = {17, 19, 9}, .fill = 0.6, .threshold_in_peaks = 500}),
          crowded({.name = "OneClusterInEveryTile", .size = {17, 10, 9}, .threshold_in_peaks = 1}),
          crowded({.name = "FineGrid", .size = {27, 20, 17}, .sigma = {4.1, 5, 3.7}, .threshold_in_peaks = 125}),
          crowded({.name = "CoarseGrid", .fill = 0.5, .sigma = {0.46, 0.6, 1.2}, .threshold_in_peaks = 3}),
          crowded({.name = "NarrowAndWide", .size = {25, 17, 9}, .spread = 3, .threshold_in_peaks = 26})};
}

using EmulatedNull = testing::TestWithParam<ScatterCase::Recipe>;

TEST_P(EmulatedNull, HasTheBitsOfTheCpuInBothThreadOrders) {
  const ScatterCase c(GetParam());
  for (const bool reverse : {false, true}) {
    const EmulatorScope scope({.reverse_order = reverse});
    expect_bits_of_cpu(*emulated_module().open(0), c, 3);
  }
  EXPECT_EQ(emulator::allocated_bytes(), 0);
}

INSTANTIATE_TEST_SUITE_P(, EmulatedNull, testing::ValuesIn(scatter_recipes()), testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Variants, EmulatedNull, testing::ValuesIn(variant_recipes()),
                         testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Crowded, EmulatedNull, testing::ValuesIn(crowded_recipes()),
                         testing::PrintToStringParamName());

TEST(EmulatedDevice, ShrinksItsBatchesToTheMemoryThatIsReallyFree) {
  const ScatterCase c({.name = ""});
  for (const std::size_t hidden : {0, 1 << 20}) {
    const EmulatorScope scope({.memory = hidden + 110'000, .hidden_memory = hidden});
    EXPECT_EQ(run_worker(*emulated_module().open(0), c.null(), 30), on_cpu(c, 30));
  }
}

TEST(EmulatedDevice, ReportsAFailureOfAnyCall) {
  const ScatterCase c({.name = "", .size = {5, 5, 5}});
  int calls = 0;
  for (bool planted = true; planted; ++calls) {
    const EmulatorScope scope({.calls_until_failure = calls});
    bool reported = false;
    try {
      run_worker(*emulated_module().open(0), c.null(), 2);
    } catch (const std::runtime_error& error) {
      reported = std::string_view(error.what()).ends_with("planted failure");
    }
    planted = emulator::settings.calls_until_failure < 0;
    EXPECT_EQ(reported, planted) << "call " << calls;
    EXPECT_EQ(emulator::allocated_bytes(), 0);
  }
  EXPECT_GT(calls, 30);
}

TEST(EmulatedDevice, RefusesAnotherVersion) { EXPECT_EQ(metavox_cuda_module(cuda_module_version + 1), nullptr); }

using RealGpu = OnRealGpu<ScatterCase::Recipe>;

TEST_P(RealGpu, HasTheBitsOfTheCpu) { expect_bits_of_cpu(*gpu, ScatterCase(GetParam()), 300); }

// Short enough for compute-sanitizer.
TEST_P(RealGpu, HasThemInASmallBatch) { expect_bits_of_cpu(*gpu, ScatterCase(GetParam()), 5); }

INSTANTIATE_TEST_SUITE_P(, RealGpu, testing::ValuesIn(scatter_recipes()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(RealGpuCrowded, RealGpu, testing::ValuesIn(crowded_recipes()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(RealGpuVariants, RealGpu, testing::ValuesIn(variant_recipes()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace metavox::test
