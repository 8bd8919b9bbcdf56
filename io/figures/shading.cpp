#include "io/figures/shading.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/portable.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::figures {
namespace {

constexpr int samples = 2;     // To a pixel's side.
constexpr int band_rows = 64;  // Of samples: few enough to stay in the cache.

struct Corner {
  float x, y, nearness;
  float light;   ///< What its colour is multiplied by.
  float facing;  ///< 0 on the rim, and 1 straight at the viewer.
};

/// The first whole number from x on, within 0 and `size`.
int ceiling(double x, int size) { return size - static_cast<int>(size - std::clamp<double>(x, 0, size)); }

/// A triangle as the camera sees it.
struct Face {
  Face(const Solid& own, std::uint32_t index, std::span<const Corner> all)
      : solid(&own),
        triangle(&own.mesh.triangles[index]),
        corners{all[(*triangle)[0]], all[(*triangle)[1]], all[(*triangle)[2]]},
        inverse_area(1 / edge(0, 1, corners[2].x, corners[2].y)) {}

  [[nodiscard]] double edge(int from, int to, double x, double y) const {
    return (corners[from].x - x) * (corners[to].y - y) - (corners[from].y - y) * (corners[to].x - x);
  }

  [[nodiscard]] Vec3 weights(int x, int y) const {
    return {edge(1, 2, x, y) * inverse_area, edge(2, 0, x, y) * inverse_area, edge(0, 1, x, y) * inverse_area};
  }

  [[nodiscard]] float between(const Vec3& weights, float Corner::* own) const {
    return static_cast<float>(dot(weights, {corners[0].*own, corners[1].*own, corners[2].*own}));
  }

  /// Calls visit(y, first x, end x) on its samples in some rows. An edge is followed from its upper end, so the two
  /// triangles that share it agree about it.
  template <class Visit>
  void for_each_span(int first_row, int end_row, int width, Visit visit) const {
    std::array sorted{corners.data(), &corners[1], &corners[2]};
    std::ranges::sort(sorted, {}, &Corner::y);
    const auto line = [](const Corner* from, const Corner* to) {
      const double slope = from->y == to->y ? 0 : (1.0 * to->x - from->x) / (1.0 * to->y - from->y);
      return [x = from->x, start = 1.0 * from->y, slope](int y) { return x + slope * (y - start); };
    };
    const auto longest = line(sorted[0], sorted[2]);
    for (const int half : {0, 1}) {
      const auto other = line(sorted[half], sorted[half + 1]);
      const int end = ceiling(sorted[half + 1]->y, end_row);
      for (int y = std::max(ceiling(sorted[half]->y, end_row), first_row); y < end; ++y) {
        const int a = ceiling(longest(y), width);
        const int b = ceiling(other(y), width);
        visit(y, std::min(a, b), std::max(a, b));
      }
    }
  }

  const Solid* solid;
  const std::array<std::uint32_t, 3>* triangle;
  std::array<Corner, 3> corners;
  double inverse_area;
};

/// Some rows of samples.
class Band {
 public:
  Band(int first_row, int rows, int width)
      : first_row_(first_row),
        end_row_(first_row + rows),
        width_(width),
        colours_(rows * width, none),
        nearness_(colours_.size(), -1e30F) {}

  /// In any order. Only what ends up in front is coloured.
  void add_opaque(std::span<const Face* const> faces) {
    std::vector<std::int32_t> owners(colours_.size(), -1);
    for (std::int32_t i = 0; i < std::ssize(faces); ++i) {
      const Face& face = *faces[i];
      const auto& [a, b, c] = face.corners;
      const double across =
          ((1.0 * b.nearness - a.nearness) * (1.0 * c.y - a.y) - (1.0 * c.nearness - a.nearness) * (1.0 * b.y - a.y)) *
          face.inverse_area;
      const double down =
          ((1.0 * c.nearness - a.nearness) * (1.0 * b.x - a.x) - (1.0 * b.nearness - a.nearness) * (1.0 * c.x - a.x)) *
          face.inverse_area;
      const double origin = a.nearness - across * a.x - down * a.y;
      face.for_each_span(first_row_, end_row_, width_, [&](int y, int first, int end) {
        const auto start = static_cast<float>(origin + across * first + down * y);
        float* nearness = nearness_.data() + at(first, y);
        std::int32_t* owner = owners.data() + at(first, y);
        for (int k = 0; k < end - first; ++k) {
          const float own = start + static_cast<float>(across) * static_cast<float>(k);
          owner[k] = own > nearness[k] ? i : owner[k];
          nearness[k] = std::max(nearness[k], own);
        }
      });
    }
    for (int y = first_row_; y < end_row_; y += samples) {
      for (int x = 0; x < width_; x += samples) colour_pixel(x, y, faces, owners);
    }
  }

  /// From back to front.
  void add_translucent(const Face& face) {
    face.for_each_span(first_row_, end_row_, width_, [&](int y, int first, int end) {
      for (int x = first; x < end; ++x) {
        const Vec3 weights = face.weights(x, y);
        if (face.between(weights, &Corner::nearness) > nearness_[at(x, y)]) blend(colours_[at(x, y)], face, weights);
      }
    });
  }

