#pragma once

#include "io/figures/subject.hpp"

namespace metavox::figures {

/// A flat view along an axis: from the right, from behind or from above, or if mirrored from the left.
class Panel {
 public:
  /// `scale` is in points to the millimetre.
  Panel(const Backdrop& backdrop, int along, double scale, bool is_mirrored = false);

  /// The axes that run across and up.
  static std::array<int, 2> axes_along(int axis) { return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2}; }

  [[nodiscard]] Point at(const Vec3& mm) const;

  void add_outline();
  void add_anatomy(double cut);

  /// The value furthest from zero among the voxels that reach between two places along the axis.
  void add_map(const Map& map, Range depths);

  void add_foci(std::span<const FociLayer> layers, Range depths, double radius);

  /// L and R, where they lie across.
  void add_sides();

  int axis;
  Drawing drawing;

 private:
  const Backdrop& backdrop_;
  double scale_;
  bool is_mirrored_;
  int across_ = axes_along(axis)[0], up_ = axes_along(axis)[1];
};

/// The template's outline along an axis, wherever `place` puts its points.
void add_outline(Drawing& drawing, const Backdrop& backdrop, int axis, const std::function<Point(const Vec3&)>& place,
                 double line_width);

}  // namespace metavox::figures
