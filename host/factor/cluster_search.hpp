#pragma once

#include "host/factor/solvers.hpp"

namespace metavox {

/// From a cluster's size and the square of its sum.
inline ClusterCost cluster_cost(double size, double sum_square, bool hartigan) {
  const auto n = static_cast<float>(size);
  return {-2 / n, static_cast<float>(sum_square / size / size), hartigan ? n / (n + 1) : 1,
          n == 1     ? 0
          : hartigan ? n / (n - 1)
                     : 1};
}

/// k-means of points in the host's memory, which have few dimensions and a mean of 0: the best of several starts,
/// bettered by rearranging whole clusters. Returns each point's cluster, or nothing if too few points differ.
std::vector<std::uint32_t> search_clusters(const Block& points, const SolverOptions& options,
                                           const Resources& resources);

}  // namespace metavox
