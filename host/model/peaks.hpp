#pragma once

#include "host/model/mask.hpp"

namespace metavox {

struct Peak {
  Vec3 mm;
  std::uint32_t voxel;
};

/// The voxels that none of their 26 neighbours in the same part exceeds, highest first. Part 0 has none. Of a
/// plateau, as counts make them, the voxel nearest to its middle stands for all.
std::vector<Peak> local_maxima(const Mask& mask, std::span<const float> values,
                               const std::function<std::uint32_t(std::size_t voxel)>& part_of);

}  // namespace metavox
