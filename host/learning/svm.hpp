#pragma once

#include "host/learning/cross_validation.hpp"

struct svm_node;

namespace metavox::learning {

/// A two-class SVM on a precomputed kernel, by LIBSVM.
class Svm {
 public:
  /// The decision for x is the sum of coefficients[i] K(i, x), plus the bias.
  struct Solution {
    /// Less half the squared length of the weights, this is the objective.
    [[nodiscard]] double dual_sum() const;

    std::vector<double> coefficients{};
    double bias = 0;
  };

  /// On some rows of a square kernel with this stride. `signs` are 1 and -1.
  Svm(const double* kernel, std::size_t stride, const Rows& rows, std::vector<double> signs);
  Svm(const Svm&) = delete;
  Svm& operator=(const Svm&) = delete;
  ~Svm();

  /// With only one class, it decides for that.
  const Solution& solve(double cost);

 private:
  std::vector<double> signs_;
  std::vector<svm_node> nodes_;
  Solution last_;
  double last_cost_ = 0;
};

}  // namespace metavox::learning
