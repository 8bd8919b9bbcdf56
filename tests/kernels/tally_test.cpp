// The nulls that differ from voxel to voxel.

#include "kernels/common/tfce.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/observed_field.hpp"
#include "tests/emulator/emulated_gpu.hpp"
#include "tests/support/density_cases.hpp"
#include "tests/support/real_gpu.hpp"
#include "tests/support/reference_ale.hpp"

namespace metavox::test {
namespace {

enum class Kind { densities, hazards, spheres, base_rate, balanced };

std::ostream& operator<<(std::ostream& out, Kind kind) {
  return out << std::array{"Densities", "Hazards", "Spheres", "BaseRate", "Balanced"}.at(
             static_cast<std::size_t>(kind));
}

using Values = std::vector<double>;

/// One small case as each kind of null, with the plain computation of its fields.
struct TallyCase {
  explicit TallyCase(Kind chosen, const Int3& size = {11, 10, 9})
      : kind(chosen),
        c({.name = "",
           .size = size,
           .fill = 0.8,
           .experiments = 14,
           .foci_each = 3,
           .sigma = {2.2, 2.2, 2.2},
           .beyond = 2,
           .kernel =
               kind == Kind::spheres ? ScatterCase::Recipe::Kernel::sphere : ScatterCase::Recipe::Kernel::gaussian}),
        other({.name = "", .size = size, .experiments = 5, .seed = 2}),
        own_field(observed_field(c.base.domain, c.base.kernels, 1)) {
    for (int level = 1; level < 6; ++level) heights.push_back(0.45F * static_cast<float>(level));
  }

  [[nodiscard]] bool is_shuffle() const { return kind < Kind::base_rate; }

  [[nodiscard]] TallyNull null() const {
    TallyNull made = c.shuffles();
    made.heights = heights;
    made.rule.z_at_threshold = 0.7F;
    made.rule.least_spread = 0.003F;
    made.rule.standardized = kind != Kind::densities;
    made.rule.connectivity = kind == Kind::hazards ? Connectivity::edges : Connectivity::faces;
    made.rule.sides = kind == Kind::base_rate ? 1 : 2;
    if (kind == Kind::hazards || kind == Kind::spheres) std::get<Shuffles>(made.fields).rows = &c.base.kernels;
    if (is_shuffle()) return made;
    Scatters scatters{{&c.base.kernels}, c.base.kernels.home, own_field, 5, {0.5F, 0.8F}};
    if (kind == Kind::balanced) scatters.sets.push_back(&other.kernels);
    made.fields = scatters;
    return made;
  }

  [[nodiscard]] TallyNull guarded() const {
    TallyNull made = null();
    if (auto* shuffles = std::get_if<Shuffles>(&made.fields))
      shuffles->scale = {0.5F, 0.3F, 0.4F, kind == Kind::spheres};
    return made;
  }

  [[nodiscard]] Values row(std::uint32_t experiment) const {
    Values values(c.base.voxels.size());
    const auto first = c.base.foci.begin() + 3 * experiment;
    const Field field = kind == Kind::spheres
                            ? reference_counts({first, first + 3}, c.base.kernels.sphere_weights, c.base.voxels)
                            : reference_hazards({first, first + 3}, c.base.voxels);
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t k = 0; kind == Kind::densities && k < 3; ++k)
        values[i] += c.density(c.base.voxels[i], 3 * experiment + k, true);
      if (kind != Kind::densities) values[i] = field.at(c.base.voxels[i]);
    }
    return values;
  }

  [[nodiscard]] Values weighted(std::span<const float> weights) const {
    while (rows.size() < weights.size()) rows.push_back(row(rows.size()));
    Values sums(c.base.voxels.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += weights[k] * rows[k][i];
    }
    return sums;
  }

  [[nodiscard]] Values sum_of(std::span<const std::uint32_t> members) const {
    std::vector<float> weights(c.chances.size());
    for (const std::uint32_t member : members) weights[member] = 1;
    return weighted(weights);
  }

