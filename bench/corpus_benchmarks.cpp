// Opening a corpus and selecting a term, without the start of a process around it.

#include <benchmark/benchmark.h>

#include "host/literature/select.hpp"
#include "io/foci/corpus.hpp"

namespace metavox {
namespace {

void open_and_select(benchmark::State& state) {
  const char* path = std::getenv("METAVOX_CORPUS");
  if (path == nullptr) return state.SkipWithError("METAVOX_CORPUS does not name an import of Neurosynth");
  const SelectContext context;
  for ([[maybe_unused]] auto iteration : state) {
    Sources sources;
    sources.push_back(open_corpus(path));
    benchmark::DoNotOptimize(select(sources, Expression::parse("*pain* > 0.3"), context));
  }
}

BENCHMARK(open_and_select)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace metavox
