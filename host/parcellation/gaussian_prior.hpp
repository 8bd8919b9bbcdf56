#pragma once

#include "host/random.hpp"
#include "kernels/cpu/leverage.hpp"

namespace metavox {

/// Of some rows, as MixtureProblem lays them out.
using Moments = std::vector<double>;

/// The normal-inverse-Wishart prior of a cluster's mean and covariance, centred on 0, and its posteriors. These are all
/// functions of A, the moments plus diag(mean_weight, scatter, scatter, ...).
class GaussianPrior {
 public:
  struct Settings {
    double mean_weight = 0.05;  ///< kappa0: what the prior mean counts for, in rows.
    double extra_freedom = 2;   ///< nu0, less the number of features.
    double scatter = 0.5;       ///< Psi0 is this times the identity.
  };

  /// For clusters of up to `rows`.
  GaussianPrior(int features, std::size_t rows, const Settings& settings);

  /// The logarithm of the rows' density, with mean and covariance integrated out.
  [[nodiscard]] double log_marginal(const Moments& moments) const;
  [[nodiscard]] double log_marginal(std::size_t size, double log_determinant) const;

  /// Sets inverse(A), and returns the logarithm of A's determinant.
  double invert(const Moments& moments, InverseMoments& inverse) const;

  /// The predictive density of a cluster of this size for another row; and for one of its own, given the others.
  [[nodiscard]] Predictive for_others(std::size_t size, double log_determinant) const {
    return {constants_[size + 1] - constants_[size] - log_determinant / 2, -(freedom(size) + 1) / 2};
  }
  [[nodiscard]] Predictive for_own(std::size_t size, double log_determinant) const {
    return {constants_[size] - constants_[size - 1] - log_determinant / 2, (freedom(size) - 1) / 2};
  }

  /// Draws a Gaussian from the posterior as a component's triangle, and returns the cost of its normalizer.
  double draw(const Moments& moments, Random& random, float* component) const;

 private:
  [[nodiscard]] double freedom(std::size_t size) const {
    return features_ + settings_.extra_freedom + static_cast<double>(size);
  }

  /// A's Cholesky factor, packed.
  [[nodiscard]] std::vector<double> factor(const Moments& moments) const;

  int features_;
  Settings settings_;
  std::vector<double> constants_;  ///< By size: the part of the log marginal that depends on nothing else.
};

/// A cluster as a collapsed sampler follows it, row by row.
class RunningCluster {
 public:
  RunningCluster(const GaussianPrior& prior, int features, const Moments& moments)
      : inverse(features),
        size(static_cast<std::size_t>(moments[0])),
        log_determinant(prior.invert(moments, inverse)) {}

  /// Adds a row, or with a sign of -1 takes it away.
  void change(const float* row, int sign) {
    log_determinant += std::log1p(sign * inverse.leverage(row));
    inverse.change(sign);
    size += sign;
  }

  InverseMoments inverse;
  std::size_t size;
  double log_determinant;
};

}  // namespace metavox
