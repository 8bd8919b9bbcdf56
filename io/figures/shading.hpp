#pragma once
// Solids as pixels. As vectors, thousands of translucent triangles would show every seam.

#include "io/figures/scene.hpp"

namespace metavox::figures {

/// Without perspective.
class Camera {
 public:
  /// Looks from a direction, with z up, or y from straight above. `scale` is in points to the millimetre.
  Camera(const Vec3& from, const Box& shown, double scale);

  [[nodiscard]] Point at(const Vec3& mm) const {
    return {origin_.x + scale_ * dot(mm, right), origin_.y - scale_ * dot(mm, up)};
  }

  Vec3 toward, right, up;  ///< The first points at the viewer.
  double width, height;

 private:
  double scale_;
  Point origin_;
};

Picture shade(std::span<const Solid> solids, const Camera& camera, double pixels_per_point, int threads = 1);

}  // namespace metavox::figures
