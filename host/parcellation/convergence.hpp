#pragma once

#include <algorithm>

#include "host/parcellation/sampling.hpp"

namespace metavox {

/// Gelman and Rubin's ratio of the spread of all values to that within the halves of each chain. It is 1 if nothing
/// varies, and infinite if only the halves differ.
double split_r_hat(const std::vector<std::vector<double>>& chains);

/// Of the sweeps after the burn-in.
struct Convergence {
  static constexpr double limit = 1.05;

  explicit Convergence(const Posterior& posterior);

  [[nodiscard]] double worst() const { return std::max({clusters, large_clusters, log_density}); }
  [[nodiscard]] bool chains_agree() const { return worst() < limit; }

  struct OfChain {
    std::size_t large_clusters;  ///< The most frequent number.
    double log_density;          ///< The mean.
  };

  double clusters, large_clusters, log_density;  ///< Their split R-hat.
  std::vector<OfChain> chains;
};

}  // namespace metavox
