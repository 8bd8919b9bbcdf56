#include "kernels/cpu/sphere_stamps.hpp"

#include <map>

#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Adds a brick to the four planes that start at `planes`.
void put_brick(BrickBits voxels, int number, std::uint64_t* planes) {
  for (int z = 0; z < brick_side; ++z)
    planes[z] |= (voxels >> (z * brick_plane) & 0xFFFF) << (number % 4 * brick_plane);
}

std::vector<SphereStamps::Column> live_columns(const Domain& domain, const Int3& tiles) {
  std::vector<SphereStamps::Column> columns(std::size_t{1} * tiles[0] * tiles[1]);
  for (const std::uint32_t flat : domain.live_bricks()) {
    const auto [x, y, z] = from_flat_index(static_cast<int>(flat), domain.bricks);
    SphereStamps::Column& column = columns[flat_index({x / 2, y / 2, 0}, tiles)];
    column.x = x / 2;
    column.y = y / 2;
    if (column.tiles.empty() || column.tiles.back().z != z / 2) column.tiles.push_back({{}, z / 2});
    put_brick(domain.brick_masks[flat], x % 2 + 2 * (y % 2), &column.tiles.back().mask.planes[z % 2 * brick_side]);
  }
  std::erase_if(columns, [](const SphereStamps::Column& column) { return column.tiles.empty(); });
  return columns;
}

/// The words of tiles that start at this x and y from the focus. `column` is that of the focus's own z.
void fill_column(const FocusKernels& kernels, const FocusKernel& focus, int x, int y, std::uint64_t* column) {
  const auto axis = [&](int a) { return kernels.axes[focus.axis[a]]; };
  const auto reaches = [&](int a, int from) { return from <= axis(a).last && from + brick_side > axis(a).first; };
  for (int number = 0; number < 4; ++number) {
    const int from_x = x + TileBits::brick_at(number)[0] * brick_side;
    const int from_y = y + TileBits::brick_at(number)[1] * brick_side;
    if (!reaches(0, from_x) || !reaches(1, from_y)) continue;
    for (int z = axis(2).first; z <= axis(2).last; z += brick_side) {
      const PlacedFocus placed{{axis(0).centre + from_x, axis(1).centre + from_y, axis(2).centre + z}, 0};
      put_brick(voxels_inside(kernels, placed, {}), number, column + z);
    }
  }
}

}  // namespace

SphereStamps::SphereStamps(const Domain& domain, const FocusKernels& kernels, int threads)
    : tiles(size_in_tiles(domain)), columns(live_columns(domain, tiles)) {
  // No tile that a sphere reaches starts further from it than this.
  Int3 low{}, high{};
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> known;
  std::vector<FocusKernel> distinct;
  for (const FocusKernel& focus : kernels.foci) {
    const auto [entry, added] = known.try_emplace(focus.axis, distinct.size());
    if (added) distinct.push_back(focus);
    first_of.push_back(entry->second);
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], kernels.axes[focus.axis[axis]].first + 1 - tile_side);
      high[axis] = std::max<int>(high[axis], kernels.axes[focus.axis[axis]].last);
    }
  }
  // The zeros before one column of words are also those after the last.
  const auto span = [&](int axis) { return static_cast<std::uint32_t>(high[axis] - low[axis] + 1); };
  strides = {span(1) * span(2), span(2)};
  const std::uint32_t each = span(0) * strides[0] + tile_side;
  words.resize(distinct.size() * each);
  for (std::uint32_t& first : first_of) first = first * each - offset_of(low);
  parallel_for(threads, distinct.size(), [&](std::size_t i, int) {
    for (int x = low[0]; x <= high[0]; ++x) {
      for (int y = low[1]; y <= high[1]; ++y)
        fill_column(kernels, distinct[i], x, y, &words[i * each + (offset_of({x, y, 0}) - offset_of(low))]);
    }
  });

  for (const float weight : kernels.sphere_weights)
    weight_bits |= weights.emplace_back(static_cast<std::uint32_t>(weight / kernels.sphere_unit));
}

}  // namespace metavox
