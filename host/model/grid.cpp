#include "host/model/grid.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace metavox {
namespace {

/// From our voxel coordinates to the file's.
Affine to_file(const Grid& grid) {
  Affine affine{{}};
  for (int axis = 0; axis < 3; ++axis) {
    affine.rows[grid.file_axis[axis]][axis] = grid.flipped[axis] ? -1 : 1;
    affine.rows[grid.file_axis[axis]][3] = grid.flipped[axis] ? grid.size[axis] - 1 : 0;
  }
  return affine;
}

}  // namespace

Grid Grid::from_file(const Int3& file_size, const Affine& file_to_mm, Space space) {
  Grid grid{.space = space};
  double best = -1;
  Int3 order{0, 1, 2};
  do {
    double alignment = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 step = file_to_mm.column(order[axis]);
      alignment += step[axis] * step[axis] / dot(step, step);
    }
    if (alignment > best) std::tie(best, grid.file_axis) = std::pair(alignment, order);
  } while (std::next_permutation(order.begin(), order.end()));

  for (int axis = 0; axis < 3; ++axis) {
    grid.size[axis] = file_size[grid.file_axis[axis]];
    grid.flipped[axis] = file_to_mm.rows[axis][grid.file_axis[axis]] < 0;
  }
  grid.to_mm = file_to_mm.after(to_file(grid));
  return grid;
}

Vec3 Grid::spacing() const {
  Vec3 lengths{};
  for (int axis = 0; axis < 3; ++axis) lengths[axis] = std::sqrt(dot(to_mm.column(axis), to_mm.column(axis)));
  return lengths;
}

double Grid::voxel_volume() const { return std::abs(to_mm.determinant()); }

bool Grid::is_like(const Grid& other) const {
  const auto agree = [&](const Int3& corner) { return squared_distance(centre(corner), other.centre(corner)) < 1e-4; };
  return size == other.size &&
         std::ranges::all_of(std::array<Int3, 4>{{{}, {size[0], 0, 0}, {0, size[1], 0}, {0, 0, size[2]}}}, agree);
}

bool Grid::is_rectangular() const {
  constexpr double max_cosine = 1e-4;  // Far above a header's rounding; moves a kernel by under 0.01%.
  const Vec3 lengths = spacing();
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    if (std::abs(dot(to_mm.column(axis), to_mm.column(next))) > max_cosine * lengths[axis] * lengths[next])
      return false;
  }
  return true;
}

Int3 Grid::file_size() const {
  Int3 result{};
  for (int axis = 0; axis < 3; ++axis) result[file_axis[axis]] = size[axis];
  return result;
}

Affine Grid::file_to_mm() const { return to_mm.after(to_file(*this).inverse()); }

Grid::FileLayout Grid::file_layout() const {
  const Int3 stored = file_size();
  const std::array<std::int64_t, 3> file_strides{1, stored[0], std::int64_t{stored[0]} * stored[1]};
  FileLayout layout{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t stride = file_strides[file_axis[axis]];
    layout.strides[axis] = flipped[axis] ? -stride : stride;
    if (flipped[axis]) layout.start += stride * (size[axis] - 1);
  }
  return layout;
}

}  // namespace metavox
