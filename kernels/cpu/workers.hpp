#pragma once
// The parts of the CPU back end.

#include "kernels/backend.hpp"

namespace metavox {

NullWorkers cpu_workers(const RelocationNull& null, int threads);
NullWorkers cpu_workers(const DensityNull& null, int threads);
NullWorkers cpu_workers(const ResampleNull& null, int threads);
std::unique_ptr<TallyWorker> cpu_worker(const TallyNull& null, int threads);
std::unique_ptr<PairStress> cpu_pair_stress(RowSet rows, RowSet anchors, int threads);
std::unique_ptr<BlockedSampler> cpu_sampler(const MixtureProblem& problem, int threads);
void cpu_count(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
               std::span<std::uint32_t> counts, int threads);
std::vector<float> cpu_density(const DensityGrid& grid, std::span<const DensityFocus> foci, int threads);

}  // namespace metavox
