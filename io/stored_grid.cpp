#include "io/stored_grid.hpp"

#include <algorithm>
#include <cmath>

namespace metavox {
namespace {

Int3 in_file(const Grid& grid, const Int3& at) {
  Int3 indices{};
  for (int axis = 0; axis < 3; ++axis)
    indices[grid.file_axis[axis]] = grid.flipped[axis] ? grid.size[axis] - 1 - at[axis] : at[axis];
  return indices;
}

std::vector<std::int32_t> file_indices(const Mask& mask) {
  std::vector<std::int32_t> indices;
  mask.for_each(
      [&](std::uint32_t, const Int3& at) { std::ranges::copy(in_file(mask.grid(), at), std::back_inserter(indices)); });
  return indices;
}

}  // namespace

void write_grid(hdf5::Writer& file, const Mask& mask) {
  const Grid& grid = mask.grid();
  file.write<std::int32_t>("grid/voxels", file_indices(mask), {3});
  file.write<std::int32_t>("grid/shape", grid.file_size());
  std::vector<double> affine;
  for (const auto& row : grid.file_to_mm().rows) affine.insert(affine.end(), row.begin(), row.end());
  affine.insert(affine.end(), {0, 0, 0, 1});
  file.write<double>("grid/affine", affine, {4});
  file.set_attribute("grid", "space", std::string(space_name(grid.space)));
}

std::optional<Mask> read_grid(const hdf5::Reader& file) {
  if (!file.has("grid")) return std::nullopt;
  const auto shape = hdf5::all_of<std::int32_t>(file, "grid/shape");
  const auto numbers = hdf5::all_of<double>(file, "grid/affine", 4);
  const auto indices = hdf5::all_of<std::int32_t>(file, "grid/voxels", 3);
  const auto require = [](bool holds) {
    if (!holds) throw hdf5::Error("/grid is damaged");
  };
  require(shape.size() == 3 && numbers.size() == 16 && !indices.empty() && std::ranges::min(shape) > 0 &&
          std::ranges::max(shape) <= Grid::max_side);
  Affine affine;
  for (int i = 0; i < 12; ++i) require(std::abs(affine.rows[i / 4][i % 4] = numbers[i]) < 1e4);
  require(std::abs(affine.determinant()) > 1e-9);
  const bool talairach = parse_space(file.text_attribute("grid", "space").value_or("")) == Space::talairach;
  const Grid grid = Grid::from_file({shape[0], shape[1], shape[2]}, affine, talairach ? Space::talairach : Space::mni);

  std::size_t next = 0;
  const Mask mask(grid, [&](int y, int z, std::span<std::uint8_t> inside) {
    for (int x = 0; x < grid.size[0]; ++x) {
      inside[x] =
          next < indices.size() && std::ranges::equal(in_file(grid, {x, y, z}), std::span(&indices[next], 3)) ? 1 : 0;
      next += 3 * inside[x];
    }
  });
  require(next == indices.size());
  return mask;
}

std::vector<std::uint32_t> numpy_places(const Mask& mask) {
  std::vector<std::pair<Int3, std::uint32_t>> voxels;
  mask.for_each([&](std::uint32_t number, const Int3& at) { voxels.emplace_back(in_file(mask.grid(), at), number); });
  std::ranges::sort(voxels);
  std::vector<std::uint32_t> places(voxels.size());
  for (std::uint32_t place = 0; place < voxels.size(); ++place) places[voxels[place].second] = place;
  return places;
}

}  // namespace metavox
