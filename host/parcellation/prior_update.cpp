// The hierarchical model's steps go through its tables, given which the group's shares can be integrated out.

#include <algorithm>

#include "host/parcellation/draws.hpp"
#include "host/parcellation/moves.hpp"

namespace metavox {
namespace {

class Franchise {
 public:
  Franchise(Partition& state, Random& random)
      : state_(state), subjects_(state.model.problem.subjects), random_(random), own_tables_(subjects_) {
    for (const Slot slot : state.occupied()) {
      for (std::size_t subject = 0; subject < subjects_; ++subject) {
        const auto count = static_cast<std::size_t>(state.count(slot, subject));
        if (count == 0) continue;
        const auto tables = static_cast<double>(draw_tables(count, state.pseudocount(slot), random));
        own_tables_[subject].emplace_back(slot, tables);
        tables_[slot] += tables;
      }
    }
  }

  void relabel() {
    for (std::size_t slot = 0; slot < state_.slots(); ++slot) review(slot);
    std::vector<std::array<Slot, max_slots>> renamed(subjects_);
    for (std::size_t subject = 0; subject < subjects_; ++subject) {
      // An order by slot would depend on the labels that are being drawn.
      random_.choose(std::span(own_tables_[subject]), own_tables_[subject].size());
      for (const auto& [slot, tables] : own_tables_[subject]) renamed[subject][slot] = relabel(subject, slot, tables);
    }
    for (const MixtureProblem::Segment& rows : state_.model.problem.segments) {
      for (Slot& label : std::span(state_.rows.labels).subspan(rows.first, rows.end - rows.first))
        label = renamed[rows.subject][label];
    }
  }

  void draw_concentrations() {
    const auto tables = static_cast<std::size_t>(std::accumulate(tables_.begin(), tables_.end(), 0.0));
    state_.concentration = draw_concentration(state_.concentration, tables, state_.occupied().size(), random_);
    state_.subject_concentration =
        draw_shared_concentration(state_.subject_concentration, state_.model.subject_sizes, tables, random_);
  }

  void draw_shares() {
    double total = state_.unused_share = draw_gamma(state_.concentration, random_);
    for (std::size_t slot = 0; slot < max_slots; ++slot)
      total += state_.shares[slot] = tables_[slot] > 0 ? draw_gamma(tables_[slot], random_) : 0;
    for (double& share : state_.shares) share /= total;
    state_.unused_share /= total;
  }

 private:
  struct Cluster {
    Moments moments;
    double log_marginal;
  };

  void review(Slot slot) {
    clusters_.resize(state_.slots());
    clusters_[slot].moments = state_.pooled(slot);
    clusters_[slot].log_marginal = state_.model.prior.log_marginal(clusters_[slot].moments);
  }

  void add(const Moments& block, double tables, double sign, std::size_t subject, Slot slot) {
    const std::span<double> own = state_.moments(slot, subject);
    for (std::size_t i = 0; i < block.size(); ++i) own[i] += sign * block[i];
    tables_[slot] += sign * tables;
    review(slot);
  }

  /// Moves one subject's rows of a cluster, with their tables, and returns where to.
  Slot relabel(std::size_t subject, Slot from, double tables) {
    const GaussianPrior& prior = state_.model.prior;
    const Moments block(state_.moments(from, subject).begin(), state_.moments(from, subject).end());
    add(block, tables, -1, subject, from);
    std::vector<Slot> offers;
    std::vector<double> log_weights;
    for (std::size_t slot = 0; slot < clusters_.size(); ++slot) {
      if (tables_[slot] == 0 || state_.count(slot, subject) > 0) continue;
      Moments joined = clusters_[slot].moments;
      std::ranges::transform(joined, block, joined.begin(), std::plus());
      offers.push_back(slot);
      log_weights.push_back(log_rising(tables_[slot], tables) + prior.log_marginal(joined) -
                            clusters_[slot].log_marginal);
    }
    if (const Slot free = tables_[from] == 0 ? from : state_.free_slot(); free != no_slot) {
      offers.push_back(free);
      log_weights.push_back(std::log(state_.concentration) + log_gamma(tables) + prior.log_marginal(block));
    }
    const Slot to = offers[draw_index(log_weights, random_)];
    add(block, tables, 1, subject, to);
    return to;
  }

  Partition& state_;
  std::size_t subjects_;
  Random& random_;
  std::array<double, max_slots> tables_{};
  std::vector<std::vector<std::pair<Slot, double>>> own_tables_;  ///< By subject: its clusters, and its tables in each.
  std::vector<Cluster> clusters_;
};

}  // namespace

void update_prior(Partition& state, bool relabels, Random& random) {
  const MixtureModel& model = state.model;
  const bool is_sampled = !model.options.concentration;
  if (model.kind == MixtureModel::Kind::dirichlet && is_sampled) {
    state.concentration =
        draw_concentration(state.concentration, model.problem.rows(), state.occupied().size(), random);
  }
  if (model.kind != MixtureModel::Kind::hierarchical) return;
  Franchise franchise(state, random);
  if (relabels) franchise.relabel();
  if (is_sampled) franchise.draw_concentrations();
  franchise.draw_shares();
  state.release_free_slots();
}

}  // namespace metavox
