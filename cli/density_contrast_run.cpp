#include "cli/contrast_run.hpp"
#include "cli/inference_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "io/results/density_result.hpp"

namespace metavox {
namespace {

PairValues values_at(std::vector<Vec3> places, const ContrastRun& run, const std::array<DensityMap, 2>& densities,
                     Weights weights) {
  PairValues values{std::move(places), {}};
  for (int i = 0; i < 2; ++i)
    values.densities[i] =
        density_at(Sample(run.groups[i], weights), densities[i].bandwidth, values.places, run.job.resources.threads);
  return values;
}

Methods methods_of(const ContrastRun& run, const std::array<DensityMap, 2>& densities, Weights weights) {
  Methods methods = run.methods();
  for (int i = 0; i < 2; ++i) methods.density(run.groups[i], densities[i].bandwidth, weights);
  return methods;
}

VoxelValue difference(const std::array<DensityMap, 2>& densities) {
  return [&densities](std::size_t voxel) { return densities[0].values[voxel] - densities[1].values[voxel]; };
}

void run_permutation_test(ContrastRun& run, std::vector<Vec3> places) {
  const Arguments& arguments = run.job.arguments;
  const Mask& mask = run.region.mask();
  refuse_options(arguments, {"bandwidth-b"}, "--test local; the permutation test has one bandwidth");
  const ContrastOptions options{.bandwidth = bandwidth_rule(arguments).value_or(ContrastOptions().bandwidth),
                                .weights = arguments.choice<Weights>("weights").value_or(Weights::experiment),
                                .shuffles = run.shuffles};
  const auto test = [&](const FociSet& a, const FociSet& b) {
    return density_contrast(a, b, mask, options, run.job.resources);
  };
  const ContrastResult analysis = test(run.groups[0], run.groups[1]);
  run.add_stability([&](const FociSet& a, const FociSet& b) { return test(a, b).test.inference.survivors.value(); });

  const Inference& inference = analysis.test.inference;
  const std::string details = review_bandwidth(analysis.densities[0].bandwidth, mask, run.job) +
                              describe(inference, run.layout, difference(analysis.densities));
  run.job.note_if_too_few(analysis.test, run.shuffles.inference);
  Result result = run.result();
  add_contrast(result, analysis, values_at(std::move(places), run, analysis.densities, options.weights), run.layout);
  Methods methods = methods_of(run, analysis.densities, options.weights);
  methods.shuffles(run.shuffles.inference, run.shuffles.block_size);
  methods.voxel_thresholds(run.shuffles.inference, false);
  methods.correction(inference, run.layout);
  run.publish(std::move(result), methods, details);
}

void run_local_test(ContrastRun& run, std::vector<Vec3> places) {
  const Arguments& arguments = run.job.arguments;
  const Mask& mask = run.region.mask();
  const BandwidthRule rule = bandwidth_rule(arguments).value_or(BandwidthRule());
  const LocalTestOptions options{{rule, bandwidth_rule(arguments, "bandwidth-b").value_or(rule)},
                                 arguments.choice<Weights>("weights").value_or(Weights::focus),
                                 run.shuffles.inference.alpha,
                                 run.shuffles.inference.connectivity};
  const auto test = [&](const FociSet& a, const FociSet& b) {
    return local_test(a, b, mask, options, run.job.resources);
  };
  const LocalTestResult analysis = test(run.groups[0], run.groups[1]);
  run.add_stability([&](const FociSet& a, const FociSet& b) { return test(a, b).survivors; });

  std::string details;
  for (const DensityMap& density : analysis.densities) details += review_bandwidth(density.bandwidth, mask, run.job);
  details += describe(analysis.survivors, fmt::format("at Hochberg's p <= {}", options.alpha), run.layout,
                      difference(analysis.densities));
  Result result = run.result();
  add_local_test(result, analysis, values_at(std::move(places), run, analysis.densities, options.weights), run.layout);
  Methods methods = methods_of(run, analysis.densities, options.weights);
  methods.add(fmt::format(
      "The densities were compared by a local chi-square test at each voxel, with Hochberg's step at p <= {}.",
      options.alpha));
  methods.labels();
  run.publish(std::move(result), methods, details);
}

}  // namespace

void run_density_contrast(const Invocation& invocation) {
  const auto& test = invocation.arguments.get<std::string>("test");
  if (test != "permutation" && test != "local") throw InputError("--test {} is for --method ale", test);
  refuse_options(invocation.arguments, {"radius", "conjunction"}, "--method ale or chi2");
  ContrastRun run(invocation, true, false, Correction::cluster_size);
  (test == "local" ? run_local_test : run_permutation_test)(run, places_of(run.job));
}

}  // namespace metavox
