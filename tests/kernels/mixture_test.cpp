// The blocked sweep and the collapsed draw against their definitions: on each instruction set, in the emulator and on a
// real GPU.

#include "kernels/mixture.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/leverage.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

struct Shape {
  std::uint32_t rows;  ///< Of each colour and subject.
  int features;
  std::uint32_t subjects;
  int components;
  float pull;
};

constexpr std::array<Shape, 4> shapes{
    {{1, 1, 1, 1, 0}, {301, 10, 1, 7, 0}, {77, 3, 3, 40, 0.7F}, {45, 32, 2, 3, 1.5F}}};

/// Random rows, and components that overlap, in every second slot.
struct Sweeps {
  explicit Sweeps(const Shape& of) : shape(of), problem{of.features, of.subjects} {
    const std::uint32_t half = shape.rows * shape.subjects;
    for (std::uint32_t first = 0; first < (shape.pull != 0 ? 2 : 1) * half; first += shape.rows) {
      problem.segments.push_back({first, first + shape.rows, first % half / shape.rows, first / half});
      problem.subject_of.resize(first + shape.rows, problem.segments.back().subject);
    }
    while (problem.values.size() < problem.rows() * shape.features)
      problem.values.push_back(static_cast<float>(std::round(normal() / feature_step) * feature_step));
    if (shape.pull != 0) link(half);
    for (int k = 0; k < shape.components; ++k) {
      components.push_back(static_cast<float>(2 * k));
      while (components.size() % stride() != 0)
        components.push_back(normal() / std::sqrt(2.0F * shape.features * shape.features));
    }
  }

  float normal() { return std::normal_distribution<float>()(engine); }
  [[nodiscard]] int stride() const { return static_cast<int>(problem.moment_count() + shape.subjects); }
  [[nodiscard]] ComponentView view() const {
    return {components.data(), shape.components, stride(), shape.features, shape.pull};
  }

  void link(std::uint32_t half) {
    problem.neighbours.resize(2 * std::size_t{half});
    for (Neighbours& own : problem.neighbours) own.fill(2 * half);
    for (std::uint32_t row = 0; row < half; ++row) {
      for (std::uint32_t face = 0; face < face_count && row % shape.rows + face < shape.rows; ++face) {
        problem.neighbours[row][face] = half + row + face;
        problem.neighbours[half + row + face][face] = row;
      }
    }
  }

  [[nodiscard]] Assignment assignment_of(std::vector<Slot> labels) const {
    Assignment state{std::move(labels), std::vector<double>(2 * std::size_t{1} * shape.components * shape.subjects *
                                                            problem.moment_count())};
    for (std::size_t row = 0; row < problem.rows(); ++row) {
      double* sums =
          &state.moments[(state.labels[row] * shape.subjects + problem.subject_of[row]) * problem.moment_count()];
      for (int i = 0; i <= shape.features; ++i) {
        for (int j = 0; j <= i; ++j) *sums++ += element(row, i) * element(row, j);
      }
      for (const std::uint32_t other : shape.pull != 0 ? problem.neighbours[row] : Neighbours())
        state.equal_pairs += shape.pull != 0 && other < row && state.labels[other] == state.labels[row] ? 1 : 0;
    }
    return state;
  }

  [[nodiscard]] double element(std::size_t row, int i) const { return i == 0 ? 1 : problem.row(row)[i - 1]; }

  /// The states before and after each of two sweeps.
  [[nodiscard]] std::vector<Assignment> run(const Backend& backend) const {
    std::vector<Slot> labels(problem.rows());
    labels.push_back(no_slot);
    std::vector<Assignment> states{assignment_of(labels)};
    const std::unique_ptr<BlockedSampler> sampler = backend.sampler(problem);
    sampler->put(states[0]);
    for (std::uint64_t sweep = 1; sweep <= 2; ++sweep) {
      Assignment state = states.back();
      sampler->sweep(view(), {5, sweep, 3}, state);
      sampler->get(state);
      states.push_back(std::move(state));
    }
    return states;
  }

  /// Serially and in double precision: the running sums of the components' chances.
  [[nodiscard]] std::vector<double> chances(std::size_t row, const std::vector<Slot>& labels) const {
    std::vector<double> sums{0};
    for (int k = 0; k < shape.components; ++k) {
      const float* own = view()[k];
      double cost = own[problem.moment_count() + problem.subject_of[row]];
      for (int i = 1; i <= shape.features; ++i) {
        double y = 0;
        for (int j = 0; j <= i; ++j) y += own[triangle(i) + j] * element(row, j);
        cost += y * y;
      }
      for (int face = 0; shape.pull != 0 && face < face_count; ++face)
        cost -= labels[problem.neighbours[row][face]] == 2 * k ? shape.pull : 0;
      sums.push_back(sums.back() + std::exp2(-cost));
    }
    const double total = sums.back();
    for (double& sum : sums) sum /= total;
    return sums;
  }

