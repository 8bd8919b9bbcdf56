#include "io/figures/solid_views.hpp"

#include <algorithm>
#include <cmath>

#include "io/figures/panel.hpp"

namespace metavox::figures {
namespace {

constexpr Vec3 behind_right_above{0.46, -0.76, 0.46};

Camera cube_camera(const Box& box) {
  const Camera plain(behind_right_above, box, 1);
  const double margin = 0.02 * plain.width;
  const Box wider{moved(box.low, {margin, margin, margin}, -1), moved(box.high, {margin, margin, margin})};
  return {behind_right_above, wider, 270 / std::max(plain.width, plain.height)};
}

/// The ellipsoids are named by the layers' key.
Drawing key_of(const std::vector<Solid>& solids, const Subject& subject, double width) {
  std::vector<LegendEntry> entries;
  for (const Solid& solid : solids) {
    if (subject.ellipsoids.empty() && solid.name != "brain")
      entries.push_back({solid.name, solid.colour.faded(std::min(255.0 / solid.colour.a, 2.0))});
  }
  return legend(entries, width);
}

}  // namespace

CornerCube::CornerCube(const Backdrop& backdrop)
    : box_(backdrop.bounds),
      camera_(cube_camera(box_)),
      walls_(std::make_shared<Drawing>(Drawing{camera_.width, camera_.height + 4})) {
  Drawing& walls = *walls_;
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = [&](const Vec3& mm) { return camera_.at(on_wall(mm, axis)); };
    const auto [across, up] = Panel::axes_along(axis);
    Vec3 second = box_.low;
    Vec3 fourth = box_.low;
    second[across] = box_.high[across];
    fourth[up] = box_.high[up];
    walls.area({place(box_.low), place(second), place(box_.high), place(fourth)}, mix(pale, white, 0.4 + 0.15 * axis),
               {pale, 0.6});
    add_outline(walls, backdrop, axis, place, 0.45);
  }
  // The axes through the anterior commissure, on which the posterior one lies.
  for (int axis = 0; backdrop.has_template() && axis < 3; ++axis) {
    Vec3 from{};
    Vec3 to{};
    from[axis] = box_.low[axis];
    to[axis] = box_.high[axis];
    walls.line({camera_.at(from), camera_.at(to)}, {grey, 0.45, true});
  }
  for (const auto& [name, y] : {std::pair("AC", 0.0), std::pair("PC", -25.0)}) {
    if (!backdrop.has_template()) continue;
    walls.disc(camera_.at({0, y, 0}), 1, ink);
    walls.text(camera_.at({0, y, 0}) + Point{2, 7}, name, {6, Anchor::start, grey});
  }
  const auto mark = [&](const char* name, double x_share, double y_share, Point shift) {
    const Vec3 mm{std::lerp(box_.low[0], box_.high[0], x_share), std::lerp(box_.low[1], box_.high[1], y_share),
                  box_.low[2]};
    walls.text(camera_.at(mm) + shift, name, {9, Anchor::middle});
  };
  mark("L", 0.06, 0, {-4, 11});
  mark("R", 0.94, 0, {-4, 11});
  mark("P", 1, 0.1, {8, 8});
  mark("A", 1, 0.92, {8, 8});
}

Vec3 CornerCube::on_wall(Vec3 mm, int axis) const {
  mm[axis] = (axis == 1 ? box_.high : box_.low)[axis];
  return mm;
}

void CornerCube::add_solids(Drawing& drawing, const std::vector<Solid>& solids, double detail) const {
  std::vector<Solid> shadows;
  for (std::size_t i = 0; i < solids.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      Solid& shadow = shadows.emplace_back(Solid{"", solids[i].mesh, solids[i].colour, false});
      shadow.colour.a = 255;
      // Later ones, which are the inner, lie on top.
      for (Vec3& point : shadow.mesh.points)
        point = moved(on_wall(point, axis), camera_.toward, 0.01 * static_cast<double>(i));
    }
  }
  Picture cast = shade(shadows, camera_, detail / 2);
  for (Colour& own : cast.pixels.values) own = own.faded(0.22);
  drawing.marks.emplace_back(std::move(cast));
  drawing.marks.emplace_back(shade(solids, camera_, detail));
}

