#include "host/inference/two_by_two.hpp"

#include <algorithm>

namespace metavox {

ExactTest::ExactTest(std::uint32_t all) : all_(all) {
  for (std::uint32_t n = 0; n <= all; ++n) log_factorials_.push_back(std::lgamma(n + 1.0));
}

/// Carries the ratio of the tail to its first term, which stays small above the mean.
template <class Take>
void ExactTest::for_each_tail(std::uint32_t low, std::uint32_t high, std::uint32_t active, std::uint32_t chosen,
                              Take take) const {
  const auto next_over_own = [&](double k) {
    return (active - k) * (chosen - k) / ((k + 1) * (all_ + k + 1 - active - chosen));
  };
  double ratio = 1;
  double term = 1;
  for (std::uint32_t k = high; term > 1e-12 * ratio; ++k) ratio += term *= next_over_own(k);
  const std::vector<double>& f = log_factorials_;
  const double margins = f[active] + f[all_ - active] + f[chosen] + f[all_ - chosen] - f[all_];
  for (std::uint32_t k = high; k >= low; --k) {
    take(k, std::min(0.0,
                     margins - f[k] - f[active - k] - f[chosen - k] - f[all_ + k - active - chosen] + std::log(ratio)));
    ratio = 1 + ratio * next_over_own(k - 1);
  }
}

void ExactTest::log_p(std::uint32_t first, std::uint32_t active, std::uint32_t chosen, std::span<float> results) const {
  if (results.empty()) return;
  for_each_tail(first, first + results.size() - 1, active, chosen,
                [&](std::uint32_t k, double own) { results[k - first] = static_cast<float>(own); });
}

double ExactTest::log_p(std::uint32_t both, std::uint32_t active, std::uint32_t chosen) const {
  if (both == 0 || both + all_ <= active + chosen) return 0;
  double result = 0;
  const auto keep = [&](std::uint32_t, double own) { result = own; };
  if (std::uint64_t{both} * all_ > std::uint64_t{active} * chosen) {
    for_each_tail(both, both, active, chosen, keep);
    return result;
  }
  // Fewer active is more inactive.
  for_each_tail(chosen - both + 1, chosen - both + 1, all_ - active, chosen, keep);
  return std::log1p(-std::exp(result));
}

}  // namespace metavox
