#pragma once

#include "host/inference/device.hpp"
#include "host/inference/null_table.hpp"

namespace metavox {

struct NullRun {
  std::vector<NullSummary> summaries;  ///< By permutation; a worker may give several for each.
  DeviceChoice device;
  double seconds = 0;  ///< Without starting and checking the device.
};

/// The one permutation driver: a thread for each worker, taking batches in turn. It takes up what is saved, shares
/// the rest among the ranks, and gives each the whole. A shard fills the others' places with copies of its own.
NullTable drive_permutations(const std::vector<NullWorker*>& workers, std::size_t permutations,
                             const Resources& resources);

template <class Worker>
std::vector<NullWorker*> borrowed(const std::vector<std::unique_ptr<Worker>>& workers) {
  std::vector<NullWorker*> all;
  all.reserve(workers.size());
  for (const auto& worker : workers) all.push_back(worker.get());
  return all;
}

/// Chooses the device by its first permutations, and runs them all.
NullRun run_workers(const std::function<NullWorkers(const Backend&)>& make, std::size_t permutations,
                    const Resources& resources);

template <class Null>
NullRun run_null(const Null& null, std::size_t permutations, const Resources& resources) {
  return run_workers([&](const Backend& backend) { return backend.workers(null); }, permutations, resources);
}

}  // namespace metavox
