// In the hierarchical model a split also divides the group's share, uniformly. The shares of K clusters have the
// density gamma^K unused^(gamma - 1) / (the product of the shares), and the division's Jacobian is the share.

#include <algorithm>

#include "host/parcellation/draws.hpp"
#include "host/parcellation/moves.hpp"

namespace metavox {
namespace {

/// Two rows, and the others of their cluster or clusters on the side of one or the other.
class Proposal {
 public:
  Proposal(Partition& state, const std::array<std::uint32_t, 2>& anchors, Random& random)
      : state_(state),
        model_(state.model),
        labels_(state.rows.labels),
        anchors_(anchors),
        slots_{labels_[anchors[0]], labels_[anchors[1]]},
        random_(random),
        log_uniform_(std::log(random.uniform())) {}

  void try_split() {
    const Slot fresh = state_.free_slot();
    if (fresh == no_slot) return;
    const double share = state_.shares[slots_[0]];
    const double part = random_.uniform();
    shares_ = {part * share, (1 - part) * share};
    list_members();
    const double log_proposal = allocate(-INFINITY);
    const double gain = prior_gain() + marginals_ - model_.prior.log_marginal(state_.pooled(slots_[0])) -
                        model_.options.spatial * static_cast<double>(cut_);
    if (!(log_uniform_ < gain - log_proposal)) return;
    for (const std::uint32_t row : members_) {
      if (sides_[row] == 1) state_.move(row, fresh);
    }
    state_.shares[slots_[0]] = shares_[0];
    state_.shares[fresh] = shares_[1];
  }

  /// The chance of the reverse split only falls as it is computed, so most merges fail before it is.
  void try_merge() {
    Moments both = state_.pooled(slots_[0]);
    const Moments second = state_.pooled(slots_[1]);
    const double smaller = std::min(both[0], second[0]);
    double gain = model_.prior.log_marginal(both) + model_.prior.log_marginal(second);
    std::ranges::transform(both, second, both.begin(), std::plus());
    for (int side = 0; side < 2; ++side) {
      shares_[side] = state_.shares[slots_[side]];
      for (std::size_t subject = 0; subject < model_.problem.subjects; ++subject)
        counts_[side].push_back(state_.count(slots_[side], subject));
    }
    gain += prior_gain() - model_.prior.log_marginal(both);
    if (log_uniform_ + gain >= model_.options.spatial * face_count * smaller) return;
    list_members();
    const double needed = log_uniform_ + gain - model_.options.spatial * static_cast<double>(present_cut());
    if (needed >= 0 || !(allocate(needed) > needed)) return;
    for (const std::uint32_t row : members_) {
      if (labels_[row] == slots_[1]) state_.move(row, slots_[0]);
    }
    state_.shares[slots_[0]] += std::exchange(state_.shares[slots_[1]], 0);
  }

 private:
  [[nodiscard]] bool is_hierarchical() const { return model_.kind == MixtureModel::Kind::hierarchical; }
  [[nodiscard]] double pseudocount(int side) const {
    return is_hierarchical() ? state_.subject_concentration * shares_[side] : 0;
  }

  /// The anchors come first.
  void list_members() {
    members_.resize(labels_.size() + 2);
    std::ranges::copy(anchors_, members_.begin());
    std::size_t count = 2;
    for (std::uint32_t row = 0; row + 1 < labels_.size(); ++row) {
      members_[count] = row;
      // Without a branch, since labels may be in no order.
      count += (static_cast<int>(labels_[row] == slots_[0]) | static_cast<int>(labels_[row] == slots_[1])) -
               static_cast<int>(row == anchors_[0]) - static_cast<int>(row == anchors_[1]);
    }
    members_.resize(count);
  }

  [[nodiscard]] std::size_t present_cut() const {
    std::size_t cut = 0;
    if (model_.problem.neighbours.empty()) return cut;
    for (const std::uint32_t row : members_) {
      if (labels_[row] != slots_[0]) continue;
      for (const std::uint32_t other : model_.problem.neighbours[row]) cut += labels_[other] == slots_[1] ? 1 : 0;
    }
    return cut;
  }

