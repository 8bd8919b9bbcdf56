#include "io/formats/stored_grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace metavox {
namespace {

Int3 in_file(const Grid& grid, const Int3& at) {
  Int3 indices{};
  for (int axis = 0; axis < 3; ++axis)
    indices[grid.file_axis[axis]] = grid.flipped[axis] ? grid.size[axis] - 1 - at[axis] : at[axis];
  return indices;
}

std::vector<std::int32_t> file_indices(const Mask& mask, std::span<const std::uint32_t> order) {
  std::vector<Int3> all;
  mask.for_each([&](std::uint32_t, const Int3& at) { all.push_back(in_file(mask.grid(), at)); });
  std::vector<std::int32_t> indices;
  for (std::size_t i = 0; i < all.size(); ++i)
    std::ranges::copy(all[order.empty() ? i : order[i]], std::back_inserter(indices));
  return indices;
}

}  // namespace

void write_grid(hdf5::Writer& file, const Mask& mask, std::span<const std::uint32_t> order) {
  const Grid& grid = mask.grid();
  file.write<std::int32_t>("grid/voxels", file_indices(mask, order), {3});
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
  const std::optional<Space> space = parse_space(file.text_attribute("grid", "space").value_or(""));
  require(space && space != Space::unstated);
  const Grid grid = Grid::from_file({shape[0], shape[1], shape[2]}, affine, *space);

  std::vector<Int3> voxels;
  for (std::size_t i = 0; i < indices.size(); i += 3) voxels.push_back({indices[i], indices[i + 1], indices[i + 2]});
  Mask mask(grid, [&](int y, int z, std::span<std::uint8_t> inside) {
    for (int x = 0; x < grid.size[0]; ++x)
      inside[x] = std::ranges::binary_search(voxels, in_file(grid, {x, y, z})) ? 1 : 0;
  });
  require(indices == file_indices(mask, numpy_order(mask)));
  return mask;
}

std::vector<std::uint32_t> numpy_order(const Mask& mask) {
  const Grid& grid = mask.grid();
  const Int3 size = grid.file_size();
  const auto line_of = [&](const Int3& at) {
    const Int3 own = in_file(grid, at);
    return own[0] * size[1] + own[1];
  };
  std::vector<std::uint32_t> next(size[0] * size[1] + 1);
  mask.for_each([&](std::uint32_t, const Int3& at) { ++next[line_of(at) + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  // The mask meets each line's voxels in order, or all in reverse.
  const bool reversed = grid.flipped[std::ranges::find(grid.file_axis, 2) - grid.file_axis.begin()];
  std::vector<std::uint32_t> order(mask.size());
  mask.for_each([&](std::uint32_t number, const Int3& at) {
    order[reversed ? --next[line_of(at) + 1] : next[line_of(at)]++] = number;
  });
  return order;
}

std::vector<std::uint32_t> numpy_places(const Mask& mask) {
  std::vector<std::uint32_t> places(mask.size());
  for (std::uint32_t place = 0; const std::uint32_t voxel : numpy_order(mask)) places[voxel] = place++;
  return places;
}

std::vector<float> in_order(std::span<const float> rows, std::span<const std::uint32_t> order) {
  if (order.empty()) return {rows.begin(), rows.end()};
  std::vector<float> result(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += order.size()) {
    for (std::size_t i = 0; i < order.size(); ++i) result[first + i] = rows[first + order[i]];
  }
  return result;
}

}  // namespace metavox
