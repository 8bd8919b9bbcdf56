#include "host/meta/contributions.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "kernels/brick_layer.hpp"
#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

using Key = std::uint64_t;
using Falls = std::unordered_map<Key, double>;

Key key_of(std::uint32_t label, std::uint32_t experiment) { return Key{label - 1} << 32 | experiment; }

/// The part of one cluster in one brick.
struct Part {
  BrickBits voxels = 0;
  BrickValues weights{};  ///< What turns an experiment's odds, or its count, into a relative fall.
};

/// Without a hazard t of H, ALE falls by the share (e^t - 1) / (e^H - 1).
float odds(float hazard) {
  return hazard < 0.05F ? hazard * (1 + hazard * (1.0F / 2 + hazard * (1.0F / 6 + hazard / 24))) : std::expm1(hazard);
}

Falls falls_in_layer(const FociField& field, const FocusIndex& index, std::span<const std::uint32_t> owners,
                     const Survivors& survivors, int z) {
  const bool is_hazard = field.kind() == FieldKind::hazard;
  const BrickLayer layer(field.domain, z);
  std::map<int, std::map<std::uint32_t, Part>> bricks;
  layer.for_each_voxel([&](std::uint32_t voxel, int brick, int element) {
    const float value = field.values[voxel];
    if (survivors.labels[voxel] == 0 || value < 1e-30F) return;
    Part& part = bricks[brick][survivors.labels[voxel]];
    part.voxels |= BrickBits{1} << element;
    part.weights[element] = 1 / (is_hazard ? odds(value) : value);
  });
  Falls falls;
  BrickField own;
  for (const auto& brick : bricks) {
    const Int3 at = from_flat_index(z * layer.size() + brick.first, field.domain.bricks);
    for (const auto& entry : brick.second) {
      own.for_each_experiment(index, at, entry.second.voxels, [&](std::uint32_t unit) {
        if (own.max() == 0) return;
        double sum = 0;
        for (BrickBits rest = entry.second.voxels; rest != 0; rest &= rest - 1) {
          const float value = own.values()[lowest_bit(rest)];
          sum += entry.second.weights[lowest_bit(rest)] * (is_hazard ? odds(value) : value);
        }
        falls[key_of(entry.first, owners[unit])] += sum;
      });
    }
  }
  return falls;
}

}  // namespace

std::vector<Contribution> contributions(const FociSet& experiments, const FociField& field, const Survivors& survivors,
                                        const Mask& mask, int threads) {
  if (survivors.clusters.empty()) return {};
  std::map<Key, Contribution> found;
  std::vector<std::uint32_t> owners(field.kernels.experiments());
  for (std::uint32_t experiment = 0, focus = 0; experiment < experiments.size(); ++experiment) {
    for (const Vec3& mm : experiments[experiment].foci) {
      owners[field.kernels.foci[focus++].experiment] = experiment;
      const std::optional<std::uint32_t> voxel = mask.find_nearest(mm);
      if (voxel && survivors.labels[*voxel] > 0) ++found[key_of(survivors.labels[*voxel], experiment)].foci;
    }
  }
  FocusIndex index(field.domain, field.kernels);
  index.place(0, field.kernels.home);
  std::vector<Falls> layers(field.domain.bricks[2]);
  parallel_for(threads, layers.size(), [&](std::size_t z, int) {
    layers[z] = falls_in_layer(field, index, owners, survivors, static_cast<int>(z));
  });
  for (const Falls& layer : layers) {
    for (const auto& [key, fall] : layer) found[key].fall += fall;
  }

  std::vector<Contribution> all;
  all.reserve(found.size());
  for (const auto& [key, own] : found) {
    const auto cluster = static_cast<std::uint32_t>(key >> 32);
    all.push_back({cluster, static_cast<std::uint32_t>(key), own.foci, own.fall / survivors.clusters[cluster].voxels});
  }
  std::ranges::stable_sort(all, {}, [](const Contribution& own) { return std::pair(own.cluster, -own.fall); });
  return all;
}

}  // namespace metavox
