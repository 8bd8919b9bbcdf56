#include "host/learning/subgraphs.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/block.hpp"

namespace metavox::learning {
namespace {

using Ends = std::array<std::uint32_t, 2>;

/// Of two rows of a block.
float dot(const float* a, const float* b, std::size_t width) {
  using Four = float __attribute__((vector_size(16), may_alias));
  const auto* x = reinterpret_cast<const Four*>(a);
  const auto* y = reinterpret_cast<const Four*>(b);
  Four sums[4]{};
  for (std::size_t first = 0; first < width / 4; first += 4) {
    for (std::size_t i = 0; i < 4; ++i) sums[i] += x[first + i] * y[first + i];
  }
  const Four sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

/// The edges that are frequent by themselves, numbered anew, with a column for each subject: the positives first.
struct FrequentEdges {
  FrequentEdges(const View& view, const Split& split, double support)
      : positives(std::ranges::count(split.labels, 1)),
        least_sum(static_cast<float>(support * split.train.size() * (1 - 1e-6))) {
    Rows subjects;
    for (const int label : {1, 0}) {
      for (std::size_t i = 0; i < split.train.size(); ++i) {
        if (split.labels[i] == label) subjects.push_back(split.train[i]);
      }
    }
    std::vector<double> sums(view.width());
    for (const std::uint32_t subject : subjects)
      std::transform(sums.begin(), sums.end(), view.row(subject), sums.begin(), std::plus());
    const std::vector<Ends> all = edge_ends(*regions_for(view.width()));
    for (std::uint32_t edge = 0; edge < all.size(); ++edge) {
      if (sums[edge] >= least_sum && sums[edge] > 0) numbers.push_back(edge);
    }
    at_region.resize(*regions_for(view.width()));
    for (const std::uint32_t number : numbers) {
      for (const std::uint32_t end : all[number]) at_region[end].push_back(ends.size());
      ends.push_back(all[number]);
    }
    chances = Block::zeros(numbers.size() + 1, subjects.size());
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      const float* row = view.row(subjects[i]);
      for (std::size_t edge = 0; edge < numbers.size(); ++edge) chances.row(edge)[i] = row[numbers[edge]];
    }
  }

  std::size_t positives;
  float least_sum;
  Rows numbers;
  std::vector<Ends> ends;
  std::vector<Rows> at_region;
  Block chances;
};

/// A depth-first search. A subgraph's parent lacks its last edge that can be spared without splitting it, so each is
/// met once.
class Miner {
 public:
  Miner(const FrequentEdges& edges, const SubgraphOptions& options, bool for_negatives)
      : edges_(edges),
        options_(options),
        scorer_(edges.positives, edges.chances.columns - edges.positives, options.score, options.measure, options.phi,
                for_negatives),
        products_(Block::zeros(options.max_edges + 1, edges.chances.columns)),
        candidates_(options.max_edges + 1) {
    std::fill_n(products_.row(0), products_.columns, 1);
    for (std::uint32_t edge = 0; edge < edges.numbers.size(); ++edge) visit(edge);
  }

  [[nodiscard]] SubgraphSearch found() const {
    SubgraphSearch search{{}, scored_};
    for (const auto& [negated, own] : best_) search.best.push_back({own, -negated});
    return search;
  }

 private:
  [[nodiscard]] double least() const { return best_.size() < options_.count ? 0 : -best_.rbegin()->first; }

  [[nodiscard]] bool is_connected_without(std::size_t spared) const {
    std::array<std::uint32_t, 2 * max_subgraph_edges> reached{};
    const std::size_t start = spared == 0 ? 1 : 0;
    auto* end = std::ranges::copy(edges_.ends[pattern_[start]], reached.begin()).out;
    unsigned waiting = ((1U << pattern_.size()) - 1) & ~(1U << spared) & ~(1U << start);
    for (const auto* region = reached.begin(); region != end && waiting != 0; ++region) {
      for (std::size_t i = 0; i < pattern_.size(); ++i) {
        const auto [a, b] = edges_.ends[pattern_[i]];
        if ((waiting >> i & 1) == 0 || (a != *region && b != *region)) continue;
        *end++ = a == *region ? b : a;
        waiting &= ~(1U << i);
      }
    }
    return waiting == 0;
  }

