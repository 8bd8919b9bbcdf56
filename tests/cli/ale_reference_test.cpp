// The ale command against GingerALE, NiMARE and a float64 computation.

#include <numeric>

#include "host/literature/gather.hpp"
#include "host/meta/main_effect.hpp"
#include "io/foci/open.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/support/images.hpp"
#include "tests/support/results.hpp"

namespace metavox::test {
namespace {

using AleReference = WithPublicData;

TEST_F(AleReference, MatchesGingeraleOnItsOwnFlippedGrid) {
  succeed({"ale", shared("data/foci/pain.txt"), "-o", at("out"), "--permutations", "0", "--mask",
           shared("data/masks/mni152_2mm_x_flipped.nii.gz")});
  const StoredImage stat(at("out/stat.nii.gz"));
  const StoredImage their_stat(shared("reference/ale/gingerale_pain_ALE.nii.gz"));
  ASSERT_EQ(stat.mm(1), their_stat.mm(1));
  const double peak = *std::ranges::max_element(their_stat.values);
  for (std::size_t i = 0; i < stat.values.size(); ++i) {
    ASSERT_NEAR(stat.values[i], their_stat.values[i], 5e-4 * peak) << i;
  }
}

TEST_F(AleReference, MatchesTheFloat64Values) {
  const Json cases = json_of(shared("reference/ale/expected.json"));
  ASSERT_EQ(cases.size(), 4);
  for (const auto& entry : cases.items()) {
    const std::string& name = entry.key();
    const Json& expected = entry.value();
    SCOPED_TRACE(name);
    const std::string size = name.substr(name.size() - 4, 1);
    // An alpha of 1 lists every cluster that is larger than one of the null's.
    succeed({"ale", shared("data/foci/" + name.substr(0, name.find(' '))), "-o", at("out"), "--force", "--voxel-size",
             size, "--permutations", "30", "--alpha", "1"});
    const Json run = json_of(at("out/run.json"));
    EXPECT_EQ(run["experiments"], expected["experiments"]);
    EXPECT_EQ(run["foci"], expected["foci"]);
    const double forming = run["thresholds"]["cluster_forming"];
    EXPECT_NEAR(forming / expected["cluster_forming"].get<double>(), 1, 2e-3);

    const StoredImage stat(at("out/stat.nii.gz"));
    const auto peak = std::ranges::max_element(stat.values);
    EXPECT_NEAR(*peak / expected["max"].get<double>(), 1, 5e-4);
    EXPECT_EQ(stat.mm(peak - stat.values.begin()), expected["peak_mm"].get<Vec3>());
    EXPECT_NEAR(std::reduce(stat.values.begin(), stat.values.end()) / expected["sum"].get<double>(), 1, 5e-4);
    const auto above = std::ranges::count_if(stat.values, [&](double value) { return value > forming; });
    EXPECT_NEAR(above / expected["voxels_above"].get<double>(), 1, 2e-3);
    const std::vector<double> volumes = dataset_of(at("out/result.h5"), "clusters/volume_mm3");
    for (int i = 0; i < 3; ++i) {
      EXPECT_NEAR(volumes.at(i) / std::pow(std::stod(size), 3) / expected["largest_clusters"][i].get<double>(), 1,
                  5e-3);
    }
  }
}

using AleNull = InScratch;

TEST_F(AleNull, UncorrectedPMatchesAFarFinerConvolution) {
  Findings findings;
  InputFiles files;
  const Sources sources = open_sources({file("pain.txt", example_foci())}, files, findings);
  const Mask mask = built_in_mask(2, SpaceConversion(), 1);
  const Gathered input = gather_foci(select_all(sources), {}, SpaceConversion(), false, mask, findings);
  const MainEffectModel model(input.experiments, mask, {}, 1);
  // From NumPy in double precision, with uncut kernels and bins of 5e-7.
  const std::map<double, double> p_of_ale{{0.002, 0.168632},    {0.005, 0.0421063},  {0.01, 0.00174736},
                                          {0.015, 5.35185e-05}, {0.02, 1.27069e-06}, {0.03, 3.25773e-10}};
  for (const auto& [value, p] : p_of_ale)
    EXPECT_NEAR(model.voxel_null.log_p(-std::log1p(-value)), std::log(p), 5e-3) << value;
}

TEST_F(AleNull, AgreesWithNimareWithinMonteCarloError) {
  // The example's foci all lie on voxel centres, as NiMARE needs. Its quantiles are from 5,000 permutations.
  succeed({"ale", file("pain.txt", succeed({"example"})), "-o", at("out"), "--permutations", "20000"});
  const std::map<std::string, std::array<double, 3>> nimare{{"null/max_stat", {0.01692, 0.02095, 0.02302}},
                                                            {"null/max_size", {54, 105, 145}},
                                                            {"null/max_mass", {0.119, 0.327, 0.460}}};
  constexpr std::array levels{0.5, 0.95, 0.99};
  for (const auto& [name, quantiles] : nimare) {
    std::vector<double> null = dataset_of(at("out/result.h5"), name.c_str());
    std::ranges::sort(null);
    for (std::size_t i = 0; i < levels.size(); ++i) {
      const double error = 3.5 * std::sqrt(levels[i] * (1 - levels[i]) * (1 / 5000.0 + 1 / 20000.0));
      EXPECT_GE(quantiles[i], null[std::lround(20000 * (levels[i] - error))]) << name << " " << levels[i];
      EXPECT_LE(quantiles[i], null[std::lround(20000 * (levels[i] + error))]) << name << " " << levels[i];
    }
  }
}

}  // namespace
}  // namespace metavox::test
