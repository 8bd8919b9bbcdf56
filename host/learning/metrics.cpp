#include "host/learning/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace metavox::learning {

Confusion::Confusion(int classes, std::span<const int> truth, std::span<const int> predicted)
    : classes_(classes), counts_(classes * classes) {
  for (std::size_t i = 0; i < truth.size(); ++i) add(truth[i], predicted[i]);
}

std::size_t Confusion::size(int truth) const {
  const auto first = counts_.begin() + truth * classes_;
  return std::accumulate(first, first + classes_, std::size_t{0});
}

std::size_t Confusion::correct() const {
  std::size_t sum = 0;
  for (int label = 0; label < classes_; ++label) sum += count(label, label);
  return sum;
}

double Confusion::recall(int truth) const { return size(truth) > 0 ? 1.0 * count(truth, truth) / size(truth) : NAN; }

double Confusion::balanced_accuracy() const {
  double sum = 0;
  int present = 0;
  for (int label = 0; label < classes_; ++label) {
    if (size(label) == 0) continue;
    sum += recall(label);
    ++present;
  }
  return present > 0 ? sum / present : 0;
}

Roc::Roc(std::span<const int> truth, std::span<const double> scores, int positive) {
  const std::size_t classes = scores.size() / truth.size();
  const auto positives = static_cast<double>(std::ranges::count(truth, positive));
  const double negatives = static_cast<double>(truth.size()) - positives;
  if (positives == 0 || negatives == 0) {
    area = NAN;
    return;
  }
  std::map<double, std::pair<double, double>, std::greater<>> steps;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    auto& [wrong, right] = steps[scores[i * classes + positive]];
    ++(truth[i] == positive ? right : wrong);
  }
  false_rates = true_rates = {0};
  double wrong = 0;
  double right = 0;
  for (const auto& [score, step] : steps) {
    area += step.first * (right + step.second / 2) / (positives * negatives);
    false_rates.push_back((wrong += step.first) / negatives);
    true_rates.push_back((right += step.second) / positives);
  }
}

}  // namespace metavox::learning