  void write_to(Pixels& out) const {
    for (int y = first_row_; y < end_row_; y += samples) {
      for (int x = 0; x < width_; x += samples) {
        std::array<int, 4> sum{};
        for (int i = 0; i < samples * samples; ++i) {
          const Colour& own = colours_[at(x + i % samples, y + i / samples)];
          sum = {sum[0] + own.r, sum[1] + own.g, sum[2] + own.b, sum[3] + own.a};
        }
        constexpr int whole = 255 * samples * samples;
        const auto plain = [&](int channel) {
          return static_cast<std::uint8_t>(sum[3] == whole ? sum[channel] / (samples * samples)
                                                           : std::min(255 * sum[channel] / sum[3], 255));
        };
        if (sum[3] > 0)
          out.at(x / samples, y / samples) = {plain(0), plain(1), plain(2),
                                              static_cast<std::uint8_t>(sum[3] / (samples * samples))};
      }
    }
  }

 private:
  [[nodiscard]] int at(int x, int y) const { return (y - first_row_) * width_ + x; }

  /// Samples on one stretch of a surface share a colour.
  void colour_pixel(int left, int top, std::span<const Face* const> faces, std::span<const std::int32_t> owners) {
    constexpr float same_stretch_mm = 1;
    for (int i = 0, last = -1; i < samples * samples; ++i) {
      const int own = at(left + i % samples, top + i / samples);
      if (owners[own] < 0) continue;
      const Face& face = *faces[owners[own]];
      if (last >= 0 && faces[owners[last]]->solid == face.solid &&
          std::abs(nearness_[own] - nearness_[last]) < same_stretch_mm) {
        colours_[own] = colours_[last];
      } else {
        blend(colours_[last = own], face, face.weights(left + i % samples, top + i / samples));
      }
    }
  }

  static void blend(Colour& below, const Face& face, const Vec3& weights) {
    const Colour above = face.solid->paint ? face.solid->paint(*face.triangle, weights) : face.solid->colour;
    const float light = face.between(weights, &Corner::light);
    // Glass is denser where it is seen at a slant.
    const float rim = 1 - face.between(weights, &Corner::facing);
    const float opacity = std::min(static_cast<float>(above.a) / 255 * (1 + 2.5F * rim * rim * rim), 1.0F);
    const auto mixed = [&](int under, float over) {
      const float level = static_cast<float>(under) * (1 - opacity) + std::min(over, 255.0F) * opacity;
      return static_cast<std::uint8_t>(level + 0.5F);  // NOLINT(bugprone-incorrect-roundings): never negative
    };
    below = {mixed(below.r, above.r * light), mixed(below.g, above.g * light), mixed(below.b, above.b * light),
             mixed(below.a, 255)};
  }

  int first_row_, end_row_, width_;
  std::vector<Colour> colours_;  ///< Multiplied by their opacity.
  std::vector<float> nearness_;
};

std::vector<Corner> corners_of(const Solid& solid, const Camera& camera, double zoom) {
  const Vec3 lamp = direction_of(moved(moved(camera.toward, camera.up, 0.55), camera.right, -0.3));
  const std::vector<Vec3> normals =
      solid.is_lit ? solid.mesh.normals() : std::vector(solid.mesh.points.size(), camera.toward);
  std::vector<Corner> corners;
  for (std::size_t k = 0; k < normals.size(); ++k) {
    const Vec3& mm = solid.mesh.points[k];
    const double facing = dot(normals[k], camera.toward);
    const double light =
        solid.is_lit ? 0.5 + 0.55 * std::max(dot(normals[k], lamp) * (facing < -0.3 ? -1 : 1), 0.0) : 1;
    corners.push_back({static_cast<float>(camera.at(mm).x * zoom - 0.5),
                       static_cast<float>(camera.at(mm).y * zoom - 0.5), static_cast<float>(dot(mm, camera.toward)),
                       static_cast<float>(light), static_cast<float>(std::abs(facing))});
  }
  return corners;
}

/// By band, the faces that reach it, in their order.
std::vector<std::vector<const Face*>> by_band(std::span<const Face> faces, int rows) {
  std::vector<std::vector<const Face*>> bands(divide_up(rows, band_rows));
  for (const Face& face : faces) {
    const auto [top, bottom] = std::minmax({face.corners[0].y, face.corners[1].y, face.corners[2].y});
    for (int band = ceiling(top, rows) / band_rows; band * band_rows < ceiling(bottom, rows); ++band)
      bands[band].push_back(&face);
  }
  return bands;
}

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

Picture shade(std::span<const Solid> solids, const Camera& camera, double pixels_per_point, int threads) {
  Pixels pixels(static_cast<int>(camera.width * pixels_per_point) + 1,
                static_cast<int>(camera.height * pixels_per_point) + 1);
  std::vector<Face> opaque, translucent;
  for (const Solid& solid : solids) {
    const std::vector<Corner> corners = corners_of(solid, camera, pixels_per_point * samples);
    for (std::uint32_t k = 0; k < solid.mesh.triangles.size(); ++k) {
      const Face face(solid, k, corners);
      if (std::isfinite(face.inverse_area) && (solid.colour.a == 255 || face.inverse_area < 0))
        (solid.colour.a == 255 ? opaque : translucent).push_back(face);
    }
  }
  std::ranges::stable_sort(translucent, {},
                           [](const Face& face) { return face.between({1, 1, 1}, &Corner::nearness); });
  const int rows = samples * pixels.height;
  const std::array bands{by_band(opaque, rows), by_band(translucent, rows)};
  parallel_for(threads, bands[0].size(), [&](std::size_t i, int) {
    const int first = static_cast<int>(i) * band_rows;
    Band band(first, std::min(band_rows, rows - first), samples * pixels.width);
    band.add_opaque(bands[0][i]);
    for (const Face* face : bands[1][i]) band.add_translucent(*face);
    band.write_to(pixels);
  });
  return {{0, 0, pixels.width / pixels_per_point, pixels.height / pixels_per_point}, std::move(pixels), true};
}

}  // namespace metavox::figures
