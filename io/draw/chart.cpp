#include "io/draw/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace metavox::draw {
namespace {

using Ticks = Axis::Ticks;

/// Each tick's value and text.
std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis, double count) {
  const Range range{std::min(axis.range.low, axis.range.high), std::max(axis.range.low, axis.range.high)};
  std::vector<std::pair<double, std::string>> ticks;
  if (axis.ticks >= Ticks::bare) return ticks;
  if (axis.ticks != Ticks::logarithms) {
    for (const double value : round_values(range, count, axis.ticks == Ticks::whole ? 1 : 0))
      ticks.emplace_back(value, number_text(value, 6));
    return ticks;
  }
  const Range decades{std::max(range.low / std::numbers::ln10, -300.0),
                      std::min(range.high / std::numbers::ln10, 300.0)};
  std::vector<double> values;
  if (decades.length() < 0.8) values = round_values({std::exp(range.low), std::exp(range.high)}, count);
  if (decades.length() >= 0.8) {
    const bool has_thirds = 3 * decades.length() < 1.5 * count;
    for (const double power : round_values({decades.low - 1, decades.high}, has_thirds ? 100 : count, 1)) {
      for (const double factor : has_thirds ? std::vector<double>{1, 2, 5} : std::vector<double>{1})
        values.push_back(factor * std::pow(10, power));
    }
  }
  for (const double value : values) {
    if (std::log(value) >= range.low && std::log(value) <= range.high)
      ticks.emplace_back(std::log(value), number_text(value, 6));
  }
  return ticks;
}

bool overlap(const Rect& a, const Rect& b) {
  return a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom();
}

}  // namespace

Range Range::of(std::span<const double> values) {
  Range range;
  for (const double value : values) range.include(value);
  return range;
}

void Range::include(double value) {
  if (std::isfinite(value)) *this = {std::min(low, value), std::max(high, value)};
}

Range Range::padded(double share) const {
  if (low > high) return {0, 1};
  const double margin = length() > 1e-9 * std::abs(low) ? share * length() : low == 0 ? 1 : 0.1 * std::abs(low);
  return {low - margin, high + margin};
}

std::vector<double> round_values(Range range, double count, double least_step) {
  const double rough = range.length() / std::max(count, 1.5);
  std::vector<double> values;
  if (!(rough > 1e-12 * std::abs(range.low) && rough > 1e-300 && rough < 1e300)) return values;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double factor = rough < 1.5 * power ? 1 : rough < 3 * power ? 2 : rough < 7 * power ? 5 : 10;
  const double step = std::max(factor * power, least_step);
  for (auto i = std::llround(std::ceil(range.low / step - 1e-9)); i <= range.high / step + 1e-9; ++i)
    values.push_back(static_cast<double>(i) * step);
  return values;
}

Chart::Chart(Drawing& drawing, const Rect& frame, const Axis& x, const Axis& y)
    : frame_(frame), x_(x.range), y_(y.range) {
  Shape lines{{}, none, {ink, 0.5}};
  if (x.ticks != Ticks::hidden) lines.lines.push_back({{frame.x, frame.bottom()}, {frame.right(), frame.bottom()}});
  if (y.ticks != Ticks::hidden) lines.lines.push_back({{frame.x, frame.y}, {frame.x, frame.bottom()}});
  for (const auto& [value, text] : ticks_of(x, frame.width / 36)) {
    const Point foot = at(value, y_.low);
    lines.lines.push_back({foot, foot + Point{0, 2.5}});
    drawing.text(foot + Point{0, 10.5}, text, {7, Anchor::middle});
  }
  double widest = 0;
  for (const auto& [value, text] : ticks_of(y, frame.height / 22)) {
    const Point foot = at(x_.low, value);
    lines.lines.push_back({foot, foot + Point{-2.5, 0}});
    drawing.text(foot + Point{-4, 2.5}, text, {7, Anchor::end});
    widest = std::max(widest, text_width(text, 7));
  }
  drawing.marks.emplace_back(std::move(lines));
  drawing.text({frame.centre().x, frame.bottom() + (x.ticks < Ticks::bare ? 22 : 11)},
               shortened(x.title, frame.width + 40, 8), {8, Anchor::middle});
  drawing.text({std::max(frame.x - widest - 9, 8.0), frame.centre().y}, shortened(y.title, frame.height + 30, 8),
               {.anchor = Anchor::middle, .runs_up = true});
}

Point Chart::at(double x, double y) const {
  return {frame_.x + (x - x_.low) / x_.length() * frame_.width,
          frame_.bottom() - (y - y_.low) / y_.length() * frame_.height};
}

void add_marker(Drawing& drawing, Point centre, Marker marker, double radius, Colour fill, Pen pen) {
  if (marker == Marker::disc) return drawing.disc(centre, radius, fill, pen);
  const int corners = marker == Marker::triangle ? 3 : 4;
  const double reach = radius * (corners == 3 ? 1.45 : 1.25);  // For about the same area.
  Line outline;
  for (int i = 0; i < corners; ++i) {
    const double angle = 2 * std::numbers::pi * (i + (marker == Marker::square ? 0.5 : 0)) / corners;
    outline.push_back(centre + Point{reach * std::sin(angle), -reach * std::cos(angle)});
  }
  drawing.area(std::move(outline), fill, pen);
}

Drawing legend(std::span<const LegendEntry> entries, double width) {
  constexpr std::size_t most = 24;
  Drawing drawing{width, entries.empty() ? 0 : 15.0};
  double x = 8;
  for (std::size_t i = 0; i < std::min(entries.size(), most + 1); ++i) {
    const std::string name =
        i < most ? shortened(entries[i].name, 150, 7.5) : fmt::format("and {} more", entries.size() - most);
    const double taken = text_width(name, 7.5) + 20;
    if (x + taken > width + 10) {
      x = 8;
      drawing.height += 11;
    }
    if (i < most) add_marker(drawing, {x + 3, drawing.height - 7.6}, entries[i].marker, 3, entries[i].colour, {none});
    drawing.text({x + 9.5, drawing.height - 5}, name, {7.5});
    x += taken;
  }
  return drawing;
}

void Labeller::add(Point point, double radius, std::string_view text) {
  const std::string shown = shortened(text, 18 * size_, size_);
  const double width = text_width(shown, size_);
  const double gap = radius + 1.5;
  for (const Point corner : {Point{gap, -size_ / 2}, Point{-gap - width, -size_ / 2}, Point{-width / 2, -gap - size_},
                             Point{-width / 2, gap}}) {
    const Rect place{point.x + corner.x, point.y + corner.y, width + 1, size_ + 0.5};
    if (place.x < 0 || place.right() > drawing_.width || place.y < 0 || place.bottom() > drawing_.height ||
        std::ranges::any_of(taken_, [&](const Rect& other) { return overlap(place, other); }))
      continue;
    taken_.push_back(place);
    return drawing_.text({place.x, place.y + 0.85 * size_}, shown, {.size = size_, .has_halo = true});
  }
}

}  // namespace metavox::draw
