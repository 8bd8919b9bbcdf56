#include "io/figures/panel.hpp"

#include <algorithm>
#include <cmath>

#include "host/model/preview.hpp"

namespace metavox::figures {

void add_outline(Drawing& drawing, const Backdrop& backdrop, int axis, const std::function<Point(const Vec3&)>& place,
                 double line_width) {
  if (!backdrop.has_template()) return;
  const auto add = [&](const Outline::Lines& lines, Colour fill, Pen pen) {
    Shape shape{{}, fill, pen};
    for (const auto& line : lines) {
      Line& points = shape.lines.emplace_back();
      for (const auto& [across, up] : line) {
        Vec3 mm{0, -18, 10};  // The brain's middle, for a conversion that tilts.
        mm[Panel::axes_along(axis)[0]] = across;
        mm[Panel::axes_along(axis)[1]] = up;
        points.push_back(place(backdrop.from_anatomy(mm)));
      }
    }
    drawing.marks.emplace_back(std::move(shape));
  };
  add(outline_along(axis).edges, {248, 248, 249}, {grey, line_width});
  add(outline_along(axis).sulci, pale, {none});
}

Panel::Panel(const Backdrop& backdrop, int along, double scale, bool is_mirrored)
    : axis(along), backdrop_(backdrop), scale_(scale), is_mirrored_(is_mirrored) {
  const Vec3 sides = moved(backdrop.bounds.high, backdrop.bounds.low, -1);
  drawing = {sides[across_] * scale, sides[up_] * scale};
}

Point Panel::at(const Vec3& mm) const {
  const double x = (mm[across_] - backdrop_.bounds.low[across_]) * scale_;
  return {is_mirrored_ ? drawing.width - x : x, (backdrop_.bounds.high[up_] - mm[up_]) * scale_};
}

void Panel::add_outline() {
  if (!backdrop_.has_template()) drawing.box({0, 0, drawing.width, drawing.height}, none, {pale, 0.5});
  figures::add_outline(drawing, backdrop_, axis, [&](const Vec3& mm) { return at(mm); }, std::min(scale_, 0.7));
}

void Panel::add_anatomy(double cut) {
  const Anatomy* anatomy = backdrop_.anatomy();
  if (anatomy == nullptr) return drawing.box({0, 0, drawing.width, drawing.height}, {150, 150, 150});
  const Grid& grid = anatomy->grid;
  const double step =
      std::max(std::ranges::min(grid.spacing()), std::max(drawing.width, drawing.height) / scale_ / 1000);
  Pixels pixels(static_cast<int>(drawing.width / scale_ / step + 1.01),
                static_cast<int>(drawing.height / scale_ / step + 1.01));
  const Affine to_voxel = backdrop_.from_anatomy.after(grid.to_mm).inverse();
  Vec3 mm{};
  mm[axis] = cut;
  for (int y = 0; y < pixels.height; ++y) {
    mm[up_] = backdrop_.bounds.high[up_] - y * step;
    for (int x = 0; x < pixels.width; ++x) {
      mm[across_] = backdrop_.bounds.low[across_] + x * step;
      const std::optional<Int3> voxel = grid.nearest(to_voxel(mm));
      const int level =
          voxel ? anatomy->greys[((*voxel)[2] * grid.size[1] + (*voxel)[1]) * grid.size[0] + (*voxel)[0]] : 0;
      const std::uint8_t shade = Anatomy::shade_of(level);
      if (level > 0) pixels.at(x, y) = {shade, shade, shade};
    }
  }
  const double side = step * scale_;
  drawing.marks.emplace_back(
      Picture{{-side / 2, -side / 2, pixels.width * side, pixels.height * side}, std::move(pixels), true});
}

void Panel::add_map(const Map& map, Range depths) {
  const Grid& grid = map.image->grid;
  const Box extent = extent_of(grid);
  const Vec3 spacing = grid.spacing();
  Box shown = backdrop_.bounds;
  shown.low[axis] = depths.low;
  shown.high[axis] = depths.high;
  Int3 first{};
  Int3 end{};
  for (int i = 0; i < 3; ++i) {
    const auto voxel = [&](double mm) { return std::floor((mm - extent.low[i]) / spacing[i] + 1e-4); };
    first[i] = static_cast<int>(std::clamp<double>(voxel(shown.low[i]), 0, grid.size[i]));
    end[i] = static_cast<int>(std::clamp<double>(voxel(shown.high[i]) + 1, 0, grid.size[i]));
    if (first[i] >= end[i]) return;
  }
  Pixels pixels(end[across_] - first[across_], end[up_] - first[up_]);
  std::vector<float> furthest(pixels.values.size());
  Int3 strides{};
  strides[across_] = is_mirrored_ ? -1 : 1;
  strides[up_] = -pixels.width;
  const int start = (end[up_] - 1) * pixels.width + (is_mirrored_ ? end[across_] - 1 : -first[across_]);
  for (int z = first[2]; z < end[2]; ++z) {
    for (int y = first[1]; y < end[1]; ++y) {
      const float* row = &map.image->values[(z * grid.size[1] + y) * grid.size[0]];
      for (int x = first[0]; x < end[0]; ++x) {
        float& kept = furthest[start + x * strides[0] + y * strides[1] + z * strides[2]];
        if (std::abs(row[x]) > std::abs(kept)) kept = row[x];
      }
    }
  }
  std::ranges::transform(furthest, pixels.values.begin(), map.scale);
  Vec3 corner = extent.low;
  corner[across_] += (is_mirrored_ ? end : first)[across_] * spacing[across_];
  corner[up_] += end[up_] * spacing[up_];
  const Rect place{at(corner).x, at(corner).y, pixels.width * spacing[across_] * scale_,
                   pixels.height * spacing[up_] * scale_};
  drawing.marks.emplace_back(Picture{place, std::move(pixels), map.scale.fades});
}

void Panel::add_foci(std::span<const FociLayer> layers, Range depths, double radius) {
  // In turns, so that no layer buries the others.
  std::vector<std::tuple<double, std::size_t, Point>> marks;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const std::vector<Vec3>& foci = layers[layer].foci;
    for (std::size_t i = 0; i < foci.size(); ++i) {
      if (foci[i][axis] >= depths.low && foci[i][axis] <= depths.high)
        marks.emplace_back(static_cast<double>(i) / static_cast<double>(foci.size()), layer, at(foci[i]));
    }
  }
  std::ranges::stable_sort(marks, {}, [](const auto& mark) { return std::get<0>(mark); });
  for (const auto& [turn, layer, point] : marks)
    add_marker(drawing, point, marker_of(layer), radius, layers[layer].colour, {white, radius / 6});
}

void Panel::add_sides() {
  if (axis == 0) return;
  const double size = std::clamp(drawing.width / 9, 5.0, 8.0);
  drawing.text({0.06 * drawing.width, size}, "L", {size});
  drawing.text({0.94 * drawing.width, size}, "R", {size, Anchor::end});
}

}  // namespace metavox::figures
