#include "host/learning/subgraph_scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include "host/indices.hpp"

namespace metavox::learning {
namespace {

constexpr double same = 1e-12;

/// Counts this unlikely are left out: all of them together change no sum by more than its rounding.
constexpr double negligible = 1e-19;

double score_of(SubgraphScore score, double a, double b, double positives, double negatives, bool for_negatives) {
  const double u = (a + 0.5) / (positives + 1);
  const double v = (b + 0.5) / (negatives + 1);
  switch (score) {
    case SubgraphScore::gap: return (a / positives - b / negatives) * (a / positives - b / negatives);
    case SubgraphScore::confidence: return a + b == 0 ? 0 : (for_negatives ? b : a) / (a + b);
    case SubgraphScore::ratio: return std::abs(std::log(u / v));
    default: return std::max(0.0, 2 * positives * (u * std::log(u / v) + (1 - u) * std::log((1 - u) / (1 - v))));
  }
}

std::pair<std::size_t, std::size_t> likely_counts(const std::vector<double>& distribution) {
  const auto matters = [](double chance) { return chance > negligible; };
  return {std::ranges::find_if(distribution, matters) - distribution.begin(),
          distribution.rend() - std::find_if(distribution.rbegin(), distribution.rend(), matters)};
}

/// The sum of the values, and of their squares.
std::array<double, 2> sums_of(std::span<const float> values) {
  std::array<double, 4> sums{};
  std::array<double, 4> squares{};
  const std::size_t whole = values.size() / 4 * 4;
  for (std::size_t first = 0; first < whole; first += 4) {
    for (std::size_t i = 0; i < 4; ++i) {
      sums[i] += values[first + i];
      squares[i] += double{values[first + i]} * values[first + i];
    }
  }
  for (const double value : values.subspan(whole)) {
    sums[0] += value;
    squares[0] += value * value;
  }
  return {(sums[0] + sums[1]) + (sums[2] + sums[3]), (squares[0] + squares[1]) + (squares[2] + squares[3])};
}

}  // namespace

std::vector<double> count_distribution(std::span<const float> chances) {
  // Place c + 1 holds count c, so that count 0 needs no case of its own.
  std::vector<double> now(chances.size() + 2);
  std::vector<double> next(now.size());
  now[1] = 1;
  std::size_t most = 1;
  for (const double chance : chances) {
    if (chance == 0) continue;
    ++most;
    for (std::size_t c = 1; c <= most; ++c) next[c] = (1 - chance) * now[c] + chance * now[c - 1];
    now.swap(next);
  }
  now.erase(now.begin());
  return now;
}

SubgraphScorer::Levels::Levels(const std::vector<double>& table) : of_cell(table.size()) {
  std::vector<std::uint32_t> order = count_to(table.size());
  std::ranges::sort(order, {}, [&](std::uint32_t cell) { return table[cell]; });
  for (const std::uint32_t cell : order) {
    if (scores.empty() || table[cell] > scores.back() + same) scores.push_back(table[cell]);
    of_cell[cell] = scores.size() - 1;
  }
}

SubgraphScorer::SubgraphScorer(std::size_t positives, std::size_t negatives, SubgraphScore score,
                               SubgraphMeasure measure, double phi, bool for_negatives)
    : positives_(positives), negatives_(negatives), score_(score), measure_(measure), phi_(phi) {
  const std::size_t width = negatives + 1;
  std::vector<double> table((positives + 1) * width);
  std::vector<double> greatest(table.size());
  for (std::size_t a = 0, cell = 0; a <= positives; ++a) {
    for (std::size_t b = 0; b <= negatives; ++b, ++cell) {
      table[cell] = score_of(score, a, b, positives, negatives, for_negatives);
      greatest[cell] = std::max({table[cell], a > 0 ? greatest[cell - width] : 0, b > 0 ? greatest[cell - 1] : 0});
    }
  }
  levels_ = Levels(table);
  bounds_ = Levels(greatest);
}

double SubgraphScorer::expected_gap() const {
  const double gap = positive_.mean - negative_.mean;
  return gap * gap + positive_.variance + negative_.variance;
}

double SubgraphScorer::value(std::span<const float> chances, double least) {
  const auto moments = [](std::span<const float> own) {
    const auto [sum, squares] = sums_of(own);
    return Moments{sum / own.size(), (sum - squares) / own.size() / own.size()};
  };
  chances_ = chances;
  positive_ = moments(chances.first(positives_));
  negative_ = moments(chances.last(negatives_));
  of_positives_.clear();
  if (score_ != SubgraphScore::gap) return measured(levels_);
  // The squared gap's mean needs no distribution, and by Markov's inequality it bounds the median and the tail.
  if (measure_ == SubgraphMeasure::expectation) return expected_gap();
  if (measure_ == SubgraphMeasure::median && 2 * expected_gap() < least - same) return 2 * expected_gap();
  if (measure_ == SubgraphMeasure::phi && expected_gap() < (least - same) * (phi_ - same)) return 0;
  return measured(levels_);
}

bool SubgraphScorer::may_extend(double least) {
  if (measure_ == SubgraphMeasure::mode) return true;  // A smaller count may have a larger mode.
  // The bound is seldom far under its value at the mean counts, so where that passes it is not worth computing.
  const std::size_t typical = static_cast<std::size_t>(positive_.mean * positives_) * (negatives_ + 1) +
                              static_cast<std::size_t>(negative_.mean * negatives_);
  if (bounds_.scores[bounds_.of_cell[typical]] >= (measure_ == SubgraphMeasure::phi ? phi_ : least)) return true;
  return measured(bounds_) >= least - 1e-6 * (1 + least);  // Products of chances are rounded to single precision.
}

double SubgraphScorer::measured(const Levels& levels) {
  if (of_positives_.empty()) {
    of_positives_ = count_distribution(chances_.first(positives_));
    of_negatives_ = count_distribution(chances_.last(negatives_));
  }
  masses_.assign(levels.scores.size(), 0);
  const auto [a_first, a_end] = likely_counts(of_positives_);
  const auto [b_first, b_end] = likely_counts(of_negatives_);
  for (std::size_t a = a_first; a < a_end; ++a) {
    const std::uint32_t* cells = &levels.of_cell[a * (negatives_ + 1)];
    for (std::size_t b = b_first; b < b_end; ++b) masses_[cells[b]] += of_positives_[a] * of_negatives_[b];
  }
  if (measure_ == SubgraphMeasure::expectation)
    return std::transform_reduce(masses_.begin(), masses_.end(), levels.scores.begin(), 0.0);
  if (measure_ == SubgraphMeasure::phi)
    return std::reduce(masses_.begin() + (std::ranges::lower_bound(levels.scores, phi_ - same) - levels.scores.begin()),
                       masses_.end());
  std::size_t level = 0;
  if (measure_ == SubgraphMeasure::median) {
    for (double below = masses_[0]; below < 0.5 - same && level + 1 < masses_.size();) below += masses_[++level];
  } else {
    for (const double most = std::ranges::max(masses_); masses_[level] < most - same;) ++level;
  }
  return levels.scores[level];
}

}  // namespace metavox::learning
