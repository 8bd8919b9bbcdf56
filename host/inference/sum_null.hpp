#pragma once

#include <vector>

namespace metavox {

/// The distribution of a sum of independent, non-negative terms, each given as a histogram.
///
/// Down to p = 1e-100 it is their convolution, with the same bits on every machine. Beyond that it follows
/// the Chernoff exponent, joined on without a step, so that p keeps falling however large the sum.
class SumNull {
 public:
  /// histograms[e][k] is the probability that term e is k * step. No sum above `largest` will be asked for.
  /// If the terms are `whole` multiples of the step, small sums are convolved without merging any bins.
  SumNull(const std::vector<std::vector<double>>& histograms, double step, double largest, bool whole, int threads);

  /// log P(sum >= value)
  [[nodiscard]] double log_p(double value) const;

  /// The same for a sum whose terms are whole multiples of the step, and so may equal the value.
  [[nodiscard]] double log_p_of_whole(double value) const { return log_p(value - step_ / 2); }

  /// The value at which that probability is p, for p between 1e-100 and 1.
  [[nodiscard]] double value_at(double p) const;

 private:
  /// slope * value - intercept is a lower bound of -log p.
  struct Tangent {
    double slope, intercept;
  };

  void fit_far_tail(const std::vector<std::vector<double>>& histograms, double step, double largest, int threads);
  [[nodiscard]] double chernoff_exponent(double value) const;

  std::vector<double> survival_;  ///< P(sum >= start_ + k * step_), at the edges between bins.
  double start_ = 0, step_ = 0;
  double far_start_ = 0;  ///< Where the convolution ends and the tangents take over.
  double far_offset_ = 0;
  std::vector<Tangent> tangents_;
};

}  // namespace metavox
