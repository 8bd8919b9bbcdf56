#pragma once
// Tests of a table of experiments: active at a place or not, against chosen or not.

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace metavox {

struct TwoByTwo {
  /// The signed root of Pearson's chi-square, or 0 if a margin is empty.
  [[nodiscard]] double z() const {
    const double variance = active * (all - active) * chosen * (all - chosen) / all;
    return variance > 0 ? (both * all - active * chosen) / std::sqrt(variance) : 0;
  }

  [[nodiscard]] double active_if_chosen() const { return both / chosen; }
  [[nodiscard]] double active_if_not() const { return (active - both) / (all - chosen); }

  /// P(chosen | active), if a share `prior` of all experiments were chosen. It is 0 where none is active.
  [[nodiscard]] double chosen_if_active(double prior) const {
    return active > 0 ? prior * active_if_chosen() / (prior * active_if_chosen() + (1 - prior) * active_if_not()) : 0;
  }

  double both, active, chosen, all;
};

/// Fisher's exact test, one-sided. The chi-square's own p is far too small where few experiments are active.
class ExactTest {
 public:
  explicit ExactTest(std::uint32_t all);

  /// log P(at least `both` of the chosen are active)
  [[nodiscard]] double log_p(std::uint32_t both, std::uint32_t active, std::uint32_t chosen) const;

  /// The same for first, first + 1, ..., all of which are possible and above the mean.
  void log_p(std::uint32_t first, std::uint32_t active, std::uint32_t chosen, std::span<float> results) const;

 private:
  template <class Take>
  void for_each_tail(std::uint32_t low, std::uint32_t high, std::uint32_t active, std::uint32_t chosen,
                     Take take) const;

  std::uint32_t all_;
  std::vector<double> log_factorials_;
};

}  // namespace metavox