  /// The log of the prior's ratio of the two sides to their union.
  [[nodiscard]] double prior_gain() const {
    double gain = std::log(state_.concentration);
    if (!is_hierarchical())
      return gain + log_gamma(counts_[0][0]) + log_gamma(counts_[1][0]) - log_gamma(counts_[0][0] + counts_[1][0]);
    gain += 2 * std::log(shares_[0] + shares_[1]) - std::log(shares_[0]) - std::log(shares_[1]);
    for (std::size_t subject = 0; subject < counts_[0].size(); ++subject) {
      gain += log_rising(pseudocount(0), counts_[0][subject]) + log_rising(pseudocount(1), counts_[1][subject]) -
              log_rising(pseudocount(0) + pseudocount(1), counts_[0][subject] + counts_[1][subject]);
    }
    return gain;
  }

  /// Gives the members their sides in a random order: by chance for a split, and as they are for a merge. Returns the
  /// log of that outcome's chance, or stops once it is under `needed`.
  double allocate(double needed) {
    const MixtureProblem& problem = model_.problem;
    const Moments none(problem.moment_count());
    std::array<RunningCluster, 2> clusters{
        {{model_.prior, problem.features, none}, {model_.prior, problem.features, none}}};
    for (std::vector<double>& counts : counts_) counts.assign(problem.subjects, 0);
    sides_.assign(labels_.size(), 2);
    random_.choose(std::span(members_).subspan(2), members_.size() - 2);
    double log_chance = 0;
    for (std::size_t turn = 0; turn < members_.size() && log_chance > needed; ++turn) {
      const std::uint32_t row = members_[turn];
      __builtin_prefetch(problem.row(members_[std::min(turn + 4, members_.size() - 1)]));
      const std::uint32_t subject = problem.subject_of[row];
      std::array<int, 3> around{};
      for (int face = 0; !problem.neighbours.empty() && face < face_count; ++face)
        ++around[sides_[problem.neighbours[row][face]]];
      std::array<double, 2> growths{};
      std::array<double, 2> logs{};
      for (int side = 0; side < 2; ++side) {
        growths[side] = std::log(1 + clusters[side].inverse.leverage(problem.row(row)));
        const Predictive terms = model_.prior.for_others(clusters[side].size, clusters[side].log_determinant);
        logs[side] = terms.base + terms.power * growths[side] + model_.options.spatial * around[side];
      }
      int side = static_cast<int>(turn);
      if (turn >= 2) {
        const double first = counts_[0][subject] + pseudocount(0);
        const double second = (counts_[1][subject] + pseudocount(1)) * std::exp(std::min(logs[1] - logs[0], 600.0));
        side = slots_[0] == slots_[1] ? random_.uniform() * (first + second) > first : labels_[row] == slots_[1];
        log_chance += std::log((side == 0 ? first : second) / (first + second));
      }
      clusters[side].inverse.change(1);
      clusters[side].log_determinant += growths[side];
      ++clusters[side].size;
      ++counts_[side][subject];
      sides_[row] = static_cast<std::uint8_t>(side);
      cut_ += around[1 - side];
    }
    for (const RunningCluster& own : clusters) marginals_ += model_.prior.log_marginal(own.size, own.log_determinant);
    return log_chance;
  }

  Partition& state_;
  const MixtureModel& model_;
  const std::vector<Slot>& labels_;
  std::array<std::uint32_t, 2> anchors_;
  std::array<Slot, 2> slots_;
  Random& random_;
  double log_uniform_;

  std::vector<std::uint32_t> members_;
  std::vector<std::uint8_t> sides_;            ///< By row; 2 for none.
  std::array<std::vector<double>, 2> counts_;  ///< By side and subject.
  std::array<double, 2> shares_{};
  std::size_t cut_ = 0;  ///< The pairs of neighbours on different sides.
  double marginals_ = 0;
};

}  // namespace

void split_or_merge(Partition& state, Random& random) {
  const std::size_t rows = state.model.problem.rows();
  if (rows < 2 || state.model.kind == MixtureModel::Kind::finite) return;
  std::array<std::uint32_t, 2> anchors{random.below(rows), random.below(rows - 1)};
  anchors[1] += anchors[1] >= anchors[0] ? 1 : 0;
  Proposal proposal(state, anchors, random);
  state.rows.labels[anchors[0]] == state.rows.labels[anchors[1]] ? proposal.try_split() : proposal.try_merge();
  state.release_free_slots();
}

}  // namespace metavox
