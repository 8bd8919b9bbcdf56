// A row is weighed in its own cluster by a formula for leaving it out, so clusters change only when a row moves.

#include "host/parcellation/moves.hpp"

namespace metavox {
namespace {

class GibbsSweep {
 public:
  GibbsSweep(Partition& state, ClusterBank& bank, Random& random)
      : state_(state), problem_(state.model.problem), prior_(state.model.prior), bank_(bank), random_(random) {
    // Inverses are made anew from the exact moments, so rounding lasts for one sweep.
    for (std::size_t slot = 0; slot < state.slots(); ++slot) {
      clusters_.emplace_back(prior_, problem_.features, state.pooled(slot));
      occupied_ += clusters_.back().size > 0 ? 1 : 0;
      publish(slot);
    }
  }

  void run(const MixtureProblem::Segment& rows) {
    subject_ = rows.subject;
    offer_birth();
    std::array<Slot, face_count> around{};
    ClusterBank::Query query{};
    query.priors = priors_.data();
    query.neighbours = problem_.neighbours.empty() ? nullptr : &around;
    query.spatial = state_.model.options.spatial;
    const std::vector<Slot>& labels = state_.rows.labels;
    for (std::size_t row = rows.first; row < rows.end; ++row) {
      if (clusters_[labels[row]].size == 1) move(row, no_slot);
      query.row = problem_.row(row);
      query.own = labels[row];
      if (query.own != no_slot)
        query.without = prior_.for_own(clusters_[query.own].size, clusters_[query.own].log_determinant);
      for (int face = 0; query.neighbours != nullptr && face < face_count; ++face)
        around[face] = labels[problem_.neighbours[row][face]];
      query.slots = clusters_.size();
      query.uniform = random_.uniform();
      if (const Slot drawn = bank_.draw(query); drawn != query.own) move(row, drawn);
    }
  }

 private:
  void publish(Slot slot) {
    const RunningCluster& cluster = clusters_[slot];
    bank_.set(slot, cluster.inverse, prior_.for_others(cluster.size, cluster.log_determinant));
    priors_[slot] = cluster.size > 0 ? state_.count(slot, subject_) + state_.pseudocount(slot) : 0;
  }

  /// A free slot's density is the prior's, so one of them stands for a new cluster.
  void offer_birth() {
    const Slot free = state_.free_slot();
    if (free != no_slot && free == clusters_.size()) {
      clusters_.emplace_back(prior_, problem_.features, state_.pooled(free));
      publish(free);
    }
    for (std::size_t slot = 0; slot < clusters_.size(); ++slot)
      priors_[slot] = clusters_[slot].size > 0 ? state_.count(slot, subject_) + state_.pseudocount(slot) : 0;
    if (free != no_slot) priors_[free] = state_.birth_weight(occupied_);
  }

  /// The last row of a cluster leaves for no_slot, and then comes from there.
  void move(std::size_t row, Slot to) {
    const Slot from = state_.rows.labels[row];
    const bool is_birth = to != no_slot && clusters_[to].size == 0;
    state_.move(row, to);
    if (to == no_slot) {
      clusters_[from] = {prior_, problem_.features, state_.pooled(from)};
      state_.unused_share += std::exchange(state_.shares[from], 0);
      --occupied_;
    } else {
      if (is_birth) state_.found(to, random_);
      if (from != no_slot) clusters_[from].change(problem_.row(row), -1);
      clusters_[to].change(problem_.row(row), 1);
      occupied_ += is_birth ? 1 : 0;
      publish(to);
    }
    if (from != no_slot) publish(from);
    if (is_birth || to == no_slot) offer_birth();
  }

  Partition& state_;
  const MixtureProblem& problem_;
  const GaussianPrior& prior_;
  ClusterBank& bank_;
  Random& random_;
  std::vector<RunningCluster> clusters_;
  std::array<double, max_slots + 1> priors_{};
  std::size_t subject_ = 0, occupied_ = 0;
};

}  // namespace

void gibbs_sweep(Partition& state, ClusterBank& bank, Random& random) {
  const auto groups = [](std::size_t slots) { return divide_up<std::size_t>(slots, double_lanes / 2); };
  if (groups(state.occupied().size() + 1) < groups(state.slots())) state.compact();
  GibbsSweep sweep(state, bank, random);
  for (const MixtureProblem::Segment& rows : state.model.problem.segments) sweep.run(rows);
  state.release_free_slots();
}

}  // namespace metavox
