#pragma once
// Fields and clusters by their definitions: serial, in double precision, and plain enough to check by eye.

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/focus_kernels.hpp"

namespace metavox::test {

using Field = std::map<Int3, double>;

inline double reference_activation(const ShapedFocus& focus, const Int3& voxel) {
  double product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double u = (voxel[axis] - focus.position[axis]) / focus.width[axis];
    if (std::abs(u) > 4) return 0;
    product *= std::exp(-u * u / 2) / (focus.width[axis] * std::sqrt(2 * std::numbers::pi));
  }
  return product;
}

/// -log(1 - ALE)
inline Field reference_hazards(const std::vector<ShapedFocus>& foci, const std::vector<Int3>& voxels) {
  Field field;
  std::vector<double> largest(foci.back().experiment + 1);
  for (const Int3& voxel : voxels) {
    std::ranges::fill(largest, 0);
    for (const ShapedFocus& focus : foci) {
      largest[focus.experiment] = std::max(largest[focus.experiment], reference_activation(focus, voxel));
    }
    double& hazard = field[voxel];
    for (const double activation : largest) hazard -= std::log1p(-activation);
  }
  return field;
}

/// The summed weights of the experiments that have a sphere around each voxel.
inline Field reference_counts(const std::vector<ShapedFocus>& foci, const std::vector<float>& weights,
                              const std::vector<Int3>& voxels) {
  Field field;
  for (const Int3& voxel : voxels) {
    std::vector<bool> active(weights.size());
    for (const ShapedFocus& focus : foci) {
      double squared = 0;
      for (int axis = 0; axis < 3; ++axis)
        squared += std::pow((voxel[axis] - focus.position[axis]) / focus.width[axis], 2);
      if (squared <= 1 + 1.9e-6) active[focus.experiment] = true;
    }
    field[voxel] = std::inner_product(active.begin(), active.end(), weights.begin(), 0.0);
  }
  return field;
}

struct ReferenceCluster {
  std::vector<Int3> voxels;
  double mass = 0;  ///< The sum of (ALE - threshold) / (1 - threshold).
};

inline std::vector<ReferenceCluster> reference_clusters(Field field, double threshold,
                                                        Connectivity connectivity = Connectivity::faces) {
  std::erase_if(field, [&](const auto& entry) { return entry.second <= threshold; });
  std::vector<ReferenceCluster> clusters;
  while (!field.empty()) {
    ReferenceCluster& cluster = clusters.emplace_back();
    for (std::vector<Int3> open{field.begin()->first}; !open.empty();) {
      const auto entry = field.extract(open.back());
      open.pop_back();
      if (entry.empty()) continue;
      cluster.voxels.push_back(entry.key());
      cluster.mass -= std::expm1(threshold - entry.mapped());
      const auto [x, y, z] = entry.key();
      for (int i = 0; i < 27; ++i) {
        const Int3 step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        if (3 - std::ranges::count(step, 0) <= static_cast<int>(connectivity) + 1)
          open.push_back({x + step[0], y + step[1], z + step[2]});
      }
    }
  }
  return clusters;
}

/// Threshold by threshold. Height k stands for a z of (k + 1) / 10.
inline Field reference_tfce(const Field& field, std::span<const float> heights, Connectivity connectivity) {
  Field sums;
  for (std::size_t k = 0; k < heights.size(); ++k) {
    const double z = static_cast<double>(k + 1) / 10;
    for (const ReferenceCluster& cluster : reference_clusters(field, heights[k], connectivity)) {
      for (const Int3& voxel : cluster.voxels) sums[voxel] += std::sqrt(cluster.voxels.size()) * z * z / 10;
    }
  }
  return sums;
}

}  // namespace metavox::test
