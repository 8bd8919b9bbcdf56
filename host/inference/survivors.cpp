#include "host/inference/survivors.hpp"

#include <algorithm>
#include <numeric>
#include "host/indices.hpp"

namespace metavox {

Survivors::Survivors(ClusterLabels found, const Mask& mask, std::span<const float> values,
                     const std::function<double(std::size_t)>& weight, std::span<const double> p, double alpha)
    : labels(std::move(found.labels)) {
  if (found.clusters.empty()) return;
  std::vector<std::uint32_t> relabel{0};
  for (std::size_t label = 1; label <= found.clusters.size(); ++label) {
    const bool kept = p.empty() || p[label] < alpha;
    if (kept) clusters.push_back({.p = p.empty() ? 1 : p[label]});
    relabel.push_back(kept ? clusters.size() : 0);
  }
  std::vector<double> weights(clusters.size());
  mask.for_each([&](std::uint32_t voxel, const Int3& at) {
    const std::uint32_t label = labels[voxel] = relabel[labels[voxel]];
    if (label == 0) return;
    Cluster& cluster = clusters[label - 1];
    const Vec3 mm = mask.grid().centre(at);
    ++cluster.voxels;
    const double own = std::max(weight(voxel), 1e-100);
    weights[label - 1] += own;
    for (int axis = 0; axis < 3; ++axis) cluster.centre[axis] += own * mm[axis];
  });
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (double& coordinate : clusters[i].centre) coordinate /= weights[i];
  }
  if (clusters.empty()) return;
  for (const Peak& peak : local_maxima(mask, values, [&](std::size_t voxel) { return labels[voxel]; })) {
    std::vector<Peak>& higher = clusters[labels[peak.voxel] - 1].peaks;
    const auto is_near = [&](const Peak& other) {
      return squared_distance(peak.mm, other.mm) < peak_distance_mm * peak_distance_mm * (1 - 1e-6);
    };
    if (std::ranges::none_of(higher, is_near)) higher.push_back(peak);
  }
}

void Survivors::add_negative(const Survivors& other) {
  min_p = std::min(min_p, other.min_p);
  if (other.clusters.empty()) return;
  std::vector<Cluster> all = clusters;
  for (const Cluster& cluster : other.clusters) all.emplace_back(cluster).sign = -1;
  std::vector<std::uint32_t> order = count_to(all.size());
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t i) { return all[i].voxels; });
  const std::size_t own = clusters.size();
  std::vector<std::uint32_t> relabel(all.size() + 1);
  clusters.clear();
  for (const std::uint32_t i : order) {
    clusters.push_back(all[i]);
    relabel[i + 1] = clusters.size();
  }
  for (std::size_t voxel = 0; voxel < labels.size(); ++voxel) {
    labels[voxel] = relabel[other.labels[voxel] > 0 ? own + other.labels[voxel] : labels[voxel]];
  }
}

}  // namespace metavox
