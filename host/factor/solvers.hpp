#pragma once
// The solvers, each written once for every operator and device.

#include "host/factor/operator.hpp"

namespace metavox {

inline constexpr std::size_t max_components = 500;

struct SolverOptions {
  std::size_t components = 1;
  std::size_t iterations = 1000;
  double tolerance = 1e-4;
  std::size_t restarts = 1;  ///< For NMF, 0 takes as many as cost little.
  std::uint64_t seed = 1;
};

/// matrix ~ left x right'
struct Fit {
  Block left{}, right{};
  std::vector<double> errors{};  ///< Relative, after each iteration.
  bool converged = false;
  std::size_t starts = 1;
  std::size_t start_iterations = 0;  ///< Those on a sketch, and those of starts that lost.
};

/// With orthonormal right vectors, and left ones as long as their singular values. It has converged when each pair
/// of X X' has a residual under 10 x tolerance of its value. Refuses more components than the rank.
Fit svd(const Workspace& space, const Operator& matrix, const SolverOptions& options);

/// The same, with columns of zeros past the rank.
Fit svd_up_to_rank(const Workspace& space, const Operator& matrix, const SolverOptions& options);

/// By least squares; and by Kullback-Leibler divergence, whose error is that for each unit of the matrix's sum.
Fit nmf(const Workspace& space, const Operator& matrix, const SolverOptions& options);
Fit nmf_of_counts(const Workspace& space, const Operator& matrix, const SolverOptions& options);

/// The best non-negative left factor for a right one.
Block nmf_left(const Workspace& space, const Operator& matrix, const Block& right);
Block nmf_left_of_counts(const Workspace& space, const Operator& matrix, const Block& right);

/// The left factor's columns are independent. The matrix is centred already.
Fit ica(const Workspace& space, const Operator& matrix, const SolverOptions& options);

/// The left factor is 1 at each row's cluster, and the right one holds the centres.
Fit kmeans(const Workspace& space, const Operator& matrix, const SolverOptions& options);

/// Such a left factor for given centres.
Block nearest_centres(const Workspace& space, const Operator& matrix, const Block& centres);

inline double relative_error(double squares_left, const Operator& matrix) {
  return std::sqrt(std::max(squares_left / matrix.total, 0.0));
}

}  // namespace metavox
