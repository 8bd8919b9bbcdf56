#pragma once
// Axes, markers and legends.

#include <limits>
#include <span>

#include "io/draw/drawing.hpp"

namespace metavox::draw {

struct Range {
  /// Of the finite values.
  static Range of(std::span<const double> values);

  void include(double value);

  /// Wider by a share at each end, and never empty.
  [[nodiscard]] Range padded(double share = 0.04) const;

  [[nodiscard]] double length() const { return high - low; }

  double low = std::numeric_limits<double>::infinity(), high = -std::numeric_limits<double>::infinity();
};

/// About so many multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
std::vector<double> round_values(Range range, double count, double least_step = 0);

struct Axis {
  enum class Ticks { any, whole, logarithms, bare, hidden };  ///< The values of `logarithms` are natural ones.

  Range range;  ///< An axis that runs down has its higher value first.
  std::string title{};
  Ticks ticks = Ticks::any;
};

/// Draws axes along a frame, with their numbers and titles outside it, and places values within.
class Chart {
 public:
  Chart(Drawing& drawing, const Rect& frame, const Axis& x, const Axis& y);

  /// A frame that leaves room for those within a panel.
  static Rect frame_in(const Rect& panel) { return {panel.x + 44, panel.y + 8, panel.width - 54, panel.height - 38}; }

  [[nodiscard]] Point at(double x, double y) const;

 private:
  Rect frame_;
  Range x_, y_;
};

enum class Marker { disc, square, diamond, triangle };

/// Shapes change faster than colours repeat.
inline Marker marker_of(std::size_t category) { return static_cast<Marker>(category % 4); }

void add_marker(Drawing& drawing, Point centre, Marker marker, double radius, Colour fill, Pen pen = {white, 0.35});

struct LegendEntry {
  std::string name;
  Colour colour;
  Marker marker = Marker::square;
};

/// In as many rows as it takes. It has no height without entries.
Drawing legend(std::span<const LegendEntry> entries, double width = page_width);

/// Labels points where there is room, earlier ones first.
class Labeller {
 public:
  Labeller(Drawing& drawing, double size) : drawing_(drawing), size_(size) {}
  void keep_clear(Point point, double radius) {
    taken_.push_back({point.x - radius, point.y - radius, 2 * radius, 2 * radius});
  }
  void add(Point point, double radius, std::string_view text);

 private:
  Drawing& drawing_;
  double size_;
  std::vector<Rect> taken_;
};

}  // namespace metavox::draw