void CornerCube::add_foci(Drawing& drawing, const std::vector<FociLayer>& layers) const {
  std::vector<std::pair<Vec3, std::size_t>> glyphs;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    for (const Vec3& mm : layers[layer].foci) glyphs.emplace_back(mm, layer);
  }
  const double radius = std::clamp(8 / std::pow(glyphs.size() + 1.0, 0.22), 1.4, 3.6);
  const double crowding = std::clamp(12 / std::sqrt(glyphs.size() + 1.0), 0.25, 1.0);
  for (const auto& layer : layers) {
    Shape shadows{{}, none, {layer.colour.faded(0.3), 1.1 * radius}};
    Shape stalks{{}, none, {layer.colour.faded(0.45 * crowding), 0.4}};
    for (const Vec3& mm : layer.foci) {
      for (int axis = 0; axis < 3; ++axis) shadows.lines.push_back({camera_.at(on_wall(mm, axis))});
      stalks.lines.push_back({camera_.at(mm), camera_.at(on_wall(mm, 2))});
    }
    drawing.marks.emplace_back(std::move(shadows));
    drawing.marks.emplace_back(std::move(stalks));
  }
  std::ranges::stable_sort(glyphs, {}, [&](const auto& glyph) { return dot(glyph.first, camera_.toward); });
  for (const auto& [mm, layer] : glyphs)
    add_marker(drawing, camera_.at(mm), marker_of(layer), radius, layers[layer].colour);
}

Drawing CornerCube::draw(const Subject& subject, double detail, std::size_t most_foci,
                         const std::string& walls_file) const {
  Drawing drawing{walls_->width, walls_->height, {Inset{.drawing = walls_, .file = walls_file}}};
  const std::vector<Solid> solids = solids_of(subject);
  if (!solids.empty()) add_solids(drawing, solids, detail);
  add_foci(drawing, subject.thinned(most_foci));
  drawing.append(key_of(solids, subject, drawing.width));
  drawing.append(subject.key(drawing.width, most_foci));
  return drawing;
}

Drawing surfaces(const Subject& subject, double detail) {
  constexpr std::size_t most_foci = 1000;
  const Scene scene(subject, most_foci);
  std::vector<Solid> solids = scene.solids;
  for (std::size_t layer = 0; layer < scene.layers.size(); ++layer) {
    const Solid glyph = glyph_of(layer, scene.layers[layer].colour, subject.count_foci() > 100 ? 1.5 : 2.2);
    for (const Vec3& mm : scene.layers[layer].foci)
      solids.push_back(
          {"", glyph.mesh.moved({{{{1, 0, 0, mm[0]}, {0, 1, 0, mm[1]}, {0, 0, 1, mm[2]}}}}), glyph.colour});
  }
  const Box& box = subject.backdrop.bounds;
  const Vec3 sides = moved(box.high, box.low, -1);
  const double tallest = std::max(sides[1], sides[2]);
  const double scale = std::min((page_width - 16) / (sides[0] + 2 * sides[1]), 200 / tallest);
  Drawing row{4, tallest * scale + 16};
  for (const auto& [from, caption] :
       {std::pair(Vec3{-1, 0, 0}, "Left hemisphere"), std::pair(Vec3{0, 0, 1}, "From above"),
        std::pair(Vec3{1, 0, 0}, "Right hemisphere")}) {
    const Camera camera(from, box, scale);
    std::vector<Solid> near = solids;
    for (Solid& own : near) {
      const auto is_far = [&, side = from[0]](std::uint32_t corner) { return own.mesh.points[corner][0] * side < 0; };
      std::erase_if(own.mesh.triangles, [&](const auto& corners) { return std::ranges::all_of(corners, is_far); });
    }
    Drawing view{camera.width, camera.height, {shade(near, camera, detail)}};
    if (from[2] > 0) view.text({2, 10}, "L");
    if (from[2] > 0) view.text({view.width - 2, 10}, "R", {8, Anchor::end});
    row.text({row.width + view.width / 2, row.height - 4}, caption, {7.5, Anchor::middle});
    row.place(std::move(view), {row.width, 2 + (tallest * scale - camera.height) / 2});
    row.width += camera.width + 4;
  }
  row.append(key_of(scene.solids, subject, row.width));
  row.append(subject.key(row.width, most_foci));
  return row;
}

}  // namespace metavox::figures
