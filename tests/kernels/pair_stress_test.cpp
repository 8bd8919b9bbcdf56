// Sammon's sums against their definition: on each instruction set, in the emulator and on a real GPU.

#include "kernels/pair_stress.hpp"

#include <random>

#include "kernels/cpu/cpu_backend.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

void check(const Backend& backend, std::size_t rows, std::size_t anchors, std::size_t columns) {
  std::mt19937 random(1);
  const auto draw = [&] { return static_cast<float>(random() % 2001) / 1000 - 1; };
  std::vector<float> values(anchors * columns);
  std::vector<PairStress::Place> places(anchors);
  std::ranges::generate(values, draw);
  std::ranges::generate(places, [&] { return PairStress::Place{draw(), draw()}; });
  places[1] = places[0];
  std::vector<PairSums> sums(rows);
  const auto pairs = backend.pair_stress({std::span(values).first(rows * columns), columns}, {values, columns});
  for (int call = 0; call < 2; ++call) pairs->add_up(std::span(places).first(rows), places, sums);
  for (std::size_t i = 0; i < rows; i += 1 + rows / 50) {
    PairSums plain{};
    double pulls = 0;
    for (std::size_t j = 0; j < anchors; ++j) {
      double square = 0;
      for (std::size_t k = 0; k < columns; ++k)
        square += std::pow(1.0 * values[i * columns + k] - values[j * columns + k], 2);
      if (square == 0) continue;
      const double wanted = std::sqrt(square), dx = places[i][0] - places[j][0], dy = places[i][1] - places[j][1];
      const double shown = std::max(std::hypot(dx, dy), 1e-12), pull = (shown - wanted) / (shown * wanted);
      plain = {plain.stress + std::pow(shown - wanted, 2) / wanted, plain.x + pull * dx, plain.y + pull * dy,
               plain.weight + 1 / wanted, plain.distances + wanted};
      pulls += 1 + shown / wanted;
    }
    constexpr double rounding = 1e-5;  // Of sums of some hundred terms in single precision.
    EXPECT_NEAR(sums[i].stress, plain.stress, rounding * plain.stress);
    EXPECT_NEAR(sums[i].x, plain.x, rounding * pulls);
    EXPECT_NEAR(sums[i].y, plain.y, rounding * pulls);
    EXPECT_NEAR(sums[i].weight, plain.weight, rounding * plain.weight);
    EXPECT_NEAR(sums[i].distances, plain.distances, rounding * plain.distances);
  }
}

void check_shapes(const Backend& backend) {
  check(backend, 3, 3, 2);
  check(backend, 5, 1301, 10);
  check(backend, 515, 517, 3);
  check(backend, 20, 67, 131);
}

TEST(PairStress, MatchesItsDefinitionOnEveryInstructionSet) {
  for_each_instruction_set([] { check_shapes(*make_cpu_backend(3)); });
}

TEST(PairStress, MatchesItsDefinitionInTheEmulator) {
  for (const bool is_reversed : {false, true}) {
    const EmulatorScope scope({.reverse_order = is_reversed});
    check_shapes(*emulated_module().open(0));
  }
}

class RealGpuPairs : public OnRealGpu<std::size_t> {};

TEST_P(RealGpuPairs, MatchTheirDefinition) {
  check_shapes(*gpu);
  check(*gpu, GetParam(), GetParam(), 10);
}

INSTANTIATE_TEST_SUITE_P(, RealGpuPairs, testing::Values(1000, 100'000));

}  // namespace
}  // namespace metavox::test
