#include <fmt/format.h>

#include <numeric>

#include "host/meta/decoding.hpp"
#include "host/meta/group_contrast.hpp"
#include "host/meta/scale.hpp"
#include "host/meta/term_maps.hpp"
#include "io/inputs/built_in.hpp"
#include "tests/calibration/calibration.hpp"

namespace metavox::test {
namespace {

const std::vector<Split> splits{{60, 60}, {20, 100}, {60, 60, true}, {20, 100, true}, {100, 20, true}};

Mask brain(double voxel_size) { return built_in_mask(voxel_size, SpaceConversion(), 1); }

/// Counts have ties.
std::vector<Statistic> corrections_of(Method method) {
  std::vector<Statistic> statistics = all_corrections;
  statistics[0].exact = statistics[2].exact = method == Method::ale;
  return statistics;
}

Term random_term(std::size_t size, std::size_t experiments, Random& random) {
  Term term{"", std::vector<std::uint32_t>(experiments)};
  std::iota(term.members.begin(), term.members.end(), 0);
  random.choose(std::span(term.members), size);
  term.members.resize(size);
  return term;
}

}  // namespace

void calibrate_main_effect(Calibration& calibration, Method method) {
  const auto add = [&](double size, const char* places, double lattice, bool weighted,
                       Connectivity connectivity = Connectivity::faces) {
    const Mask mask = brain(size);
    calibration.add(fmt::format("{} mm, foci {}{}", size, places, weighted ? ", weighted" : ""), [&](unsigned seed) {
      const MainEffect effect = main_effect(
          random_foci(mask, lattice, seed), mask,
          {{.method = method, .weighted = weighted},
           {.permutations = 200, .seed = seed, .correction = Correction::tfce, .connectivity = connectivity}},
          {});
      return smallest_p(effect.inference, [&](std::size_t voxel) { return effect.model.log_p(voxel); });
    });
  };
  calibration.start_table(corrections_of(method));
  add(2, "on whole millimetres", 1, false);
  add(4, "anywhere", 0, false);
  add(4, "on voxel centres", 4, false);
  if (method == Method::mkda) add(4, "on whole millimetres", 1, true);
  if (method == Method::mkda) add(4, "anywhere, 18 neighbours", 0, false, Connectivity::edges);
  if (method == Method::ale) add(4, "anywhere, 26 neighbours", 0, false, Connectivity::corners);
}

void calibrate_scale(Calibration& calibration) {
  calibration.start_table(all_corrections);
  const FociSet background = real_studies("memory-1000.txt");
  if (background.empty()) return;
  std::vector<Vec3> foci;
  for (const FociGroup& experiment : background)
    foci.insert(foci.end(), experiment.foci.begin(), experiment.foci.end());
  const Mask mask = brain(6);
  const auto test = [&](const FociSet& experiments, unsigned seed) {
    return smallest_p(seed, 0.001, [&](const InferenceOptions& options) {
      return scale(experiments, background, mask, {{}, options}, {}).test;
    });
  };
  calibration.add("20 experiments of foci drawn from the background", [&](unsigned seed) {
    Random random(seed, Stream::simulation);
    FociSet experiments = random_foci(mask, 0, seed);
    for (FociGroup& experiment : experiments) {
      for (Vec3& mm : experiment.foci) mm = foci[random.below(foci.size())];
    }
    return test(experiments, seed);
  });
  calibration.add(
      "20 whole studies drawn from the background",
      [&](unsigned seed) {
        Random random(seed, Stream::simulation);
        return test(drawn_from(background, 20, random), seed);
      },
      true);
}

void calibrate_group_contrast(Calibration& calibration, Method method) {
  calibration.start_table(corrections_of(method));
  const Mask mask = brain(6);
  for (const auto& [name, designs] :
       {std::pair("memory-1000.txt", splits), std::pair("reward-100.txt", std::vector<Split>{{50, 50, true}})}) {
    const FociSet all = real_studies(name);
    for (const Split& split : all.empty() ? std::vector<Split>() : designs) {
      calibration.add(
          fmt::format("{}: {}", name, split.name()),
          [&](unsigned seed) {
            Random random(seed, Stream::simulation);
            const std::array groups = split.groups(drawn_from(all, split.a + split.b, random), random);
            return smallest_p(seed, 0.01, [&](const InferenceOptions& options) {
              return group_contrast(groups[0], groups[1], mask, {{.method = method}, {options}}, {}).test;
            });
          },
          split.thinned);
    }
  }
}

void calibrate_conventions(Calibration& calibration) {
  using Test = GroupContrastOptions::Test;
  calibration.start_table({{"GingerALE's convention", false, false}, {"Balanced, voxel", false, false}});
  const Mask mask = brain(6);
  const auto test = [&](const FociSet& a, const FociSet& b, unsigned seed) {
    const InferenceOptions options{
        .permutations = 200, .seed = seed, .cluster_forming_p = 0.01, .correction = Correction::voxel};
    GroupContrast plain = group_contrast(a, b, mask, {{}, {options}, Test::gingerale}, {});
    const auto own = [&](const FociSet& group) {
      return main_effect(group, mask, {{}, {.permutations = 200, .seed = seed}}, {}).inference.survivors.value();
    };
    within_main_effects(plain.test, {own(a), own(b)}, mask, options, 0);

    const TallyResult balanced =
        group_contrast(a, b, mask, {{}, {options}, Test::balanced, default_balanced_size(a.size())}, {}).test;

    return std::vector{plain.test.inference.survivors->min_p, balanced.inference.survivors->min_p};
  };
  calibration.add("Random foci: 20 against 20",
                  [&](unsigned seed) { return test(random_foci(mask, 0, seed), random_foci(mask, 0, ~seed), seed); });
  const FociSet all = real_studies("memory-1000.txt");
  for (const Split& split : all.empty() ? std::vector<Split>() : std::vector<Split>{{20, 60}, {30, 30, true}}) {
    calibration.add("memory-1000.txt: " + split.name(), [&](unsigned seed) {
      Random random(seed, Stream::simulation);
      const auto [a, b] = split.groups(drawn_from(all, split.a + split.b, random), random);
      return test(a, b, seed);
    });
  }
}

void calibrate_terms(Calibration& calibration) {
  calibration.start_table({{"FDR", false},
                           {"Dependent FDR", false},
                           {"Resampled maxima", false},
                           {"Decoding, FDR", false},
                           {"Decoding, dependent FDR", false}});
  const FociSet all = real_studies("memory-1000.txt");
  if (all.empty()) return;
  const Mask mask = brain(4);
  const Resources resources;
  for (const std::size_t size : {10, 40, 300}) {
    Random shared(size, Stream::simulation);
    const std::vector like{random_term(size, all.size(), shared)};
    const TermCounts counts(all, like, mask, 10, resources);
    const std::array analyses{TermAnalysis(counts, like, {TermCorrection::fdr}, resources),
                              TermAnalysis(counts, like, {TermCorrection::fdr_dependent}, resources),
                              TermAnalysis(counts, like, {TermCorrection::resample}, resources)};
    calibration.add(fmt::format("A random {} of 1,000 studies", size), [&](unsigned seed) {
      Random random(seed, Stream::simulation, 1);
      std::vector<Term> terms;
      while (terms.size() < 100) terms.push_back(random_term(size, all.size(), random));
      std::vector<double> p;
      p.reserve(5);
      for (const TermAnalysis& analysis : analyses)
        p.push_back(std::exp(analysis.run(std::span(terms).first(1), [](const TermMaps&) {})[0].log_p));
      const Sphere region{all[random.below(all.size())].foci[0], 10};
      for (const bool dependent : {false, true})
        p.push_back(std::exp(
            decode_region(all, terms, [&](const Vec3& mm) { return region.contains(mm); }, dependent)[0].fdr_log_p));
      return p;
    });
  }
}

}  // namespace metavox::test
