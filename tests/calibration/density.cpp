#include "host/density/contrast.hpp"
#include "host/density/kde.hpp"
#include "host/model/region.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/calibration/calibration.hpp"

namespace metavox::test {
namespace {

const Box frontal{{-62, 14, -22}, {-26, 46, 8}};  // The left inferior frontal gyrus.

FociSet in_box(FociSet experiments) {
  keep_foci(experiments, [](const Vec3& mm) { return frontal.contains(mm); });
  return experiments;
}

/// Each experiment has from 1 to `most_foci` foci of one skewed normal distribution.
FociSet simulated(std::size_t count, std::size_t most_foci, Random& random) {
  const Matrix3 root = Spectrum(symmetric(std::array<double, 6>{25, 5, -4, 36, -6, 30})).power(0.5);
  FociSet experiments(count);
  for (FociGroup& experiment : experiments) {
    experiment.foci.resize(1 + random.below(most_foci));
    for (Vec3& mm : experiment.foci)
      mm = as_array(Vector3(-44, 30, -7) + root * as_vector({random.normal(), random.normal(), random.normal()}));
  }
  return experiments;
}

void add_contrasts(Calibration& calibration, const std::string& data, const Mask& mask,
                   const std::vector<Split>& splits, const std::function<FociSet(std::size_t, Random&)>& draw) {
  for (const Split& split : splits) {
    calibration.add(
        data + ": " + split.name(),
        [&](unsigned seed) {
          Random random(seed, Stream::simulation);
          const std::array groups = split.groups(draw(split.a + split.b, random), random);
          return smallest_p(seed, 0.01, [&](const InferenceOptions& options) {
            return density_contrast(groups[0], groups[1], mask, {.shuffles{options}}, {}).test;
          });
        },
        split.thinned);
  }
}

auto drawing_from(const FociSet& all) {
  return [&all](std::size_t count, Random& random) { return drawn_from(all, count, random); };
}

}  // namespace

void calibrate_kde(Calibration& calibration) {
  calibration.start_table({{"Voxel", true}});
  const Mask region = frontal.mask(2, Space::mni);
  const Mask brain = built_in_mask(6, SpaceConversion(), 1);
  for (const auto& design :
       {std::pair("Random foci in a box, 2 mm", &region), std::pair("Random foci in the brain, 6 mm", &brain)}) {
    calibration.add(design.first, [&](unsigned seed) {
      return std::vector{
          kde(random_foci(*design.second, 0, seed), *design.second, {.inference{.permutations = 200, .seed = seed}}, {})
              .inference.survivors->min_p};
    });
  }
  const FociSet background = in_box(real_studies("memory-1000.txt"));
  if (background.empty()) return;
  calibration.add("40 real studies in the box against their corpus, 2 mm", [&](unsigned seed) {
    Random random(seed, Stream::simulation);
    return std::vector{kde(drawing_from(background)(40, random), region,
                           {.inference{.permutations = 200, .seed = seed}, .background = &background}, {})
                           .inference.survivors->min_p};
  });
}

void calibrate_contrast(Calibration& calibration) {
  calibration.start_table(all_corrections);
  const Mask region = frontal.mask(2, Space::mni);
  add_contrasts(calibration, "Simulated, one focus each", region, {{50, 50}, {15, 85}},
                [](std::size_t count, Random& random) { return simulated(count, 1, random); });
  add_contrasts(calibration, "Simulated, 1 to 12 foci each", region, {{50, 50, true}},
                [](std::size_t count, Random& random) { return simulated(count, 12, random); });
  const Mask brain = built_in_mask(6, SpaceConversion(), 1);
  const FociSet whole = real_studies("memory-1000.txt");
  if (whole.empty()) return;
  const std::vector<Split> splits{{60, 60}, {20, 100}, {60, 60, true}, {20, 100, true}};
  const FociSet regional = in_box(whole);
  add_contrasts(calibration, "Real studies in the box", region, splits, drawing_from(regional));
  add_contrasts(calibration, "Real studies in the brain", brain, splits, drawing_from(whole));
  const FociSet reward = real_studies("reward-100.txt");
  add_contrasts(calibration, "Reward studies in the brain", brain, {{50, 50, true}}, drawing_from(reward));
}

}  // namespace metavox::test
