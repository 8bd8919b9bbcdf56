#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/figures/solid_views.hpp"

namespace metavox::figures {
namespace {

constexpr std::size_t most_foci = 2000;
constexpr double focus_reach = 10;

/// At each point, the value furthest from zero within 2 mm along the normal.
std::vector<float> values_on(const Mesh& mesh, const Map& map) {
  const ImageSampler value_at(*map.image, SpaceConversion(map.image->grid.space));
  const std::vector<Vec3> normals = mesh.normals();
  std::vector<float> values(normals.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const double depth : {0, -1, 1, -2, 2}) {
      const float own = value_at(moved(mesh.points[i], normals[i], depth));
      if (std::abs(own) > std::abs(values[i]) && map.scale(own).a > 0 && !(map.scale.is_labels && values[i] != 0))
        values[i] = own;
    }
  }
  return values;
}

/// From -1 on a crown to 1 in a fold.
std::vector<double> folding_of(Mesh mesh) {
  const std::vector<Vec3> before = mesh.points;
  for (int round = 0; round < 6; ++round) {
    const std::vector<Vec3> pulls = mesh.pulls();
    for (std::size_t i = 0; i < pulls.size(); ++i) mesh.points[i] = moved(mesh.points[i], pulls[i], 0.8);
  }
  const std::vector<Vec3> normals = mesh.normals();
  std::vector<double> folding(normals.size());
  double squares = 1e-12;
  double volume = 0;  // Negative if the triangles run the other way round.
  for (std::size_t i = 0; i < normals.size(); ++i) {
    folding[i] = dot(moved(mesh.points[i], before[i], -1), normals[i]);
    squares += folding[i] * folding[i];
    volume += dot(moved(before[i], before[0], -1), normals[i]);
  }
  for (double& own : folding) own /= std::copysign(std::sqrt(squares / static_cast<double>(folding.size())), volume);
  return folding;
}

Solid painted(const Cortex& cortex, const std::optional<Map>& map) {
  Solid solid{"", cortex.shown, pale};
  solid.paint = [&map, folding = folding_of(cortex.mesh),
                 values = map ? values_on(cortex.mesh, *map) : std::vector<float>()](
                    const std::array<std::uint32_t, 3>& at, const Vec3& weights) {
    const double fold = dot(weights, {folding[at[0]], folding[at[1]], folding[at[2]]});
    const Colour bare = mix(pale, {165, 165, 170}, std::clamp(0.5 + 1.5 * fold, 0.0, 1.0));
    if (!map) return bare;
    const Vec3 own{values[at[0]], values[at[1]], values[at[2]]};
    // Among the corners that have a value, so that the edge of a cluster is not drawn weaker than it is.
    const double present =
        map->scale.fades ? 1 : dot(weights, {own[0] != 0 ? 1.0 : 0, own[1] != 0 ? 1.0 : 0, own[2] != 0 ? 1.0 : 0});
    if (present < 0.5) return bare;
    const double value =
        map->scale.is_labels ? own[std::ranges::max_element(weights) - weights.begin()] : dot(weights, own) / present;
    const Colour colour = map->scale(static_cast<float>(value));
    return mix(bare, {colour.r, colour.g, colour.b}, colour.a / 255.0);
  };
  return solid;
}

/// 0 for the left and 1 for the right. A mesh that lies about the midline holds both.
std::function<int(const Vec3&)> hemisphere_in(const Mesh& mesh) {
  double sum = 0;
  for (const Vec3& point : mesh.points) sum += point[0];
  const double mean = sum / static_cast<double>(mesh.points.size());
  return [mean](const Vec3& mm) { return (std::abs(mean) > 10 ? mean : mm[0]) < 0 ? 0 : 1; };
}

/// Puts each focus on the nearest point, and returns how many have none within reach.
std::size_t add_foci(std::array<std::vector<Solid>, 2>& hemispheres, const Subject& subject,
                     std::span<const Cortex> meshes) {
  std::vector<std::function<int(const Vec3&)>> sides;
  for (const Cortex& cortex : meshes) sides.push_back(hemisphere_in(cortex.mesh));
  std::size_t distant = 0;
  for (std::size_t layer = 0; const FociLayer& own : subject.thinned(most_foci)) {
    const Solid glyph = glyph_of(layer++, own.colour, 2.6);
    for (const Vec3& mm : own.foci) {
      std::tuple<double, std::size_t, std::size_t> nearest{focus_reach * focus_reach, meshes.size(), 0};
      for (std::size_t i = 0; i < meshes.size(); ++i) {
        const std::vector<Vec3>& points = meshes[i].mesh.points;
        for (std::size_t k = 0; k < points.size(); ++k) {
          if (const double square = squared_distance(points[k], mm); square < std::get<0>(nearest))
            nearest = {square, i, k};
        }
      }
      const auto [square, i, k] = nearest;
      distant += i == meshes.size() ? 1 : 0;
      if (i == meshes.size()) continue;
      const Vec3& at = meshes[i].shown.points[k];
      hemispheres.at(sides[i](meshes[i].mesh.points[k]))
          .push_back({"", glyph.mesh.moved({{{{1, 0, 0, at[0]}, {0, 1, 0, at[1]}, {0, 0, 1, at[2]}}}}), glyph.colour});
    }
  }
  return distant;
}

}  // namespace

Drawing cortex(const Subject& subject, std::span<const Cortex> meshes, double detail, int threads) {
  std::array<std::vector<Solid>, 2> hemispheres;
  Range across;
  Range up;
  for (const Cortex& own : meshes) {
    const Solid whole = painted(own, subject.map);
    const auto side_of = hemisphere_in(own.mesh);
    for (const int side : {0, 1}) {
      Solid part = whole;
      std::erase_if(part.mesh.triangles,
                    [&](const auto& corners) { return side_of(own.mesh.points[corners[0]]) != side; });
      if (!part.mesh.triangles.empty()) hemispheres.at(side).push_back(std::move(part));
    }
    for (const Vec3& point : own.shown.points) {
      across.include(point[1]);
      up.include(point[2]);
    }
  }
  const std::size_t distant = add_foci(hemispheres, subject, meshes);
  across = across.padded();
  up = up.padded();
  const Box box{{0, across.low, up.low}, {0, across.high, up.high}};
  const double scale = std::min(175 / across.length(), 175 / up.length());
  Drawing sheet{0, 2 * up.length() * scale + 12};
  for (const int side : {0, 1}) {
    if (hemispheres.at(side).empty()) continue;
    for (const int face : {0, 1}) {
      const Camera camera({side == face ? -1.0 : 1.0, 0, 0}, box, scale);
      sheet.place({camera.width, camera.height, {shade(hemispheres.at(side), camera, detail, threads)}},
                  {sheet.width, 10 + face * camera.height});
    }
    sheet.text({sheet.width + across.length() * scale / 2, 10}, side == 0 ? "L" : "R", {9, Anchor::middle});
    sheet.width += across.length() * scale;
  }
  Drawing whole = with_colour_bar(std::move(sheet), subject.map);
  whole.append(subject.key(whole.width, most_foci));
  if (distant == 0) return whole;
  whole.height += 11;
  whole.text(
      {8, whole.height - 4},
      fmt::format("Not shown: {} over {:g} mm from the surface", count_of(distant, "focus", "foci"), focus_reach),
      {7, Anchor::start, grey});
  return whole;
}

}  // namespace metavox::figures