  [[nodiscard]] Values field(std::uint64_t permutation) const {
    if (is_shuffle()) {
      std::vector<std::uint32_t> members(c.observed.size());
      c.draw()(permutation, members);
      return sum_of(members);
    }
    const auto scattered = [&](const ScatterCase& set, std::uint32_t stream) {
      const std::vector<Int3>& all = c.base.kernels.home;
      std::vector<Int3> places;
      places.reserve(set.foci.size());
      for (std::uint32_t i = 0; i < set.foci.size(); ++i)
        places.push_back(all[random_block(5, permutation, i / 4, stream)[i % 4] * all.size() >> 32]);
      const std::vector<float> values = observed_field(c.base.domain, set.moved_to(places), 1);
      return Values(values.begin(), values.end());
    };
    Values values = scattered(c.base, 0);
    for (std::size_t i = 0; const double b : kind == Kind::balanced ? scattered(other, 1) : Values()) {
      values[i] = std::exp(-0.8 * b) - std::exp(-0.5 * values[i]);
      ++i;
    }
    return values;
  }

  Kind kind;
  DensityCase c;
  ScatterCase other;
  std::vector<float> own_field, heights;
  mutable std::vector<Values> rows;
};

/// One side of a test, as the documentation defines it.
struct PlainSide {
  PlainSide(const TallyCase& given, int side) : t(given), sign(side == 0 ? 1 : -1), factor(t.is_shuffle() ? 0.5 : 1) {
    std::vector<Values> pilots;
    for (std::uint32_t i = 0; i < t.null().rule.pilots; ++i) pilots.push_back(t.field(first_pilot + i));
    const Values means = t.is_shuffle() ? t.weighted(t.c.chances) : Values();
    const Values even = t.is_shuffle() ? t.weighted(std::vector(t.c.chances.size(), 0.3F)) : Values();
    for (std::size_t voxel = 0; voxel < t.own_field.size(); ++voxel) {
      Values own;
      for (const Values& pilot : pilots) own.push_back(sign * pilot[voxel]);
      std::ranges::sort(own, std::greater());
      threshold.push_back(own[pilot_rank - 1]);
      mean.push_back(t.is_shuffle() ? sign * means[voxel]
                                    : std::reduce(own.begin(), own.end()) / static_cast<double>(own.size()));
      if (const TallyRule rule = t.null().rule; rule.standardized)
        threshold.back() = std::max(threshold.back(), mean.back() + rule.least_spread / factor);
      margin.push_back(t.is_shuffle() ? std::max(0.0, sign * even[voxel] - mean.back()) : 0);
    }
  }

  void check(const Values& values, const NullSummary& found) const {
    const TallyRule rule = t.null().rule;
    Values excesses;
    Values z;
    double greatest = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double statistic = (sign * values[i] - mean[i] - margin[i]) * factor;
      excesses.push_back((sign * values[i] - threshold[i] - margin[i]) * factor);
      z.push_back(statistic * rule.z_at_threshold /
                  std::max<double>((threshold[i] - mean[i]) * factor, rule.least_spread));
      greatest = std::max(greatest, rule.standardized ? z.back() : statistic);
    }
    EXPECT_NEAR(found.max_value, greatest, 2e-3 * greatest);
    const Field field = t.c.base.field_of(excesses);
    std::size_t size = 0;
    double mass = 0;
    for (const ReferenceCluster& cluster : reference_clusters(field, 0, rule.connectivity)) {
      size = std::max(size, cluster.voxels.size());
      mass = std::max(mass, std::accumulate(cluster.voxels.begin(), cluster.voxels.end(), 0.0,
                                            [&](double sum, const Int3& voxel) { return sum + field.at(voxel); }));
    }
    // A voxel within rounding of its threshold may fall either way.
    EXPECT_NEAR(found.max_size, size, t.kind == Kind::balanced ? 1 : 0);
    EXPECT_NEAR(rule.clusters().plain_mass(found.max_mass), mass, 1e-5 * static_cast<double>(size));
    double tfce = 0;
    for (const auto& entry : reference_tfce(t.c.base.field_of(z), t.heights, rule.connectivity))
      tfce = std::max(tfce, entry.second);
    EXPECT_NEAR(plain_tfce(found.max_tfce), tfce, 0.01 * tfce + 1e-5);
  }

  const TallyCase& t;
  double sign, factor;
  Values mean, threshold, margin;
};

const auto kinds = testing::Values(Kind::densities, Kind::hazards, Kind::spheres, Kind::base_rate, Kind::balanced);

