#pragma once
// A figure as a list of marks, from which SVG, PNG and PDF are made. Lengths are in points, and y runs down.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace metavox::draw {

inline constexpr double page_width = 510;  // 180 mm, two columns of a journal.

struct Point {
  friend Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
  friend bool operator==(const Point&, const Point&) = default;

  double x = 0, y = 0;
};

struct Rect {
  [[nodiscard]] double right() const { return x + width; }
  [[nodiscard]] double bottom() const { return y + height; }
  [[nodiscard]] Point centre() const { return {x + width / 2, y + height / 2}; }

  double x = 0, y = 0, width = 0, height = 0;
};

struct Colour {
  [[nodiscard]] Colour faded(double opacity) const {
    return {r, g, b, static_cast<std::uint8_t>(std::lround(a * opacity))};
  }
  friend bool operator==(const Colour&, const Colour&) = default;

  std::uint8_t r = 0, g = 0, b = 0, a = 255;
};

inline constexpr Colour none{0, 0, 0, 0}, white{255, 255, 255}, ink{30, 30, 34}, grey{110, 110, 116},
    pale{222, 222, 226};

struct Pen {
  Colour colour = ink;
  double width = 0.6;
  bool is_dashed = false;
};

/// Rows from the top. Colours are not multiplied by their opacity.
struct Pixels {
  Pixels(int columns, int rows) : width(columns), height(rows), values(std::size_t{1} * columns * rows, none) {}

  Colour& at(int x, int y) { return values[std::size_t{1} * y * width + x]; }

  int width, height;
  std::vector<Colour> values;
};

using Line = std::vector<Point>;

/// Lines, or with a fill the areas that they enclose. A line of one point is a dot as wide as the pen.
struct Shape {
  std::vector<Line> lines;
  Colour fill;
  Pen pen;
};

struct Disc {
  Point centre;
  double radius;
  Colour fill;
  Pen pen;
};

enum class Anchor { start, middle, end };

struct Font {
  double size = 8;
  Anchor anchor = Anchor::start;
  Colour colour = ink;
  bool is_bold = false;
  bool runs_up = false;
  bool has_halo = false;  ///< A white edge, for text over other marks.
};

/// `at` is on the baseline.
struct Text {
  Point at;
  std::string text;
  Font font;
};

struct Picture {
  Rect place;
  Pixels pixels;
  bool is_smooth;
};

struct Drawing;

/// Another drawing within this one. SVG stores one that is shown several times once.
struct Inset {
  std::shared_ptr<const Drawing> drawing;
  Point offset{};
  double scale = 1;
  std::string link{};
  std::string tip{};
  std::string file{};  ///< If set, SVG refers to this file in place of the drawing.
};

struct Drawing {
  void line(Line points, Pen pen = {}) { marks.emplace_back(Shape{{std::move(points)}, none, pen}); }
  void area(Line corners, Colour fill, Pen pen = {none}) { marks.emplace_back(Shape{{std::move(corners)}, fill, pen}); }
  void box(const Rect& place, Colour fill, Pen pen = {none});
  void disc(Point centre, double radius, Colour fill, Pen pen = {none});
  void text(Point at, std::string_view words, Font font = {});
  void place(Drawing part, Point offset = {});

  /// Adds a part below all that is there, and grows.
  void append(Drawing part);

  double width = 0, height = 0;
  std::vector<std::variant<Shape, Disc, Text, Picture, Inset>> marks{};
};

/// About what it takes in Helvetica or Arial. No font is loaded, so that layouts are the same on every machine.
double text_width(std::string_view text, double size);

/// With an ellipsis, if it is wider.
std::string shortened(std::string_view text, double width, double size);

/// With a true minus sign, and at most so many significant digits after the whole part.
std::string number_text(double value, int digits = 3);

}  // namespace metavox::draw
