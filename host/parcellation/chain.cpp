#include "host/parcellation/chain.hpp"

#include <algorithm>

#include "host/parcellation/moves.hpp"

namespace metavox {

Schedule Schedule::blocked(std::size_t rows, std::size_t split_merges) {
  const std::size_t every = std::clamp<std::size_t>(rows / 2500, 1, 40);
  return {5 * every, every, split_merges};
}

Chain::Chain(const MixtureModel& model, std::vector<Slot> start, const Schedule& schedule, std::uint64_t seed,
             std::uint32_t number, const Backend* backend)
    : state_(model, std::move(start)),
      schedule_(schedule),
      seed_(seed),
      number_(number),
      bank_(model.problem.features),
      sampler_(backend != nullptr ? backend->sampler(model.problem) : nullptr) {
  if (sampler_) sampler_->put(state_.rows);
}

void Chain::sweep() {
  Random random = random_of(key_of(seed_, ChainStream::steps, number_, ++sweeps_));
  const auto is_due = [&](std::size_t every) { return every > 0 && sweeps_ % every == 0; };
  const bool moves_rows = is_due(schedule_.gibbs_every);
  const bool moves_clusters = is_due(schedule_.clusters_every);
  if (sampler_) {
    const ComponentView components = draw_mixture(state_, random, components_);
    sampler_->sweep(components, key_of(seed_, ChainStream::rows, number_, sweeps_), state_.rows);
    state_.release_free_slots();
    if (moves_rows || moves_clusters) sampler_->get(state_.rows);
  }
  if (moves_rows) gibbs_sweep(state_, bank_, random);
  for (std::size_t i = 0; moves_clusters && i < schedule_.split_merges; ++i) split_or_merge(state_, random);
  update_prior(state_, moves_clusters, random);
  if (sampler_ && (moves_rows || moves_clusters)) sampler_->put(state_.rows);
}

std::span<const Slot> Chain::labels() {
  if (sampler_) sampler_->get(state_.rows);
  return std::span(state_.rows.labels).first(state_.model.problem.rows());
}

}  // namespace metavox