using Tally = testing::TestWithParam<Kind>;

TEST_P(Tally, MatchesAPlainPermutationTest) {
  constexpr std::size_t permutations = 8;
  const TallyCase t(GetParam());
  const TallyOutputs found(*make_cpu_backend(2), t.null(), permutations, 3);
  const Values observed = t.is_shuffle() ? t.sum_of(t.c.observed) : Values(t.own_field.begin(), t.own_field.end());
  const int sides = t.null().rule.sides;
  const std::vector<std::uint32_t> places = t.c.base.domain.live_places();
  for (int side = 0; side < sides; ++side) {
    const PlainSide plain(t, side);
    std::vector<std::array<std::uint32_t, 2>> reached(observed.size());
    for (std::size_t i = 0; i < permutations; ++i) {
      const Values values = t.field(i);
      plain.check(values, found.summaries[sides * i + side]);
      for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
        const double gain = plain.sign * (values[voxel] - observed[voxel]) + plain.margin[voxel];
        reached[voxel][0] += gain > 1e-5 || gain == 0 ? 1 : 0;
        reached[voxel][1] += gain > -1e-5 ? 1 : 0;
      }
    }
    for (std::size_t voxel = 0; const Int3& at : t.c.base.voxels) {
      const TallyBrick& brick =
          found.bricks[places[flat_index({at[0] / 4, at[1] / 4, at[2] / 4}, t.c.base.domain.bricks)]];
      const std::uint32_t count = brick.sides[side].at_least[brick_element(at[0] % 4, at[1] % 4, at[2] % 4)];
      ASSERT_GE(count, reached[voxel][0]);
      ASSERT_LE(count, reached[voxel++][1]);
    }
  }
}

TEST(Guard, TakesTheLesserOfBothDifferences) {
  // Of 100, the blocks expect 16, and the group's share of foci 25.
  const auto tested = [](int side, float observed, float share) {
    return guarded_sum(side, {1, share, 0.25F}, 1, {16, 100, observed});
  };
  EXPECT_EQ(tested(0, 49, 0.25F), 36);
  EXPECT_EQ(tested(0, 25, 0.25F), 16);
  EXPECT_EQ(tested(1, 4, 0.25F), 4);
  EXPECT_EQ(tested(0, 49, 0.5F), 16);
}

TEST_P(Tally, HasTheSameBitsOnEveryInstructionSetThreadCountAndBatch) {
  const TallyCase t(GetParam());
  TallyNull null = t.guarded();
  null.rule.pilots = 999;  // More than a batch of scatters.
  const TallyOutputs expected(*make_cpu_backend(1), null, 70, 70);
  for_each_instruction_set([&] { TallyOutputs(*make_cpu_backend(3), null, 70, 9).expect_bits_of(expected); });
}

TEST_P(Tally, HasTheBitsOfTheCpuInTheEmulatorHoweverShortTheMemory) {
  const TallyCase t(GetParam(), {9, 7, 10});
  for (const std::size_t hidden : {0, 1 << 22}) {
    TallyNull null = hidden == 0 ? t.guarded() : t.null();
    if (GetParam() == Kind::balanced && hidden > 0) {
      null.rule = {};
      null.heights = {};
    }
    const EmulatorScope scope({.reverse_order = hidden == 0,
                               .memory = hidden + (GetParam() >= Kind::base_rate ? 400'000 : 260'000),
                               .hidden_memory = hidden});
    TallyOutputs(*emulated_module().open(0), null, 35, 35)
        .expect_bits_of(TallyOutputs(*make_cpu_backend(1), null, 35, 35));
    EXPECT_EQ(emulator::allocated_bytes(), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, Tally, kinds, testing::PrintToStringParamName());

using RealGpuTally = OnRealGpu<Kind>;

TEST_P(RealGpuTally, HasTheBitsOfTheCpu) {
  const TallyCase t(GetParam(), {37, 30, 33});
  TallyOutputs(*gpu, t.guarded(), 300, 170).expect_bits_of(TallyOutputs(*make_cpu_backend(4), t.guarded(), 300, 300));
}

INSTANTIATE_TEST_SUITE_P(, RealGpuTally, kinds, testing::PrintToStringParamName());

}  // namespace
}  // namespace metavox::test
