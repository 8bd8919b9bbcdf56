#include "host/model/mask.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Where each row of a new grid lies along a row of the source's, whole runs are stretched.
Mask::RowFilter stretched_rows(const Mask& source, std::span<const std::uint32_t> row_starts, const Grid& grid,
                               const Affine& to_source) {
  const Grid& old = source.grid();
  std::vector<int> starts;  // The first new x in or beyond each old one.
  int end = 0;
  for (int x = 0; x < grid.size[0]; ++x) {
    if (const std::optional<Int3> voxel = old.nearest({to_source({1.0 * x, 0, 0})[0], 0, 0})) {
      starts.resize((*voxel)[0] + 1, x);
      end = x + 1;
    }
  }
  starts.resize(old.size[0] + 1, end);
  return [=, runs = source.runs()](int y, int z, std::span<std::uint8_t> inside) {
    const Vec3 position = to_source({0, 1.0 * y, 1.0 * z});
    const std::optional<Int3> voxel = old.nearest({0, position[1], position[2]});
    if (!voxel) return;
    const std::size_t row = (*voxel)[1] + std::size_t{1} * (*voxel)[2] * old.size[1];
    for (const VoxelRun& run : runs.subspan(row_starts[row], row_starts[row + 1] - row_starts[row]))
      std::fill(inside.begin() + starts[run.x], inside.begin() + starts[run.x + run.length], 1);
  };
}

}  // namespace

Mask::Mask(const Grid& grid, const RowFilter& filter, int threads) : grid_(grid), from_mm_(grid.to_mm.inverse()) {
  std::vector<std::vector<VoxelRun>> planes(grid.size[2]);
  parallel_for(threads, planes.size(), [&](std::size_t z, int) {
    std::vector<std::uint8_t> inside(grid.size[0]);
    for (int y = 0; y < grid.size[1]; ++y) {
      std::ranges::fill(inside, 0);
      filter(y, static_cast<int>(z), inside);
      for (auto end = inside.begin(); end != inside.end();) {
        const auto begin = std::find(end, inside.end(), 1);
        end = std::find(begin, inside.end(), 0);
        if (begin == end) break;
        planes[z].push_back({0, static_cast<std::uint16_t>(end - begin),
                             static_cast<std::uint16_t>(begin - inside.begin()), static_cast<std::uint16_t>(y),
                             static_cast<std::uint16_t>(z)});
      }
    }
  });
  for (const std::vector<VoxelRun>& plane : planes) {
    for (VoxelRun run : plane) {
      run.first = size();
      if (run.first + run.length > max_voxels) throw InputError("the mask has more than {} voxels", max_voxels);
      row_starts_.resize(run.y + std::size_t{run.z} * grid.size[1] + 1, runs_.size());
      runs_.push_back(run);
    }
  }
  row_starts_.resize(std::size_t{1} * grid.size[1] * grid.size[2] + 1, runs_.size());
}

bool Mask::contains(const Vec3& mm) const { return find_nearest(mm).has_value(); }

std::optional<std::uint32_t> Mask::find_nearest(const Vec3& mm) const { return find_position(from_mm_(mm)); }

std::optional<std::uint32_t> Mask::find_position(const Vec3& position) const {
  const std::optional<Int3> voxel = grid_.nearest(position);
  return voxel ? find(*voxel) : std::nullopt;
}

std::optional<std::uint32_t> Mask::find(const Int3& voxel) const {
  if (voxel[1] < 0 || voxel[1] >= grid_.size[1] || voxel[2] < 0 || voxel[2] >= grid_.size[2]) return std::nullopt;
  const std::size_t row = voxel[1] + std::size_t{1} * voxel[2] * grid_.size[1];
  for (std::uint32_t run = row_starts_[row]; run < row_starts_[row + 1] && runs_[run].x <= voxel[0]; ++run) {
    if (voxel[0] < runs_[run].x + runs_[run].length) return runs_[run].first + (voxel[0] - runs_[run].x);
  }
  return std::nullopt;
}

Int3 Mask::voxel(std::uint32_t number) const {
  const VoxelRun run = std::ranges::upper_bound(runs_, number, {}, &VoxelRun::first)[-1];
  return {run.x + static_cast<int>(number - run.first), run.y, run.z};
}

Mask Mask::where(const std::function<bool(const Vec3&)>& keep, int threads) const {
  const auto filter = [&](int y, int z, std::span<std::uint8_t> inside) {
    for (int x = 0; x < grid_.size[0]; ++x) inside[x] = find({x, y, z}) && keep(grid_.centre({x, y, z})) ? 1 : 0;
  };
  return {grid_, filter, threads};
}

Mask Mask::resampled(const Vec3& spacing, const SpaceConversion& conversion, int threads) const {
  const Affine to_target = conversion.affine(grid_.space).after(grid_.to_mm);
  Grid grid{.space = conversion.target()};
  for (int axis = 0; axis < 3; ++axis) {
    double low = to_target.rows[axis][3];
    double high = low;
    for (int source = 0; source < 3; ++source) {
      const double near = -0.5 * to_target.rows[axis][source];
      const double far = (grid_.size[source] - 0.5) * to_target.rows[axis][source];
      low += std::min(near, far);
      high += std::max(near, far);
    }
    const double first = std::ceil(low / spacing[axis]);
    const double count = std::max(1.0, std::ceil(high / spacing[axis]) - first);
    if (count > Grid::max_side) {
      throw InputError("voxels of {:g} mm make the grid {:g} voxels wide; the limit is {}", spacing[axis], count,
                       Grid::max_side);
    }
    grid.size[axis] = static_cast<int>(count);
    grid.to_mm.rows[axis][axis] = spacing[axis];
    grid.to_mm.rows[axis][3] = first * spacing[axis];
  }
  if (1.0 * grid.size[0] * grid.size[1] * grid.size[2] > 2.0 * max_voxels) {
    throw InputError("a grid of {} x {} x {} voxels is too large; use a larger --voxel-size or crop the mask",
                     grid.size[0], grid.size[1], grid.size[2]);
  }
  const Affine to_source = to_target.inverse().after(grid.to_mm);
  if (const auto& m = to_source.rows; m[0][0] > 0 && m[0][1] == 0 && m[0][2] == 0 && m[1][0] == 0 && m[2][0] == 0)
    return {grid, stretched_rows(*this, row_starts_, grid, to_source), threads};
  const auto filter = [&](int y, int z, std::span<std::uint8_t> inside) {
    for (int x = 0; x < grid.size[0]; ++x) inside[x] = find_position(to_source({1.0 * x, 1.0 * y, 1.0 * z})) ? 1 : 0;
  };
  return {grid, filter, threads};
}

}  // namespace metavox
