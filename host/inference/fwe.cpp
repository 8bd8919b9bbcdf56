#include "host/inference/fwe.hpp"

#include <boost/math/special_functions/beta.hpp>

#include "kernels/cpu/tfce.hpp"

namespace metavox {

Survivors Observed::above(std::span<const float> scores, float critical, const std::function<double(float)>& p) const {
  ClusterLabels found = label_clusters(domain, scores, {critical, 0, rule.kind, rule.connectivity});
  std::vector<float> highest(found.clusters.size() + 1, -std::numeric_limits<float>::infinity());
  for (std::size_t voxel = 0; voxel < scores.size(); ++voxel)
    highest[found.labels[voxel]] = std::max(highest[found.labels[voxel]], scores[voxel]);
  Survivors survivors(std::move(found), mask, values, [&](std::size_t voxel) { return rule.statistic(values[voxel]); });
  for (std::size_t i = 0; i < survivors.clusters.size(); ++i) survivors.clusters[i].p = p(highest[i + 1]);
  survivors.min_p = p(std::ranges::max(highest));
  return survivors;
}

FweResult::FweResult(std::vector<NullSummary> summaries, const Observed& observed, int sides)
    : null(std::move(summaries)),
      rule(observed.rule),
      values(observed.values),
      max_value(null, &NullSummary::max_value, sides),
      max_tfce(
          null, [](const NullSummary& summary) { return plain_tfce(summary.max_tfce); }, sides),
      max_size(null, &NullSummary::max_size, sides),
      max_mass(null, &NullSummary::max_mass, sides) {
  if (!observed.cluster_values.empty()) formed = label_clusters(observed.domain, observed.cluster_values, rule);
  for (const ClusterMeasures& cluster : formed.clusters) {
    size_p_of_label.push_back(max_size.p(cluster.size));
    mass_p_of_label.push_back(max_mass.p(cluster.mass));
  }
  if (!observed.heights.empty())
    tfce = tfce_map(observed.domain, observed.tfce_values, observed.heights, rule.connectivity);
}

std::array<double, 2> monte_carlo_interval(double p, std::size_t permutations, int sides) {
  const auto all = static_cast<double>(permutations);
  const double reached = std::clamp(std::round(p / sides * (1 + all) - 1), 0.0, all);
  const double low = reached == 0 ? 0 : boost::math::ibeta_inv(reached, all - reached + 1, 0.025);
  const double high = reached == all ? 1 : boost::math::ibeta_inv(reached + 1, all - reached, 0.975);
  return {std::min(1.0, sides * low), std::min(1.0, sides * high)};
}

}  // namespace metavox
