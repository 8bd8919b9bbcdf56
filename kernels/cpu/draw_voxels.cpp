#include "kernels/cpu/draw_voxels.hpp"

#include <algorithm>

namespace metavox {

void draw_voxels(const Placement& placement, std::uint64_t permutation, std::span<Int3> voxels) {
  const auto count = static_cast<std::uint32_t>(voxels.size());
  const VoxelLookup mask = placement.mask;
  // A mispredicted search for a voxel would throw away the random numbers and the loads behind it, so those come first.
  std::array<r123::Philox4x32::ctr_type, 32> blocks;
  const auto random = [&](std::uint32_t i) { return blocks[i / draws_per_block][i % draws_per_block]; };
  for (std::uint32_t first = 0; first < count; first += blocks.size() * draws_per_block) {
    const auto own = std::min<std::uint32_t>(blocks.size() * draws_per_block, count - first);
    for (std::uint32_t i = 0; i < divide_up(own, draws_per_block); ++i) {
      blocks[i] = random_block(placement.seed, permutation, first / draws_per_block + i, placement.stream);
      if (placement.place_count > 0) continue;
      for (const std::uint64_t bits : blocks[i].v)
        __builtin_prefetch(mask.runs + mask.guide[bits * mask.voxels >> 32 >> mask.guide_shift]);
    }
    for (std::uint32_t i = 0; i < own; ++i) voxels[first + i] = placement.draw(random(i));
  }
}

}  // namespace metavox
