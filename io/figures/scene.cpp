#include "io/figures/scene.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace metavox::figures {
namespace {

template <class Value>
Mesh surface_of(const Image& image, Value value, float level, int rounds) {
  Image field{image.grid, std::vector<float>(image.values.size())};
  std::ranges::transform(image.values, field.values.begin(), value);
  Mesh mesh = isosurface(field, level);
  smooth(mesh, rounds);
  return mesh;
}

void add_labels(std::vector<Solid>& solids, const Map& map) {
  constexpr std::size_t most = 200;
  std::set<float> labels;
  for (const float label : map.image->values) {
    if (label != 0 && labels.size() < most && map.scale(label).a > 0) labels.insert(label);
  }
  for (const float label : labels) {
    solids.push_back(
        {number_text(label),
         surface_of(*map.image, [=](float own) { return own == label ? 1 : 0; }, 0.4, 4), map.scale(label)});
  }
}

void add_levels(std::vector<Solid>& solids, const Map& map, float sign) {
  const ColourScale& scale = map.scale;
  const std::string name = (sign < 0 ? "\u2212" : "") + map.title;
  const Palette palette = sign > 0 ? scale.palette : Palette::cool;
  if (map.levels.empty() && !scale.fades) {
    // Its values drop to zero at the edge, so they say nothing of where between two voxels that lies.
    const auto inside = [=, low = static_cast<float>(scale.low)](float own) {
      return sign * own > 0 && sign * own >= low ? 1 : 0;
    };
    solids.push_back({fmt::format("{} \u2265 {}", name, number_text(scale.low)), surface_of(*map.image, inside, 0.4, 4),
                      ramp(palette, 0.45)});
    return;
  }
  const std::vector<Map::Level> quarters{{0.25 * scale.high}, {0.5 * scale.high}, {0.75 * scale.high}};
  const std::vector<Map::Level>& levels = map.levels.empty() ? quarters : map.levels;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    // Dark within light, which shows through best.
    const double depth = levels.size() > 1 ? static_cast<double>(i) / static_cast<double>(levels.size() - 1) : 0.55;
    const Colour colour = ramp(palette, 0.85 - 0.75 * depth).faded(i + 1 == levels.size() ? 1 : 0.25 + 0.3 * depth);
    solids.push_back(
        {levels[i].name.empty() ? fmt::format("{} > {}", name, number_text(levels[i].value)) : levels[i].name,
         surface_of(
             *map.image, [=](float own) { return sign * own; }, static_cast<float>(levels[i].value), 1),
         colour});
  }
}

}  // namespace

std::vector<Solid> solids_of(const Subject& subject) {
  std::vector<Solid> solids;
  if (subject.map && subject.map->scale.is_labels) {
    add_labels(solids, *subject.map);
  } else if (subject.map) {
    if (subject.map->scale.has_positive) add_levels(solids, *subject.map, 1);
    if (subject.map->scale.has_negative) add_levels(solids, *subject.map, -1);
  }
  const Mesh ball = sphere(3);
  for (const Ellipsoid& own : subject.ellipsoids)
    solids.push_back(
        {subject.layers.at(own.category).name, ball.moved(own.from_sphere), category(own.category).faded(0.5)});
  std::erase_if(solids, [](const Solid& solid) { return solid.mesh.triangles.empty(); });
  return solids;
}

Scene::Scene(const Subject& subject, std::size_t most_foci)
    : solids(solids_of(subject)), layers(subject.thinned(most_foci)) {
  if (subject.backdrop.has_template()) solids.push_back({"brain", subject.backdrop.hull(), {170, 172, 182, 46}});
}

Solid glyph_of(std::size_t layer, Colour colour, double radius) {
  const Marker marker = marker_of(layer);
  Mesh mesh = sphere(marker == Marker::disc ? 2 : 0);
  if (marker == Marker::triangle)
    mesh = {{{0, 0, 1.3}, {0, 1.2, -0.6}, {-1.1, -0.6, -0.6}, {1.1, -0.6, -0.6}},
            {{0, 1, 2}, {0, 2, 3}, {0, 3, 1}, {1, 3, 2}}};
  if (marker == Marker::square) {
    Image voxel{{{3, 3, 3}, {{{{4.8, 0, 0, -4.8}, {0, 4.8, 0, -4.8}, {0, 0, 4.8, -4.8}}}}}, std::vector<float>(27)};
    voxel.values[13] = 1;
    mesh = isosurface(voxel, 0.5);
  }
  if (marker != Marker::disc) {
    // Faces that share no point are shaded flat.
    const std::vector<Vec3> shared = std::exchange(mesh.points, {});
    for (auto& corners : mesh.triangles) {
      for (std::uint32_t& corner : corners) mesh.points.push_back(shared[std::exchange(corner, mesh.points.size())]);
    }
  }
  const double size = marker == Marker::diamond ? 1.3 * radius : radius;
  return {"", mesh.moved({{{{size, 0, 0, 0}, {0, size, 0, 0}, {0, 0, size, 0}}}}), colour};
}

}  // namespace metavox::figures
