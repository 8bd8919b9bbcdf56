#include "host/meta/conjunction.hpp"

#include <cmath>
#include <limits>

#include "kernels/common/tally.hpp"

namespace metavox {

Conjunction::Conjunction(const std::vector<std::vector<float>>& maps, const Mask& mask, Connectivity connectivity)
    : values(mask.size()) {
  const Domain domain(mask.runs());
  for (int side = 0; side < 2; ++side) {
    std::vector<float> least(mask.size(), std::numeric_limits<float>::max());
    for (std::size_t voxel = 0; voxel < least.size(); ++voxel) {
      for (const std::vector<float>& map : maps)
        least[voxel] = on_side(side, map[voxel]) > 0 ? std::min(least[voxel], std::abs(map[voxel])) : 0;
      values[voxel] += on_side(side, least[voxel]);
    }
    Survivors own(label_clusters(domain, least, {0, 0, FieldKind::plain, connectivity}), mask, least,
                  [&](std::size_t voxel) { return least[voxel]; });
    side == 0 ? void(survivors = std::move(own)) : survivors.add_negative(own);
  }
  survivors.control = Survivors::Control::none;
}

}  // namespace metavox
