#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

namespace metavox {

/// The null distribution of a maximum, which turns observed values into family-wise p-values.
template <class T>
class MaxNull {
 public:
  /// From one member of each permutation's summary. With two sides, p-values are doubled.
  template <class Summaries, class Member>
  MaxNull(const Summaries& summaries, Member member, int sides = 1) : sides_(sides) {
    sorted_.reserve(summaries.size());
    for (const auto& summary : summaries) sorted_.push_back(std::invoke(member, summary));
    std::ranges::sort(sorted_);
  }

  /// (1 + permutations at least as large) / (1 + permutations)
  [[nodiscard]] double p(T observed) const {
    if (observed <= sorted_.front()) return 1;
    return p_of_count(sorted_.end() - std::ranges::lower_bound(sorted_, observed));
  }

  /// The value that an observation must exceed for p < alpha. None if there are too few permutations.
  [[nodiscard]] std::optional<T> critical(double alpha) const {
    std::size_t count = 0;
    while (count < sorted_.size() && p_of_count(count) < alpha) ++count;
    if (count == 0) return std::nullopt;
    return sorted_[sorted_.size() - count];
  }

 private:
  [[nodiscard]] double p_of_count(std::size_t count) const {
    return std::min(1.0, static_cast<double>(sides_ * (1 + count)) / static_cast<double>(1 + sorted_.size()));
  }

  std::size_t sides_;
  std::vector<T> sorted_;
};

}  // namespace metavox
