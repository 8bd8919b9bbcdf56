#pragma once

#include "host/model/peaks.hpp"
#include "kernels/cpu/cluster_labels.hpp"

namespace metavox {

/// Sub-peaks are at least this far from every higher peak of their cluster.
inline constexpr double peak_distance_mm = 8;

struct Cluster {
  std::uint32_t voxels = 0;
  double p = 1;
  int sign = 1;               ///< -1 where the second group of a contrast is the denser.
  Vec3 centre{};              ///< Weighted by the statistic.
  std::vector<Peak> peaks{};  ///< Highest first.
};

/// The clusters that survive a correction.
struct Survivors {
  /// What the clusters' p-values are.
  enum class Control { fwe, fdr, uncorrected, none };

  Survivors() = default;

  /// Keeps the clusters whose p, by label, is below alpha, or all if none is given. Peaks are those of `values`.
  Survivors(ClusterLabels found, const Mask& mask, std::span<const float> values,
            const std::function<double(std::size_t)>& weight, std::span<const double> p = {}, double alpha = 0);

  /// Takes in those of the opposite direction.
  void add_negative(const Survivors& other);

  std::vector<std::uint32_t> labels;  ///< By voxel: 0, or 1 + an index of `clusters`.
  std::vector<Cluster> clusters;      ///< By falling size.
  double min_p = 1;                   ///< Whether or not anything survives.
  Control control = Control::fwe;
};

}  // namespace metavox
