// The kernels on random foci in the built-in brain. Items are permutations, voxels or foci.

#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include "bench/random_experiments.hpp"
#include "host/meta/main_effect.hpp"
#include "io/inputs/built_in.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/observed_field.hpp"
#include "kernels/cpu/spline_bound.hpp"

namespace metavox {
namespace {

/// From a benchmark's arguments: experiments, and the voxel size in tenths of a millimetre.
MainEffectModel model_for(const benchmark::State& state) {
  const Mask mask = built_in_mask(static_cast<double>(state.range(1)) / 10, SpaceConversion(), 1);
  return {random_experiments(mask, state.range(0), 1), mask, {}, 1};
}

void time_null(benchmark::State& state, const Backend& backend, bool prune, std::size_t batches) {
  const MainEffectModel model = model_for(state);
  RelocationNull null = model.null(1);
  null.prune = prune;
  const NullWorkers workers = backend.workers(null);
  std::vector<NullSummary> summaries(batches * workers.front()->min_batch());
  workers.front()->run(0, summaries);
  std::uint64_t done = 0;
  for ([[maybe_unused]] auto iteration : state) workers.front()->run(done += summaries.size(), summaries);
  state.SetItemsProcessed(static_cast<std::int64_t>(done));
}

void cpu_null(benchmark::State& state) { time_null(state, *make_cpu_backend(1), true, 1); }
void cpu_null_unpruned(benchmark::State& state) { time_null(state, *make_cpu_backend(1), false, 1); }

void cpu_null_without_avx512(benchmark::State& state) {
  hwy::DisableTargets(HWY_AVX3 | HWY_AVX3_DL);
  cpu_null(state);
  hwy::DisableTargets(0);
}

void cuda_null(benchmark::State& state) {
  try {
    time_null(state, *load_cuda_module().open(0), true, 16);
  } catch (const std::runtime_error& error) {
    state.SkipWithError(error.what());
  }
}

void spline_bound(benchmark::State& state) {
  const MainEffectModel model = model_for(state);
  const SplinePlan plan(model.domain, model.kernels);
  SplineBound bound(plan, model.domain, model.kernels);
  for ([[maybe_unused]] auto iteration : state) {
    bound.place(model.kernels.home);
    benchmark::DoNotOptimize(bound.screen(model.rule.threshold));
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(model.kernels.foci));
}

void voxel_null(benchmark::State& state) {
  const MainEffectModel model = model_for(state);
  const double step = model.kernels.peak_value / 500;
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(
        SumNull(field_histograms(model.domain, model.kernels, model.starts, step, 1), step, 0, false, 1));
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(model.kernels.foci));
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"experiments", "tenths_mm"})->ArgsProduct({{20, 200, 2000}, {30, 20, 10}});
  benchmark->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(cpu_null)->Apply(sizes);
BENCHMARK(cpu_null_without_avx512)->Apply(sizes);
BENCHMARK(cpu_null_unpruned)->Apply(sizes);
BENCHMARK(cuda_null)->Apply(sizes);
BENCHMARK(spline_bound)->Apply(sizes);
BENCHMARK(voxel_null)->Apply(sizes);

}  // namespace
}  // namespace metavox
