#include "kernels/domain.hpp"

#include <algorithm>

namespace metavox {

Domain::Domain(std::span<const VoxelRun> mask_runs) : runs(mask_runs.begin(), mask_runs.end()) {
  origin = {runs[0].x, runs[0].y, runs[0].z};
  Int3 end{};
  for (const VoxelRun& run : runs) {
    origin = {std::min<int>(origin[0], run.x), std::min<int>(origin[1], run.y), origin[2]};
    end = {std::max(end[0], run.x + run.length), std::max(end[1], run.y + 1), run.z + 1};
  }
  for (int axis = 0; axis < 3; ++axis) {
    box[axis] = end[axis] - origin[axis];
    bricks[axis] = divide_up(box[axis], brick_side);
  }
  voxels = runs.back().first + runs.back().length;

  // Eight guide entries a run make a second step of the search rare.
  while ((voxels >> guide_shift) > 8 * runs.size()) ++guide_shift;
  brick_masks.resize(std::size_t{1} * bricks[0] * bricks[1] * bricks[2]);
  for (std::uint32_t index = 0; VoxelRun& run : runs) {
    run.x -= origin[0];
    run.y -= origin[1];
    run.z -= origin[2];
    while ((guide.size() << guide_shift) < run.first + run.length) guide.push_back(index);
    BrickBits* row = &brick_masks[flat_index({0, run.y / brick_side, run.z / brick_side}, bricks)];
    const BrickBits first_bit = BrickBits{1} << brick_element(0, run.y % brick_side, run.z % brick_side);
    for (int x = run.x; x < run.x + run.length; ++x) row[x / brick_side] |= first_bit << (x % brick_side);
    ++index;
  }
}

std::vector<std::uint32_t> Domain::live_bricks() const {
  std::vector<std::uint32_t> live;
  for (std::uint32_t brick = 0; brick < brick_masks.size(); ++brick) {
    if (brick_masks[brick] != 0) live.push_back(brick);
  }
  return live;
}

std::vector<std::uint32_t> Domain::live_places() const {
  std::vector<std::uint32_t> places(brick_masks.size());
  for (std::uint32_t place = 0; const std::uint32_t flat : live_bricks()) places[flat] = place++;
  return places;
}

}  // namespace metavox
