#include "host/inference/sum_null.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>

#include "kernels/cpu/convolve.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::size_t max_bins = 4096;  // Keeps at least 40 bins in a standard deviation of any sum.
constexpr double negligible = 1e-150;   // Products of what is kept cannot underflow.
constexpr double far_p = 1e-100;

/// shares[k] is the probability of (first + k) * 2^doublings steps.
struct Histogram {
  std::vector<double> shares;
  std::size_t first = 0;
  int doublings = 0;

  /// Doubles the step. A value between two bins is split evenly, which keeps the mean.
  void coarsen() {
    std::vector<double> wide((first + shares.size()) / 2 - first / 2 + 1);
    for (std::size_t k = first; k < first + shares.size(); ++k) {
      wide[k / 2 - first / 2] += shares[k - first] / 2;
      wide[(k + 1) / 2 - first / 2] += shares[k - first] / 2;
    }
    shares = std::move(wide);
    first /= 2;
    ++doublings;
  }

  void trim() {
    std::ranges::replace_if(shares, [](double share) { return share < negligible; }, 0.0);
    while (shares.back() == 0) shares.pop_back();
    const auto begin = std::ranges::find_if(shares, [](double share) { return share > 0; });
    first += begin - shares.begin();
    shares.erase(shares.begin(), begin);
  }
};

/// Adds up terms first ... end - 1 in a balanced tree.
template <class Term>
Histogram sum_of(std::size_t first, std::size_t end, const Term& term) {
  if (end - first == 1) return term(first);
  Histogram a = sum_of(first, (first + end) / 2, term);
  Histogram b = sum_of((first + end) / 2, end, term);
  while (a.doublings != b.doublings || std::max(a.shares.size(), b.shares.size()) > max_bins) {
    (a.doublings < b.doublings ? a : b).coarsen();
  }
  Histogram sum{convolve(a.shares, b.shares), a.first + b.first, a.doublings};
  sum.trim();
  return sum;
}

/// Term by term, which never coarsens. Returns nothing if that would take more than about a second.
std::optional<Histogram> exact_sum_of(const std::vector<std::vector<double>>& histograms) {
  double bins = 0;
  double filled = 0;
  for (const std::vector<double>& shares : histograms) {
    bins += static_cast<double>(shares.size());
    filled += static_cast<double>(std::ranges::count_if(shares, [](double share) { return share > 0; }));
  }
  if (bins * filled > 4e9) return std::nullopt;
  Histogram sum{{1}};
  std::vector<double> next;
  for (const std::vector<double>& shares : histograms) {
    next.assign(sum.shares.size() + shares.size() - 1, 0);
    for (std::size_t k = 0; k < shares.size(); ++k) {
      const double share = shares[k];
      for (std::size_t i = 0; share > 0 && i < sum.shares.size(); ++i) next[k + i] += share * sum.shares[i];
    }
    std::swap(sum.shares, next);
    sum.trim();
  }
  return sum;
}

Histogram tree_sum_of(const std::vector<std::vector<double>>& histograms, int threads) {
  // The tree's shape is fixed, so the threads cannot change a bit.
  constexpr std::size_t group = 64;
  std::vector<Histogram> groups((histograms.size() + group - 1) / group);
  parallel_for(threads, groups.size(), [&](std::size_t index, int) {
    groups[index] = sum_of(index * group, std::min((index + 1) * group, histograms.size()),
                           [&](std::size_t term) { return Histogram{histograms[term]}; });
  });
  return sum_of(0, groups.size(), [&](std::size_t index) { return groups[index]; });
}

/// log E exp(slope * sum), the slope being per step.
double cumulant(const std::vector<std::vector<double>>& histograms, double slope) {
  const std::size_t bins = std::ranges::max_element(histograms, {}, &std::vector<double>::size)->size();
  std::vector<double> decay(bins);
  for (std::size_t k = 0; k < bins; ++k) decay[k] = std::exp(-slope * static_cast<double>(bins - 1 - k));
  double total = 0;
  for (const std::vector<double>& shares : histograms) {
    const double scaled = std::transform_reduce(shares.begin(), shares.end(), decay.end() - std::ssize(shares), 0.0);
    total += std::log(scaled) + slope * static_cast<double>(shares.size() - 1);
  }
  return total;
}

}  // namespace

SumNull::SumNull(const std::vector<std::vector<double>>& histograms, double step, double largest, bool whole,
                 int threads) {
  std::optional<Histogram> exact = whole ? exact_sum_of(histograms) : std::nullopt;
  const Histogram sum = exact ? std::move(*exact) : tree_sum_of(histograms, threads);

  step_ = std::ldexp(step, sum.doublings);
  start_ = (static_cast<double>(sum.first) - 0.5) * step_;
  survival_.resize(sum.shares.size() + 1);
  std::partial_sum(sum.shares.rbegin(), sum.shares.rend(), survival_.rbegin() + 1);
  for (double& p : survival_) p = std::min(p, 1.0);

  // With few terms the sum has a greatest value, the centre of the last bin, before p gets that small.
  const double top = start_ + (static_cast<double>(sum.shares.size()) - 0.5) * step_;
  far_start_ = std::min(top, value_at(far_p));
  if (far_start_ < std::min(top, largest)) fit_far_tail(histograms, step, largest, threads);
}

void SumNull::fit_far_tail(const std::vector<std::vector<double>>& histograms, double step, double largest,
                           int threads) {
  // Slopes 4% apart miss the exponent by under 0.04%. The tail's own slope tells where they should start.
  constexpr double ratio = 1.04;
  constexpr std::size_t round = 16;
  constexpr double steepest = 30;  // Per step: each term then sits in its last bin.
  const double near = value_at(far_p * 1e20);
  const double first_slope = 0.5 * std::log(1e20) / std::max(far_start_ - near, step);
  const auto height = [&](const Tangent& tangent) { return tangent.slope * largest - tangent.intercept; };
  std::vector<Tangent> tangents;
  do {
    const std::size_t known = tangents.size();
    tangents.resize(known + round);
    parallel_for(threads, round, [&](std::size_t index, int) {
      const double slope = first_slope * std::pow(ratio, known + index);
      tangents[known + index] = {slope, cumulant(histograms, slope * step)};
    });
  } while (height(tangents.back()) > height(tangents[tangents.size() - 2]) && tangents.back().slope * step < steepest);
  const double log_p_at_start = log_p(far_start_);
  tangents_ = std::move(tangents);
  far_offset_ = log_p_at_start + chernoff_exponent(far_start_);
}

double SumNull::chernoff_exponent(double value) const {
  double exponent = 0;
  for (const Tangent& tangent : tangents_) exponent = std::max(exponent, tangent.slope * value - tangent.intercept);
  return exponent;
}

double SumNull::log_p(double value) const {
  if (value > far_start_ && !tangents_.empty()) return far_offset_ - chernoff_exponent(value);
  const double position = (std::min(value, far_start_) - start_) / step_;
  if (value <= 0 || position <= 0) return 0;
  const auto bin = static_cast<std::size_t>(position);
  return std::log(std::lerp(survival_[bin], survival_[bin + 1], position - static_cast<double>(bin)));
}

double SumNull::value_at(double p) const {
  const auto below = std::ranges::find_if(survival_, [&](double survival) { return survival < p; });
  if (below == survival_.begin()) return 0;
  const double fraction = (below[-1] - p) / (below[-1] - *below);
  return std::max(0.0, start_ + (static_cast<double>(below - survival_.begin() - 1) + fraction) * step_);
}

}  // namespace metavox
