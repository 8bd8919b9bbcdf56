#include "host/model/peaks.hpp"

#include <algorithm>

namespace metavox {
namespace {

struct Place {
  Int3 at;
  std::uint32_t voxel;
};

Peak middle_of(const std::vector<Place>& plateau, const Grid& grid) {
  Vec3 middle{};
  for (const Place& place : plateau) {
    for (int axis = 0; axis < 3; ++axis) middle[axis] += place.at[axis];
  }
  for (double& coordinate : middle) coordinate /= static_cast<double>(plateau.size());
  const Place nearest = std::ranges::min(plateau, {}, [&](const Place& place) {
    return squared_distance(middle, {1.0 * place.at[0], 1.0 * place.at[1], 1.0 * place.at[2]});
  });
  return {grid.centre(nearest.at), nearest.voxel};
}

}  // namespace

std::vector<Peak> local_maxima(const Mask& mask, std::span<const float> values,
                               const std::function<std::uint32_t(std::size_t)>& part_of) {
  std::vector<Peak> peaks;
  std::vector<bool> seen(values.size());
  std::vector<Place> plateau;
  const auto is_topped = [&](std::uint32_t part) {
    bool topped = false;
    for (std::size_t i = 0; i < plateau.size(); ++i) {
      const Place own = plateau[i];
      for (int step = 0; step < 27; ++step) {
        const Int3 at{own.at[0] + step % 3 - 1, own.at[1] + step / 3 % 3 - 1, own.at[2] + step / 9 - 1};
        const std::optional<std::uint32_t> other = mask.find(at);
        if (!other || values[*other] < values[own.voxel] || part_of(*other) != part) continue;
        topped |= values[*other] > values[own.voxel];
        if (values[*other] > values[own.voxel] || seen[*other]) continue;
        seen[*other] = true;
        plateau.push_back({at, *other});
      }
    }
    return topped;
  };
  for (const VoxelRun& run : mask.runs()) {
    for (std::uint32_t i = 0, voxel = run.first; i < run.length; ++i, ++voxel) {
      const std::uint32_t part = part_of(voxel);
      const auto exceeds = [&](std::uint32_t other) { return values[other] > values[voxel] && part_of(other) == part; };
      if (part == 0 || seen[voxel] || (i > 0 && exceeds(voxel - 1)) || (i + 1 < run.length && exceeds(voxel + 1)))
        continue;
      seen[voxel] = true;
      plateau.assign(1, {{run.x + static_cast<int>(i), run.y, run.z}, voxel});
      if (!is_topped(part)) peaks.push_back(middle_of(plateau, mask.grid()));
    }
  }
  std::ranges::stable_sort(peaks, std::greater(), [&](const Peak& peak) { return values[peak.voxel]; });
  return peaks;
}

}  // namespace metavox
