#include <fmt/format.h>

#include <random>

#include "host/inference/fdr.hpp"
#include "host/literature/gather.hpp"
#include "io/foci/open.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/calibration/calibration.hpp"

namespace metavox::test {

FociSet random_foci(const Mask& mask, double lattice, unsigned seed) {
  std::mt19937 random(seed);
  FociSet experiments(20);
  for (FociGroup& experiment : experiments) {
    experiment.subjects = std::uniform_int_distribution(10, 40)(random);
    experiment.foci.resize(std::uniform_int_distribution(1, 25)(random));
    for (Vec3& focus : experiment.foci) {
      do {
        for (double& coordinate : focus) {
          coordinate = std::uniform_real_distribution(-130.0, 130.0)(random);
          if (lattice > 0) coordinate = lattice * std::round(coordinate / lattice);
        }
      } while (!mask.contains(focus));
    }
  }
  return experiments;
}

FociSet real_studies(const char* name) {
  const char* folder = std::getenv("METAVOX_TEST_DATA");
  if (folder == nullptr) {
    fmt::print(stderr, "METAVOX_TEST_DATA is not set: the designs on {} are skipped\n", name);
    return {};
  }
  InputFiles files;
  Findings findings;
  const Sources sources = open_sources({Path(folder) / "data/foci" / name}, files, findings);
  return gather_foci(select_all(sources), {}, SpaceConversion(), false, built_in_mask(2, SpaceConversion(), 1),
                     findings)
      .experiments;
}

FociSet drawn_from(FociSet all, std::size_t count, Random& random) {
  random.choose(std::span(all), count);
  all.resize(count);
  return all;
}

std::string Split::name() const { return fmt::format("{}{} against {}", a, thinned ? " thinned" : "", b); }

std::array<FociSet, 2> Split::groups(FociSet all, Random& random) const {
  const FociSet second(all.begin() + static_cast<std::ptrdiff_t>(a), all.end());
  all.resize(a);
  for (FociGroup& experiment : all) {
    if (!thinned) continue;
    random.choose(std::span(experiment.foci), experiment.foci.size());
    experiment.foci.resize(divide_up<std::size_t>(experiment.foci.size(), 3));
  }
  return {all, second};
}

const std::vector<Statistic> all_corrections{{"Voxel", true}, {"Cluster size", false}, {"Cluster mass", true},
                                             {"TFCE", true},  {"FDR", false},          {"Dependent FDR", false}};

std::vector<double> smallest_p(const Inference& inference, const std::function<double(std::size_t)>& log_p) {
  std::vector<double> p(4, 1);
  for (const FweResult& fwe : inference.sides) {
    p = {std::min(p[0], fwe.max_value.p(std::ranges::max(fwe.values))),
         std::min(p[1], std::ranges::min(fwe.size_p_of_label)), std::min(p[2], std::ranges::min(fwe.mass_p_of_label)),
         std::min(p[3], fwe.max_tfce.p(std::ranges::max(fwe.tfce)))};
  }
  for (const bool dependent : {false, true}) {
    std::vector<float> adjusted(inference.sides[0].values.size());
    for (std::size_t voxel = 0; voxel < adjusted.size(); ++voxel) adjusted[voxel] = static_cast<float>(log_p(voxel));
    adjust_for_fdr(adjusted, adjusted.size(), dependent);
    p.push_back(std::exp(std::ranges::min(adjusted)));
  }
  return p;
}

std::vector<double> smallest_p(unsigned seed, double cluster_forming_p,
                               const std::function<TallyResult(const InferenceOptions&)>& test) {
  const TallyResult longer =
      test({.permutations = 2000, .seed = seed, .cluster_forming_p = 0.01, .correction = Correction::voxel});
  return smallest_p(test({200, seed, cluster_forming_p, 0.05, Correction::tfce}).inference,
                    [&](std::size_t voxel) { return std::log(longer.p(voxel)); });
}

}  // namespace metavox::test
