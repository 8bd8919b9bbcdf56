#pragma once
// Runs a mixture's chains, and keeps what its summaries need.

#include <map>

#include "host/inference/device.hpp"
#include "host/parcellation/start.hpp"

namespace metavox {

enum class Sampler { automatic, collapsed, blocked };

/// A cluster with at least this share of the rows is large. A Dirichlet process always has passing small ones.
inline constexpr double large_share = 0.01;

struct SamplingOptions {
  Sampler sampler = Sampler::automatic;
  Start start = Start::kmeans;
  std::size_t chains = 4, sweeps = 2000, burn_in = 1000, split_merges = 5;
  std::uint64_t seed = 1;
};

/// A chain after one sweep.
struct TracePoint {
  std::uint32_t clusters, large_clusters;
  double log_density, concentration;
};

/// How often each number was seen.
struct Histogram {
  /// The least of the most frequent.
  [[nodiscard]] std::size_t mode() const;
  [[nodiscard]] double share(std::size_t number) const;

  std::map<std::size_t, std::size_t> counts;
};

/// Over the sweeps after the burn-in.
struct ClusterCounts {
  Histogram all, large;
};

struct Posterior {
  Sampler sampler = Sampler::collapsed;
  DeviceChoice device{};
  std::size_t burn_in = 0;
  std::vector<std::vector<TracePoint>> traces{};  ///< By chain.
  ClusterCounts group{};
  std::vector<ClusterCounts> subjects{};
  std::vector<std::vector<Slot>> samples{};  ///< About 200, evenly from all chains, in the order of the observations.
  double seconds = 0;
};

/// Roughly what it takes.
double sampling_bytes(std::size_t rows, std::size_t features, std::size_t subjects, const SamplingOptions& options);

Posterior sample_posterior(const Observations& observations, const ModelOptions& how, const SamplingOptions& options,
                           const Resources& resources);

}  // namespace metavox
