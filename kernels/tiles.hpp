#pragma once
// A tile is 2 x 2 x 2 bricks: what a warp computes, and what a CPU counts spheres in.

#include "kernels/domain.hpp"

namespace metavox {

inline constexpr int tile_side = 2 * brick_side;

inline Int3 size_in_tiles(const Domain& domain) {
  return {divide_up(domain.bricks[0], 2), divide_up(domain.bricks[1], 2), divide_up(domain.bricks[2], 2)};
}

}  // namespace metavox