  [[nodiscard]] bool came_from_parent() const {
    for (std::size_t i = 0; i + 1 < pattern_.size(); ++i) {
      if (pattern_[i] > pattern_.back() && is_connected_without(i)) return false;
    }
    return true;
  }

  void visit(std::uint32_t edge) {
    pattern_.push_back(edge);
    if (came_from_parent()) {
      float* own = products_.row(pattern_.size());
      const float* before = products_.row(pattern_.size() - 1);
      std::transform(before, before + products_.stride, edges_.chances.row(edge), own, std::multiplies());
      score({own, products_.columns});
      if (pattern_.size() < options_.max_edges && (!options_.prunes || scorer_.may_extend(least()))) extend();
    }
    pattern_.pop_back();
  }

  void score(std::span<const float> chances) {
    if (++scored_ > options_.max_scored)
      throw InputError("there are more than {} with a support of {:g}; raise --support, or lower --max-edges",
                       count_of(options_.max_scored, "subgraph"), options_.support);
    const double value = scorer_.value(chances, options_.prunes ? least() : 0);
    if (value < least()) return;
    Rows own;
    for (const std::uint32_t edge : pattern_) own.push_back(edges_.numbers[edge]);
    std::ranges::sort(own);
    best_.emplace(-value, std::move(own));
    if (best_.size() > options_.count) best_.erase(std::prev(best_.end()));
  }

  /// An edge that made the subgraph before this one too rare does so again, so only its survivors and the edges of a
  /// new region are tried.
  void extend() {
    const std::size_t depth = pattern_.size();
    const auto is_old = [&](std::uint32_t region) {
      return std::any_of(pattern_.begin(), pattern_.end() - 1,
                         [&](std::uint32_t edge) { return std::ranges::contains(edges_.ends[edge], region); });
    };
    Rows& frequent = candidates_[depth];
    frequent.clear();
    const auto offer = [&](std::uint32_t edge) {
      if (edge != pattern_.back() &&
          dot(products_.row(depth), edges_.chances.row(edge), products_.stride) >= edges_.least_sum)
        frequent.push_back(edge);
    };
    std::ranges::for_each(candidates_[depth - 1], offer);
    for (const std::uint32_t region : edges_.ends[pattern_.back()]) {
      if (is_old(region)) continue;
      for (const std::uint32_t edge : edges_.at_region[region]) {
        if (!is_old(edges_.ends[edge][0] + edges_.ends[edge][1] - region)) offer(edge);
      }
    }
    for (const std::uint32_t edge : frequent) visit(edge);
  }

  const FrequentEdges& edges_;
  const SubgraphOptions& options_;
  SubgraphScorer scorer_;
  Block products_;                ///< Row d: each subject's chance of having the first d edges.
  std::vector<Rows> candidates_;  ///< Entry d: the edges that touch those, and leave them frequent.
  Rows pattern_;
  std::set<std::pair<double, Rows>> best_;
  std::size_t scored_ = 0;
};

}  // namespace

SubgraphSearch find_subgraphs(const View& probabilities, const Split& split, const SubgraphOptions& options) {
  const FrequentEdges edges(probabilities, split, options.support);
  SubgraphSearch first = Miner(edges, options, false).found();
  if (options.score != SubgraphScore::confidence) return first;
  SubgraphSearch second = Miner(edges, options, true).found();
  SubgraphSearch both{{}, first.scored + second.scored};
  std::set<Rows> seen;
  for (std::size_t i = 0; i < first.best.size(); ++i) {
    for (const Subgraph& own : {first.best[i], second.best.at(i)}) {
      if (both.best.size() < options.count && seen.insert(own.edges).second) both.best.push_back(own);
    }
  }
  return both;
}

}  // namespace metavox::learning
