#include "host/model/preview.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

std::size_t voxels_in(const Int3& size) { return std::size_t{1} * size[0] * size[1] * size[2]; }

Grid scaled(const Grid& grid, const Int3& size, const Vec3& first, double factor) {
  const Affine inner{{{{factor, 0, 0, first[0]}, {0, factor, 0, first[1]}, {0, 0, factor, first[2]}}}};
  return {size, grid.to_mm.after(inner), grid.space};
}

bool is_upright(const Grid& grid) {
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3 step = grid.to_mm.column(axis);
    if (dot(step, step) - step[axis] * step[axis] > 1e-8 * dot(step, step)) return false;
  }
  return true;
}

Image upright(const Image& image) {
  const Box box = extent_of(image.grid);
  const double spacing =
      std::max(std::ranges::min(image.grid.spacing()) / 1.5, std::sqrt(squared_distance(box.low, box.high)) / 400);
  Int3 size{};
  for (int axis = 0; axis < 3; ++axis) size[axis] = 1 + static_cast<int>((box.high[axis] - box.low[axis]) / spacing);
  Image turned{scaled({.space = image.grid.space}, size, box.low, spacing), {}};
  const ImageSampler value_at(image, SpaceConversion(image.grid.space));
  for (int z = 0; z < size[2]; ++z) {
    for (int y = 0; y < size[1]; ++y) {
      for (int x = 0; x < size[0]; ++x) {
        const float value = value_at(turned.grid.centre({x, y, z}));
        turned.values.push_back(std::isnan(value) ? 0 : value);
      }
    }
  }
  return turned;
}

Image cropped(const Image& image) {
  const Int3& size = image.grid.size;
  const auto row = [&](int y, int z) { return image.values.data() + (std::size_t{1} * z * size[1] + y) * size[0]; };
  Int3 low = size;
  Int3 high{};
  for (int z = 0; z < size[2]; ++z) {
    for (int y = 0; y < size[1]; ++y) {
      const float* own = row(y, z);
      int first = 0;
      int end = size[0];
      while (first < end && own[first] == 0) ++first;
      while (first < end && own[end - 1] == 0) --end;
      if (first == end) continue;
      low = {std::min(low[0], first), std::min(low[1], y), std::min(low[2], z)};
      high = {std::max(high[0], end), std::max(high[1], y + 1), z + 1};
    }
  }
  if (high[0] == 0) low = high;
  const Int3 kept{high[0] - low[0] + 2, high[1] - low[1] + 2, high[2] - low[2] + 2};
  Image cut{scaled(image.grid, kept, {low[0] - 1.0, low[1] - 1.0, low[2] - 1.0}, 1),
            std::vector<float>(voxels_in(kept))};
  for (int z = low[2]; z < high[2]; ++z) {
    for (int y = low[1]; y < high[1]; ++y) {
      std::copy(row(y, z) + low[0], row(y, z) + high[0],
                &cut.values[(std::size_t{1} * (z - low[2] + 1) * kept[1] + y - low[1] + 1) * kept[0] + 1]);
    }
  }
  return cut;
}

}  // namespace

Pooling::Pooling(const Grid& fine, std::size_t most_voxels) {
  const auto pooled = [&](int axis) { return divide_up(fine.size[axis], factor_); };
  const auto size = [&] {
    return Int3{static_cast<int>(pooled(0)), static_cast<int>(pooled(1)), static_cast<int>(pooled(2))};
  };
  while (voxels_in(size()) > std::max<std::size_t>(most_voxels, 1)) ++factor_;
  const double middle = (factor_ - 1) / 2.0;
  image_ = {scaled(fine, size(), {middle, middle, middle}, factor_), std::vector<float>(voxels_in(size()))};
  std::size_t stride = 1;
  for (int axis = 0; axis < 3; stride *= pooled(axis++)) {
    for (int i = 0; i < fine.size[axis]; ++i) offsets_[axis].push_back(i / factor_ * stride);
  }
}

void Pooling::add(Int3 first, int axis, int step, std::span<const float> values) {
  const std::size_t* offset = &offsets_[axis][std::exchange(first[axis], 0)];
  float* line = &image_.values[offsets_[0][first[0]] + offsets_[1][first[1]] + offsets_[2][first[2]]];
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    float& kept = line[offset[i * step]];
    // The positive of two opposites wins, whichever comes first.
    if (std::abs(values[i]) > std::abs(kept) || (values[i] > 0 && values[i] == -kept)) kept = values[i];
  }
}

Image Pooling::finish() && {
  Image cut = cropped(image_);
  return is_upright(cut.grid) ? std::move(cut) : cropped(upright(cut));
}

Image preview(const Image& image, std::size_t most_voxels) {
  const Int3& size = image.grid.size;
  Pooling pooling(image.grid, most_voxels);
  for (int row = 0; row < size[1] * size[2]; ++row)
    pooling.add({0, row % size[1], row / size[1]}, 0, 1,
                std::span(image.values).subspan(std::size_t{1} * row * size[0], size[0]));
  return std::move(pooling).finish();
}

Image preview(const Mask& mask, const Volume& volume, std::size_t most_voxels, int threads) {
  Pooling pooling(mask.grid(), most_voxels);
  const auto layer_of = [&](const VoxelRun& run) { return std::size_t{run.z} / pooling.factor(); };
  parallel_for(threads, divide_up(mask.grid().size[2], pooling.factor()), [&](std::size_t layer, int) {
    std::vector<float> values(mask.grid().size[0]);
    for (const VoxelRun& run : std::ranges::equal_range(mask.runs(), layer, {}, layer_of)) {
      volume.read(run.first, std::span(values).first(run.length));
      pooling.add({run.x, run.y, run.z}, 0, 1, std::span(values).first(run.length));
    }
  });
  return std::move(pooling).finish();
}

Box extent_of(const Grid& grid) {
  Box box{{1e9, 1e9, 1e9}, {-1e9, -1e9, -1e9}};
  for (int corner = 0; corner < 8; ++corner) {
    const auto at = [&](int axis) { return (corner >> axis & 1) * grid.size[axis] - 0.5; };
    const Vec3 mm = grid.to_mm({at(0), at(1), at(2)});
    for (int axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], mm[axis]);
      box.high[axis] = std::max(box.high[axis], mm[axis]);
    }
  }
  return box;
}

}  // namespace metavox
