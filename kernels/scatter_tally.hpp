#pragma once

#include "kernels/backend.hpp"
#include "kernels/brick_layer.hpp"

namespace metavox {

/// The live bricks of a null of scattered foci, before its pilots.
inline std::vector<TallyBrick> starting_bricks(const Domain& domain, const Scatters& scatters) {
  std::vector<TallyBrick> bricks(domain.live_bricks().size());
  for_each_live_voxel(domain, [&](std::uint32_t voxel, std::uint32_t place, int element) {
    bricks[place].scale[element] = 1;
    for (TallyBrick::Side& side : bricks[place].sides) side.observed[element] = scatters.observed[voxel];
  });
  return bricks;
}

}  // namespace metavox
