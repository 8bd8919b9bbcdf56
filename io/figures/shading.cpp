#include "io/figures/shading.hpp"

#include <algorithm>
#include <cmath>

namespace metavox::figures {
namespace {

struct Corner {
  float x, y, nearness;
  float light;   ///< What its colour is multiplied by.
  float facing;  ///< 0 on the rim, and 1 straight at the viewer.
};

class Canvas {
 public:
  static constexpr int samples = 2;  // To a pixel's side.

  Canvas(int columns, int rows)
      : width_(samples * columns),
        height_(samples * rows),
        colours_(width_ * height_, none),
        nearness_(colours_.size(), -1e30F) {}

  /// Opaque triangles may come in any order. Translucent ones come after them, from back to front.
  void add(const Solid& solid, const std::array<std::uint32_t, 3>& triangle, std::span<const Corner> corners) {
    const Corner& a = corners[triangle[0]];
    const Corner& b = corners[triangle[1]];
    const Corner& c = corners[triangle[2]];
    const double area = edge(a, b, c.x, c.y);
    if (area == 0) return;
    const auto first = [](float least) { return static_cast<int>(std::max(std::ceil(least), 0.0F)); };
    const auto last = [](float most, int size) {
      return static_cast<int>(std::clamp<float>(std::floor(most), -1, size - 1));
    };
    const int left = first(std::min({a.x, b.x, c.x}));
    const int right = last(std::max({a.x, b.x, c.x}), width_);
    const int bottom = last(std::max({a.y, b.y, c.y}), height_);
    const double inverse = 1 / area;
    for (int y = first(std::min({a.y, b.y, c.y})); y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) {
        const Vec3 weights{edge(b, c, x, y) * inverse, edge(c, a, x, y) * inverse, edge(a, b, x, y) * inverse};
        if (std::min({weights[0], weights[1], weights[2]}) < 0) continue;
        const auto between = [&](float Corner::*own) {
          return static_cast<float>(dot(weights, {a.*own, b.*own, c.*own}));
        };
        const int at = y * width_ + x;
        const float nearness = between(&Corner::nearness);
        if (nearness <= nearness_[at]) continue;
        const Colour colour = solid.paint ? solid.paint(triangle, weights) : solid.colour;
        if (colour.a == 255) nearness_[at] = nearness;
        // Glass is denser where it is seen at a slant.
        const float rim = 1 - between(&Corner::facing);
        const float opacity = std::min(static_cast<float>(colour.a) / 255 * (1 + 2.5F * rim * rim * rim), 1.0F);
        blend(colours_[at], colour, between(&Corner::light), opacity);
      }
    }
  }

  [[nodiscard]] Pixels pixels() const {
    Pixels out(width_ / samples, height_ / samples);
    for (int y = 0; y < out.height; ++y) {
      for (int x = 0; x < out.width; ++x) {
        std::array<int, 4> sum{};
        for (int i = 0; i < samples * samples; ++i) {
          const Colour& own = colours_[(samples * y + i / samples) * width_ + samples * x + i % samples];
          sum = {sum[0] + own.r, sum[1] + own.g, sum[2] + own.b, sum[3] + own.a};
        }
        const auto plain = [&](int channel) {
          return static_cast<std::uint8_t>(std::min(255 * sum[channel] / sum[3], 255));
        };
        if (sum[3] > 0)
          out.at(x, y) = {plain(0), plain(1), plain(2), static_cast<std::uint8_t>(sum[3] / (samples * samples))};
      }
    }
    return out;
  }

 private:
  /// Exact in doubles, so that two triangles agree about the edge that they share.
  static double edge(const Corner& from, const Corner& to, double x, double y) {
    return (from.x - x) * (to.y - y) - (from.y - y) * (to.x - x);
  }

  static void blend(Colour& below, Colour above, float light, float opacity) {
    const auto mixed = [&](int under, float over) {
      const float level = static_cast<float>(under) * (1 - opacity) + std::min(over, 255.0F) * opacity;
      return static_cast<std::uint8_t>(level + 0.5F);  // NOLINT(bugprone-incorrect-roundings): never negative
    };
    below = {mixed(below.r, above.r * light), mixed(below.g, above.g * light), mixed(below.b, above.b * light),
             mixed(below.a, 255)};
  }

  int width_, height_;
  std::vector<Colour> colours_;  ///< Multiplied by their opacity.
  std::vector<float> nearness_;
};

}  // namespace

Camera::Camera(const Vec3& from, const Box& shown, double scale)
    : toward(direction_of(from)),
      right(direction_of(cross(toward[2] > 0.999 ? Vec3{0, 1, 0} : Vec3{0, 0, 1}, toward))),
      up(cross(toward, right)),
      scale_(scale) {
  Range across;
  Range down;
  for (int corner = 0; corner < 8; ++corner) {
    const auto mm = [&](int axis) { return ((corner >> axis & 1) != 0 ? shown.high : shown.low)[axis]; };
    across.include(at({mm(0), mm(1), mm(2)}).x);
    down.include(at({mm(0), mm(1), mm(2)}).y);
  }
  origin_ = {-across.low, -down.low};
  width = across.length();
  height = down.length();
}

Picture shade(std::span<const Solid> solids, const Camera& camera, double pixels_per_point) {
  const int columns = static_cast<int>(camera.width * pixels_per_point) + 1;
  const int rows = static_cast<int>(camera.height * pixels_per_point) + 1;
  const double zoom = pixels_per_point * Canvas::samples;
  const Vec3 lamp = direction_of(moved(moved(camera.toward, camera.up, 0.55), camera.right, -0.3));
  Canvas canvas(columns, rows);
  std::vector<std::vector<Corner>> corners(solids.size());
  std::vector<std::tuple<float, std::uint32_t, std::uint32_t>> translucent;
  for (std::uint32_t i = 0; i < solids.size(); ++i) {
    const Solid& solid = solids[i];
    const std::vector<Vec3> normals =
        solid.is_lit ? solid.mesh.normals() : std::vector(solid.mesh.points.size(), camera.toward);
    for (std::size_t k = 0; k < normals.size(); ++k) {
      const Vec3& mm = solid.mesh.points[k];
      const double facing = dot(normals[k], camera.toward);
      const double light =
          solid.is_lit ? 0.5 + 0.55 * std::max(dot(normals[k], lamp) * (facing < -0.3 ? -1 : 1), 0.0) : 1;
      corners[i].push_back({static_cast<float>(camera.at(mm).x * zoom - 0.5),
                            static_cast<float>(camera.at(mm).y * zoom - 0.5),
                            static_cast<float>(dot(mm, camera.toward)), static_cast<float>(light),
                            static_cast<float>(std::abs(facing))});
    }
    for (std::uint32_t k = 0; k < solid.mesh.triangles.size(); ++k) {
      const auto& triangle = solid.mesh.triangles[k];
      const auto [a, b, c] = std::tie(corners[i][triangle[0]], corners[i][triangle[1]], corners[i][triangle[2]]);
      if (solid.colour.a == 255) {
        canvas.add(solid, triangle, corners[i]);
      } else if ((b.x - a.x) * (c.y - a.y) < (b.y - a.y) * (c.x - a.x)) {
        translucent.emplace_back(a.nearness + b.nearness + c.nearness, i, k);
      }
    }
  }
  std::ranges::sort(translucent);
  for (const auto& [nearness, i, k] : translucent) canvas.add(solids[i], solids[i].mesh.triangles[k], corners[i]);
  return {{0, 0, columns / pixels_per_point, rows / pixels_per_point}, canvas.pixels(), true};
}

}  // namespace metavox::figures
