#include "host/parcellation/start.hpp"

#include <algorithm>

#include "host/parcellation/chain.hpp"
#include "host/parcellation/moves.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace metavox {
namespace {

constexpr std::size_t start_clusters = 20;
constexpr std::size_t pilot_rows = 2500;

/// A few steps of Lloyd's method from k-means++. The best k-means, as `factor` finds it, would start all chains alike.
std::vector<Slot> rough_kmeans(const MixtureProblem& problem, std::size_t count, Random& random) {
  constexpr int steps = 8;
  const std::size_t width = problem.features;
  std::vector<float> centres(count * width);
  std::vector<float> distances(problem.rows(), INFINITY);
  std::vector<Slot> labels(problem.rows());
  const auto offer = [&](std::size_t slot) {
    for (std::size_t row = 0; row < problem.rows(); ++row) {
      const float square = std::inner_product(problem.row(row), problem.row(row) + width, &centres[slot * width], 0.0F,
                                              std::plus(), [](float a, float b) { return (a - b) * (a - b); });
      if (square < distances[row]) std::tie(distances[row], labels[row]) = std::pair(square, slot);
    }
  };
  for (std::size_t slot = 0, row = random.below(problem.rows()); slot < count; ++slot) {
    std::copy_n(problem.row(row), width, &centres[slot * width]);
    offer(slot);
    double rest = random.uniform() * std::accumulate(distances.begin(), distances.end(), 0.0);
    for (row = 0; row + 1 < problem.rows() && (rest -= distances[row]) > 0;) ++row;
  }
  for (int step = 0; step < steps; ++step) {
    std::vector<float> sizes(count);
    for (std::size_t row = 0; row < problem.rows(); ++row) {
      float* centre = &centres[labels[row] * width];
      const float share = 1 / ++sizes[labels[row]];
      for (std::size_t i = 0; i < width; ++i) centre[i] += share * (problem.row(row)[i] - centre[i]);
    }
    std::ranges::fill(distances, INFINITY);
    for (std::size_t slot = 0; slot < count; ++slot) offer(slot);
  }
  return labels;
}

/// Spare clusters take about as many sweeps to die as they have rows, so a short chain on a subsample sheds them first.
std::vector<Slot> from_pilot(const MixtureModel& model, std::uint64_t seed, std::uint32_t chain, Random& random) {
  constexpr int sweeps = 150;
  constexpr std::uint32_t pilots = 1 << 20;  // Past the numbers of the chains themselves.
  const MixtureProblem& problem = model.problem;
  const Observations all{problem.features, problem.subjects, problem.values, problem.subject_of};
  const MixtureModel small(all.some(random.indices(problem.rows(), pilot_rows)), model.options);
  Chain pilot(small, rough_kmeans(small.problem, start_clusters, random), Schedule(), seed, pilots + chain);
  for (int sweep = 0; sweep < sweeps; ++sweep) pilot.sweep();

  Partition found = pilot.state();
  std::vector<float> store;
  const ComponentView components = draw_mixture(found, random, store);
  Partition whole(model, std::vector<Slot>(problem.rows()));
  whole.rows.moments.resize(found.rows.moments.size());
  make_cpu_backend(1)->sampler(problem)->sweep(components, key_of(seed, ChainStream::rows, pilots + chain), whole.rows);
  whole.rows.labels.pop_back();
  return std::move(whole.rows.labels);
}

}  // namespace

std::vector<Slot> starting_labels(const MixtureModel& model, Start start, std::uint64_t seed, std::uint32_t chain) {
  const MixtureProblem& problem = model.problem;
  if (start == Start::one) return std::vector<Slot>(problem.rows());
  Random random = random_of(key_of(seed, ChainStream::start, chain));
  const std::size_t fixed = model.options.fixed_count;
  // A subsample has no neighbours, and the spatial prior itself soon removes spare clusters.
  if (fixed == 0 && model.options.spatial == 0 && problem.rows() > 2 * pilot_rows)
    return from_pilot(model, seed, chain, random);
  return rough_kmeans(problem, fixed > 0 ? fixed : start_clusters, random);
}

}  // namespace metavox