  void check(const Backend& backend) const {
    constexpr double rounding = 2e-5;  // Of the polynomial for 2^-q, squared, and of costs in single precision.
    const std::vector<Assignment> states = run(backend);
    const std::vector<Assignment> on_cpu = run(*make_cpu_backend(3));
    for (std::uint64_t sweep = 1; sweep <= 2; ++sweep) {
      const Assignment& state = states[sweep];
      ASSERT_EQ(state.labels, on_cpu[sweep].labels);
      EXPECT_EQ(state.moments, assignment_of(state.labels).moments);
      EXPECT_EQ(state.equal_pairs, assignment_of(state.labels).equal_pairs);
      std::vector<Slot> labels = states[sweep - 1].labels;
      for (std::uint32_t row = 0; row < problem.rows(); ++row) {
        const std::vector<double> sums = chances(row, labels);
        const double uniform = random_block(5, sweep, row / 4, 3)[row % 4] * 0x1p-32;
        labels[row] = state.labels[row];
        ASSERT_GE(uniform, sums.at(labels[row] / 2) - rounding) << "row " << row;
        ASSERT_LE(uniform, sums.at(labels[row] / 2 + 1) + rounding) << "row " << row;
      }
    }
  }

  Shape shape;
  MixtureProblem problem;
  std::vector<float> components;
  std::mt19937 engine{7};
};

class BlockedSweep : public testing::TestWithParam<Shape> {};

TEST_P(BlockedSweep, FollowsItsDefinitionOnEveryInstructionSet) {
  const Sweeps sweeps(GetParam());
  const std::vector<Slot> best = sweeps.run(*make_cpu_backend(1)).back().labels;
  for_each_instruction_set([&] {
    sweeps.check(*make_cpu_backend(1));
    EXPECT_EQ(sweeps.run(*make_cpu_backend(1)).back().labels, best);
  });
}

TEST_P(BlockedSweep, FollowsItsDefinitionInTheEmulator) {
  for (const bool reversed : {false, true}) {
    // With little memory, a colour takes several launches.
    const EmulatorScope scope(
        {.reverse_order = reversed, .memory = std::size_t{1} << (reversed ? 22 : 28), .hidden_memory = 0});
    Sweeps(GetParam()).check(*emulated_module().open(0));
  }
  EXPECT_EQ(emulator::allocated_bytes(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Shapes, BlockedSweep, testing::ValuesIn(shapes));

TEST(BlockedSweepParts, GiveTheSameRowsOnManyThreadsAndInManyLaunches) {
  const EmulatorScope scope({.memory = std::size_t{1} << 22});
  Sweeps({2500, 2, 1, 4, 0.5F}).check(*emulated_module().open(0));
}

TEST(BlockedSweepFailures, AreAllReported) {
  const Sweeps sweeps({20, 2, 1, 2, 0.5F});
  const std::unique_ptr<Backend> gpu = emulated_module().open(0);
  int calls = 0;
  for (bool fails = true; fails; ++calls) {
    const EmulatorScope scope({.calls_until_failure = calls});
    try {
      static_cast<void>(sweeps.run(*gpu));
      fails = false;
      EXPECT_GE(emulator::settings.calls_until_failure, 0) << "call " << calls << " failed unnoticed";
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("planted failure"));
    }
  }
  EXPECT_GT(calls, 20);
}

class RealGpuMixture : public OnRealGpu<Shape> {};

TEST_P(RealGpuMixture, FollowsItsDefinition) { Sweeps(GetParam()).check(*gpu); }

INSTANTIATE_TEST_SUITE_P(RealGpuMixture, RealGpuMixture,
                         testing::Values(shapes[2], shapes[1], shapes[3], Shape{150000, 10, 2, 12, 0.7F}));

TEST(ClusterBank, DrawsByTheWeightsOfItsDefinition) {
  constexpr int features = 9;
  constexpr Slot slots = 11;
  constexpr Slot own = 9;
  for_each_instruction_set([&] {
    std::mt19937 engine(3);
    const auto random_row = [&] {
      std::array<float, features> row{};
      for (float& value : row) value = std::normal_distribution<float>(0, 0.3F)(engine);
      return row;
    };
    const auto row = random_row();
    const std::array<Slot, face_count> neighbours{2, 2, no_slot, own, 10, no_slot};
    std::array<double, 16> priors{};
    std::vector<double> sums{0};
    ClusterBank bank(features);
    for (Slot slot = 0; slot < slots; ++slot) {
      // From A = 4 I, one row r gives the inverse (I - r r' / (4 + r' r)) / 4.
      std::vector<double> start(triangle(features + 1));
      for (int i = 0; i <= features; ++i) start[triangle(i) + i] = 0.25;
      InverseMoments inverse(features);
      inverse.set(start.data());
      const auto added = random_row();
      inverse.leverage(added.data());
      inverse.change(1);
      const auto dot = [](const auto& a, const auto& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 1.0, std::plus(), std::multiplies<double>());
      };
      const double leverage = (dot(row, row) - dot(row, added) * dot(row, added) / (4 + dot(added, added))) / 4;
      EXPECT_NEAR(inverse.leverage(row.data()), leverage, 1e-14);
      bank.set(slot, inverse, {0.1 * slot, -3});
      priors[slot] = slot % 4;
      priors[own] = 5;
      const double weight = slot == own ? 4 * std::exp(-1) * std::pow(1 - leverage, 2)
                                        : priors[slot] * std::exp(0.1 * slot) * std::pow(1 + leverage, -3);
      sums.push_back(sums.back() + weight * std::exp(0.4 * std::ranges::count(neighbours, slot)));
    }
    for (Slot slot = 0; slot < slots; ++slot) {
      for (const double sum : {sums[slot] + 1e-9, sums[slot + 1] - 1e-9}) {
        if (priors[slot] == 0) continue;
        EXPECT_EQ(bank.draw({row.data(), slots, priors.data(), own, {-1, 2}, &neighbours, 0.4, sum / sums.back()}),
                  slot);
      }
    }
  });
}

}  // namespace
}  // namespace metavox::test
