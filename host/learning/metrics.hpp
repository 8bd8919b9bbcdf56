#pragma once

#include <span>
#include <vector>

namespace metavox::learning {

class Confusion {
 public:
  explicit Confusion(int classes, std::span<const int> truth = {}, std::span<const int> predicted = {});

  void add(int truth, int predicted) { ++counts_[truth * classes_ + predicted]; }

  [[nodiscard]] std::size_t count(int truth, int predicted) const { return counts_[truth * classes_ + predicted]; }
  [[nodiscard]] std::size_t size(int truth) const;
  [[nodiscard]] std::size_t correct() const;

  /// NaN for a class without rows, which the balanced accuracy leaves out.
  [[nodiscard]] double recall(int truth) const;
  [[nodiscard]] double balanced_accuracy() const;

 private:
  int classes_;
  std::vector<std::size_t> counts_;
};

/// Of one class against the rest, from (0, 0) to (1, 1). Rows with equal scores make one step.
struct Roc {
  /// `scores` has a value for each row and class.
  Roc(std::span<const int> truth, std::span<const double> scores, int positive);

  std::vector<double> false_rates, true_rates;
  double area = 0;  ///< NaN if one side has no rows.
};

}  // namespace metavox::learning
