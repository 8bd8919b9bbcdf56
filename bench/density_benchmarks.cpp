// The density methods on random foci in the built-in brain at 2 mm, on one thread or on a GPU. Items are
// permutations, or foci for a map.

#include <benchmark/benchmark.h>

#include "bench/random_experiments.hpp"
#include "host/density/contrast.hpp"
#include "host/density/kde.hpp"
#include "io/inputs/built_in.hpp"

namespace metavox {
namespace {

/// The arguments are the number of experiments and the kernel's standard deviation in mm.
struct Problem {
  Problem(const benchmark::State& state, const char* device)
      : experiments(random_experiments(mask, state.range(0), 1)),
        bandwidth(BandwidthRule::parse(std::to_string(state.range(1)))),
        resources{.device = DeviceRequest::parse(device)} {}

  /// Enough to time, on either device.
  [[nodiscard]] std::size_t permutations(std::size_t on_cpu) const {
    return resources.device.kind == DeviceRequest::Kind::cpu ? on_cpu : 2000;
  }

  Mask mask = built_in_mask(2, SpaceConversion(), 1);
  FociSet experiments;
  BandwidthRule bandwidth;
  Resources resources;
};

/// `run` returns the seconds to be counted, and the items done in them.
template <class Run>
void measure(benchmark::State& state, const char* device, Run run) {
  try {
    const Problem problem(state, device);
    require_device(problem.resources);
    for ([[maybe_unused]] auto iteration : state) {
      const auto [seconds, items] = run(problem);
      state.SetIterationTime(seconds);
      state.SetItemsProcessed(static_cast<std::int64_t>(items));
    }
  } catch (const std::runtime_error& error) {
    state.SkipWithError(error.what());
  }
}

void map(benchmark::State& state, const char* device) {
  measure(state, device, [](const Problem& p) {
    const Sample sample(p.experiments, Weights::experiment);
    return std::pair(density_map(sample, p.bandwidth.given, p.mask, p.resources).seconds, sample.points.size());
  });
}

void relocation(benchmark::State& state, const char* device) {
  measure(state, device, [](const Problem& p) {
    const KdeOptions options{.bandwidth = p.bandwidth, .inference{.permutations = p.permutations(50)}};
    return std::pair(kde(p.experiments, p.mask, options, p.resources).inference.run.seconds,
                     options.inference.permutations);
  });
}

void contrast(benchmark::State& state, const char* device) {
  measure(state, device, [](const Problem& p) {
    const ContrastOptions options{.bandwidth = p.bandwidth,
                                  .shuffles{{.permutations = p.permutations(2000), .cluster_forming_p = 0.01}}};
    const FociSet larger = random_experiments(p.mask, 2 * p.experiments.size(), 2);
    return std::pair(density_contrast(p.experiments, larger, p.mask, options, p.resources).test.inference.run.seconds,
                     options.shuffles.inference.permutations);
  });
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"experiments", "sigma_mm"})->ArgsProduct({{20, 200}, {4, 10}});
  benchmark->UseManualTime()->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(map, , "cpu")->Name("cpu_density")->Apply(sizes);
BENCHMARK_CAPTURE(map, , "cuda")->Name("cuda_density")->Apply(sizes);
BENCHMARK_CAPTURE(relocation, , "cpu")->Name("cpu_density_null")->Apply(sizes);
BENCHMARK_CAPTURE(relocation, , "cuda")->Name("cuda_density_null")->Apply(sizes);
BENCHMARK_CAPTURE(contrast, , "cpu")->Name("cpu_contrast")->Apply(sizes);
BENCHMARK_CAPTURE(contrast, , "cuda")->Name("cuda_contrast")->Apply(sizes);

}  // namespace
}  // namespace metavox
