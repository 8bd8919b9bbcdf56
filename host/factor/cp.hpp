#pragma once
// CP factorization by alternating least squares.

#include "host/factor/cp_products.hpp"

namespace metavox {

struct CpOptions {
  std::size_t components = 1;
  std::size_t sweeps = 500;
  double tolerance = 1e-6;  ///< On the change of the relative error. 0 runs all sweeps.
  std::size_t starts = 5;   ///< The first is fixed, and the others are random.
  std::uint64_t seed = 1;
};

/// The tensor is near the sum over r of weights[r] times the outer product of the factors' columns r.
struct CpModel {
  /// The product over the modes of two components' cosines.
  [[nodiscard]] Small congruences() const;

  std::vector<Small> factors{};  ///< With columns of unit length.
  Vector weights{};
  std::vector<double> errors{};  ///< Relative, after each sweep.
  bool converged = false;
  double seconds_per_sweep = 0;
};

/// Cosines of rising frequency with a ripple: a start that needs no random numbers.
Small fixed_start(std::size_t side, std::size_t components);

/// Scales the columns to unit length, and returns their lengths. One of zeros is taken from `otherwise`.
Vector normalize_columns(Small& factor, const Small& otherwise);

/// Calls sweep(), which returns a relative error, until that settles. Fills in the model's account of it.
void run_sweeps(CpModel& model, const CpOptions& options, const std::function<double()>& sweep);

/// One fit. Its components come by falling weight, and in all modes but the last their largest entries are positive.
CpModel cp_from(
    TensorProducts& tensor, std::vector<Small> start, const CpOptions& options,
    const std::function<void()>& after_sweep = [] {});

/// The best of several.
CpModel cp(const Workspace& space, const Tensor& tensor, const CpOptions& options);

}  // namespace metavox
