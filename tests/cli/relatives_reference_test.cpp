// MKDA, KDA, their FDR and the contrasts' maps against NiMARE 0.22.1, with foci on voxel centres.

#include <fmt/format.h>

#include <numeric>

#include "tests/support/commands.hpp"

namespace metavox::test {
namespace {

class NimareReference : public Commands<WithPublicData> {
 protected:
  struct Map {
    std::string name;
    double sum;                    ///< Over the mask.
    std::array<double, 3> values;  ///< At the insula, the accumbens and the parietal cortex.
  };

  void SetUp() override {
    WithPublicData::SetUp();
    if (IsSkipped()) return;
    file("pain.txt", text_of(shared("data/foci/pain.txt")));
    const std::string reward = file("reward.txt", text_of(shared("data/foci/reward-100.txt")));
    std::string even;
    const std::string text = text_of(reward);
    for (const std::string_view line : split(text, "\n")) {
      if (line.starts_with("//")) {
        even += std::string(line) + "\n";
        continue;
      }
      for (const std::string_view cell : split(line, " \t"))
        even += fmt::format("{} ", 2 * std::floor(parse_number(cell).value() / 2 + 0.5));
      even += "\n";
    }
    file("even.txt", even);
  }

  void expect(const std::string& command, const std::vector<Map>& maps, double tolerance = 2e-6) {
    run(command + " --permutations 0");
    constexpr std::array<Vec3, 3> places{{{38, 4, 2}, {-10, 10, -6}, {-40, -30, 40}}};
    for (const Map& map : maps) {
      SCOPED_TRACE(command + ": " + map.name);
      const StoredImage found = image(map.name);
      EXPECT_NEAR(std::reduce(found.values.begin(), found.values.end()), map.sum, tolerance * std::abs(map.sum) + 0.02);
      for (int i = 0; i < 3; ++i)
        EXPECT_NEAR(found.at(places[i]), map.values[i], tolerance * std::max(1.0, std::abs(map.values[i])));
    }
  }
};

TEST_F(NimareReference, CountsTheirZAndTheirFdr) {
  expect("mkda @pain.txt --correction fdr", {{"stat", 108085, {9, 0, 0}},
                                             {"z", 62136.7515, {6.22707, 0, 0}},
                                             {"logp_corr-FDR_method-indep", 16677.4211, {6.438452, 0, 0}}});
  expect("mkda @even.txt", {{"stat", 1243826, {10, 61, 10}}, {"z", 140240.153, {1.719492, 15.688001, 1.719492}}});
  expect("kda @pain.txt --keep-repeats --correction fdr-dependent",
         {{"stat", 120650, {9, 0, 0}},
          {"z", 62391.0885, {4.900328, 0, 0}},
          {"logp_corr-FDR_method-negcorr", 4005.76006, {2.503439, 0, 0}}});
  expect("kda @even.txt --keep-repeats",
         {{"stat", 1656739, {12, 131, 16}}, {"z", 115504.499, {1.187553, 13.891803, 1.940725}}});
  // Each weight is rounded to 1/2048.
  expect("mkda @even.txt --weighted", {{"stat", 1251728.02, {10.812797, 60.915039, 9.781837}}}, 1 / 4096.0);
}

TEST_F(NimareReference, TheMapsOfBothContrasts) {
  expect("contrast --a @pain.txt --b @even.txt --method chi2",
         {{"z", -120062.571, {3.762316, -5.082666, -1.513007}},
          {"z_desc-uniformity", 0, {12.539643, -0.69567, -0.69567}},
          {"z_desc-uniformity_b", 0, {2.008171, 24.486935, 2.008171}},
          {"prob_desc-AgF", 5146.90488, {0.428571, 0, 0}},
          {"prob_desc-AgU", 12438.2599, {0.1, 0.61, 0.1}},
          {"prob_desc-FgA", 20175.7056, {0.473684, 0, 0}},
          {"prob_desc-FgA_prior", 38558.5422, {0.810811, 0, 0}}});
  // The programs cut their kernels differently.
  expect("contrast --a @pain.txt --b @even.txt --method ale", {{"stat", -2344.727, {0.013938, -0.186029, -0.017514}}},
         2e-4);
}

TEST_F(NimareReference, MkdasNullAgreesWithinMonteCarloError) {
  const Json thresholds = run("mkda @pain.txt")["thresholds"];
  EXPECT_EQ(thresholds["cluster_forming"], 4);
  EXPECT_EQ(thresholds["voxel_fwe"], 6);
  // NiMARE's 95th percentiles of 3,000 permutations.
  for (const auto& [name, value] : {std::pair("null/max_size", 90), std::pair("null/max_mass", 103)}) {
    const std::vector<double> null = dataset_of(at("out/result.h5"), name);
    const auto above = std::ranges::count_if(null, [limit = value](double own) { return own > limit; });
    EXPECT_NEAR(above / 1e4, 0.05, 3.5 * std::sqrt(0.05 * 0.95 * (1 / 3000.0 + 1 / 10000.0)));
  }
}

TEST_F(NimareReference, PainAgainstRewardHasClustersInBothDirections) {
  for (const std::string method : {"ale", "chi2"}) {
    run("contrast --a @pain.txt --b @reward.txt --permutations 1000 --method " + method);
    EXPECT_GT(image("z_thresholded").at({42, 0, 0}), 0);
    EXPECT_LT(image("z_thresholded").at({-10, 10, -6}), 0);
  }
}

}  // namespace
}  // namespace metavox::test
