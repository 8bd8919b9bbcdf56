// Given a partition, a Dirichlet process is a Dirichlet mixture of its clusters and of a fresh process, whose sticks
// fill free slots. No cluster has a place in a sequence of sticks, so collapsed moves may come between blocked sweeps.

#include <algorithm>
#include <numbers>

#include "host/parcellation/draws.hpp"
#include "host/parcellation/moves.hpp"

namespace metavox {
namespace {

using Kind = MixtureModel::Kind;

/// Sticks are broken until the prior expects so few rows in what is left, and the last slot takes that.
constexpr double negligible_rows = 1e-4;

/// Adds free slots, and returns the part of the new clusters' weight that each has.
std::vector<double> break_sticks(Partition& state, double expected_rows, std::vector<Slot>& slots, Random& random) {
  const bool is_finite = state.model.kind == Kind::finite;
  std::vector<double> parts;
  double rest = 1;
  for (Slot slot = state.free_slot(); slot != no_slot; slot = state.free_slot(slot + 1)) {
    if (is_finite && slots.size() == state.model.options.fixed_count) break;
    const double kept = is_finite ? 1 : draw_stick_rest(state.concentration, random);
    slots.push_back(slot);
    parts.push_back(rest * (1 - kept));
    rest *= kept;
    if (!is_finite && rest * expected_rows < negligible_rows) break;
  }
  if (!parts.empty()) parts.back() += rest;
  return parts;
}

/// Adds free slots, and returns the logarithms of all slots' weights: by slot, then by subject, and not normalized.
std::vector<double> draw_log_weights(Partition& state, std::vector<Slot>& slots, Random& random) {
  const std::size_t clusters = slots.size();
  const MixtureProblem& problem = state.model.problem;
  std::vector<double> logs;
  if (state.model.kind == Kind::dirichlet) {
    // The clusters' weights total about the number of rows, so this one is also its expected count.
    const double log_new = draw_log_gamma(state.concentration, random);
    for (const Slot slot : slots) logs.push_back(draw_log_gamma(state.count(slot, 0), random));
    for (const double part : break_sticks(state, std::exp(log_new), slots, random))
      logs.push_back(log_new + std::log(part));
    return logs;
  }
  const double expected = static_cast<double>(problem.subjects) * state.birth_weight(clusters);
  const std::vector<double> parts = break_sticks(state, expected, slots, random);
  for (std::size_t i = 0; i < parts.size(); ++i) state.shares[slots[clusters + i]] = parts[i] * state.unused_share;
  if (!parts.empty()) state.unused_share = 0;
  for (const Slot slot : slots) {
    for (std::size_t subject = 0; subject < problem.subjects; ++subject)
      logs.push_back(draw_log_gamma(state.count(slot, subject) + state.pseudocount(slot), random));
  }
  return logs;
}

}  // namespace

ComponentView draw_mixture(Partition& state, Random& random, std::vector<float>& store) {
  constexpr double impossible = 1e30;
  const MixtureProblem& problem = state.model.problem;
  std::vector<Slot> slots = state.occupied();
  const std::vector<double> log_weights = draw_log_weights(state, slots, random);
  const std::size_t stride = problem.moment_count() + problem.subjects;
  store.resize(slots.size() * stride);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    float* own = &store[i * stride];
    own[0] = slots[i];
    const double cost = state.model.prior.draw(state.pooled(slots[i]), random, own);
    for (std::size_t subject = 0; subject < problem.subjects; ++subject) {
      own[problem.moment_count() + subject] = static_cast<float>(
          std::min(cost - std::numbers::log2e * log_weights[i * problem.subjects + subject], impossible));
    }
  }
  return {store.data(), static_cast<int>(slots.size()), static_cast<int>(stride), problem.features,
          static_cast<float>(std::numbers::log2e * state.model.options.spatial)};
}

}  // namespace metavox
