#pragma once
// Family-wise error control of a field, from the maxima of its permutations.

#include "host/inference/max_null.hpp"
#include "host/inference/survivors.hpp"

namespace metavox {

/// What one direction of a test has observed, in the units of its null.
struct Observed {
  /// The clusters of the voxels whose score exceeds `critical`. Each gets the p of its highest score.
  [[nodiscard]] Survivors above(std::span<const float> scores, float critical,
                                const std::function<double(float)>& p) const;

  const Mask& mask;
  const Domain& domain;
  ClusterRule rule;
  std::span<const float> values;          ///< Compared with the null's maxima. They must outlive the result.
  std::span<const float> cluster_values;  ///< Compared with the rule's threshold. Empty if no clusters form.
  std::span<const float> heights{};       ///< For TFCE. Empty if it is not wanted.
  std::span<const float> tfce_values{};   ///< Compared with those.
};

/// One direction of a test. With two sides, its p-values are doubled.
struct FweResult {
  FweResult(std::vector<NullSummary> summaries, const Observed& observed, int sides);

  [[nodiscard]] double size_p(std::size_t voxel) const { return size_p_of_label[formed.labels[voxel]]; }
  [[nodiscard]] double mass_p(std::size_t voxel) const { return mass_p_of_label[formed.labels[voxel]]; }

  std::vector<NullSummary> null;
  ClusterRule rule;
  std::span<const float> values;
  MaxNull<float> max_value, max_tfce;
  MaxNull<std::uint32_t> max_size;
  MaxNull<std::uint64_t> max_mass;

  ClusterLabels formed;  ///< At the cluster-forming threshold.
  std::vector<double> size_p_of_label{1}, mass_p_of_label{1};
  std::vector<float> tfce;
};

/// The exact 95% interval (Clopper and Pearson) of the p that endless permutations would give.
std::array<double, 2> monte_carlo_interval(double p, std::size_t permutations, int sides);

}  // namespace metavox
