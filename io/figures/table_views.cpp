#include "io/figures/table_views.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "io/draw/colours.hpp"

namespace metavox::figures {
namespace {

Colour colour_of(const Cloud& cloud, std::size_t row) {
  return cloud.classes[row] >= 0 ? category(cloud.classes[row]) : cloud.class_names.empty() ? category(1) : grey;
}

Point turned(double radius, double angle) { return {radius * std::cos(angle), radius * std::sin(angle)}; }

/// A square that holds all that is drawn.
std::array<Range, 2> ranges_of(const Cloud& cloud, const Scatter& how) {
  if (!how.anchors.empty()) return {{{-1.02, 1.02}, {-1.02, 1.02}}};
  Range x;
  Range y;
  Range radius{0, 0};
  const auto include = [&](const Line& points) {
    for (const Point& own : points) {
      x.include(own.x);
      y.include(own.y);
      radius.include(std::hypot(own.x, own.y));
    }
  };
  include(cloud.points);
  for (const Shape& curve : how.curves) std::ranges::for_each(curve.lines, include);
  if (how.is_polar)
    return {Range{-radius.high, radius.high}.padded(0.02), Range{-radius.high, radius.high}.padded(0.02)};
  const double longer = std::max(x.length(), y.length());
  const auto widened = [&](Range own) {
    const double more = std::max(0.4 * longer - own.length(), 0.0) / 2 + 0.04 * longer;
    return longer > 0 ? Range{own.low - more, own.high + more} : Range{own.low - 1, own.high + 1};
  };
  return {widened(x), widened(y)};
}

void add_rings(Drawing& sheet, const Chart& chart, double reach) {
  const Point centre = chart.at(0, 0);
  for (int degrees = 0; degrees < 360; degrees += 30) {
    const Point end = turned(reach, degrees * std::numbers::pi / 180);
    sheet.line({centre, chart.at(end.x, end.y)}, {pale, 0.5});
    sheet.text(chart.at(end.x, end.y) + Point{11 * end.x / reach, 2.5 - 8 * end.y / reach},
               number_text(degrees) + "\u00B0", {7, Anchor::middle, grey});
  }
  for (const double radius : round_values({0.01 * reach, reach}, 4)) {
    sheet.disc(centre, chart.at(radius, 0).x - centre.x, none, {pale, 0.5});
    sheet.text(chart.at(radius, 0) + Point{-1, 8}, number_text(radius), {6.5, Anchor::end, grey});
  }
}

void add_anchors(Drawing& sheet, const Chart& chart, std::span<const Spoke> anchors) {
  sheet.disc(chart.at(0, 0), chart.at(1, 0).x - chart.at(0, 0).x, none, {grey, 0.5});
  for (const auto& [name, end] : anchors) {
    const Point at = chart.at(end.x, end.y);
    sheet.disc(at, 1.6, ink);
    if (anchors.size() <= 24 || std::abs(end.x) > 0.3)
      sheet.text(at + Point{5 * end.x, 2.3 - 7 * end.y}, shortened(name, 58, 6.5),
                 {6.5, end.x > 0.2    ? Anchor::start
                       : end.x < -0.2 ? Anchor::end
                                      : Anchor::middle});
  }
}

/// `place` takes a position among the leaves, and a share of the greatest height.
void add_tree(Drawing& sheet, const Tree& tree, const std::function<Point(double, double)>& place) {
  std::vector<std::array<double, 2>> nodes(tree.order.size());
  for (std::size_t i = 0; i < tree.order.size(); ++i) nodes.at(static_cast<std::size_t>(tree.order[i])) = {i + 0.5, 0};
  Shape lines{{}, none, {ink, tree.order.size() > 80 ? 0.3 : 0.5}};
  for (std::size_t i = 0; i < tree.heights.size(); ++i) {
    const std::array a = nodes.at(static_cast<std::size_t>(tree.first.at(i)));
    const std::array b = nodes.at(static_cast<std::size_t>(tree.second.at(i)));
    const double height = tree.heights[i] / std::max(tree.heights.back(), 1e-300);
    lines.lines.push_back({place(a[0], a[1]), place(a[0], height), place(b[0], height), place(b[0], b[1])});
    nodes.push_back({(a[0] + b[0]) / 2, height});
  }
  sheet.marks.emplace_back(std::move(lines));
}

Colour diverging(double z) {
  if (std::isnan(z)) return {150, 150, 150};
  const double share = std::min(std::abs(z) / 3, 1.0);
  const Colour middle = z > 0 ? Colour{235, 130, 85} : Colour{95, 165, 208};
  return share < 0.5 ? mix({250, 250, 250}, middle, 2 * share)
                     : mix(middle, z > 0 ? Colour{140, 15, 40} : Colour{15, 60, 125}, 2 * share - 1);
}

}  // namespace

Drawing Cloud::key(double width) const {
  std::vector<LegendEntry> entries;
  entries.reserve(class_names.size());
  for (std::size_t i = 0; i < class_names.size(); ++i) entries.push_back({class_names[i], category(i), marker_of(i)});
  if (std::ranges::contains(is_held_out, true)) entries.push_back({"hollow: held out", none});
  return legend(entries, width);
}

Drawing scatter(const Cloud& cloud, const Scatter& how) {
  const auto [x, y] = ranges_of(cloud, how);
  const bool is_round = how.is_polar || !how.anchors.empty();
  const double scale = std::min((is_round || how.side < 200 ? 1 : 1.4) * how.side / x.length(), how.side / y.length());
  const Rect frame{how.anchors.empty() ? 44.0 : 66.0, is_round ? 18.0 : 8.0, scale * x.length(), scale * y.length()};
  // A narrow frame's title is wider than the frame.
  const double spare = std::max(10.0, (how.side - frame.width) / 2);
  Drawing sheet{frame.right() + (is_round ? frame.x : spare), frame.bottom() + (is_round ? 18 : 30)};
  const Axis::Ticks ticks = is_round ? Axis::Ticks::hidden : Axis::Ticks::any;
  const Chart chart(sheet, frame, {x, is_round ? "" : how.x_title, ticks}, {y, is_round ? "" : how.y_title, ticks});
  if (how.is_polar) add_rings(sheet, chart, x.high);
  if (!how.anchors.empty()) add_anchors(sheet, chart, how.anchors);
  const double radius = std::clamp(0.03 * how.side / std::pow(cloud.points.size(), 0.25), 0.9, 3.2);
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    const Colour colour = colour_of(cloud, i);
    const bool is_hollow = !cloud.is_held_out.empty() && cloud.is_held_out[i];
    add_marker(sheet, chart.at(cloud.points[i].x, cloud.points[i].y), marker_of(std::max(cloud.classes[i], 0)), radius,
               is_hollow ? white : colour.faded(how.curves.empty() ? 0.9 : 0.6),
               is_hollow ? Pen{colour, radius / 3} : Pen{white, radius / 8});
  }
  for (Shape curve : how.curves) {
    for (Line& line : curve.lines)
      std::ranges::transform(line, line.begin(), [&](Point own) { return chart.at(own.x, own.y); });
    sheet.marks.emplace_back(std::move(curve));
  }
  return sheet;
}

Drawing parallel_coordinates(const Cells& cells, const Cloud& cloud, bool shares_range) {
  constexpr std::size_t most_lines = 500;
  const std::size_t columns = cells.column_names.size();
  const std::size_t rows = cloud.classes.size();
  const bool is_crowded = columns > 10;
  const Rect frame{40, 14, page_width - 80, 170};
  Drawing sheet{page_width, frame.bottom() + (is_crowded ? 64 : 26)};
  std::vector<Range> ranges(columns, shares_range ? Range::of(cells.values) : Range());
  for (std::size_t i = 0; i < cells.values.size(); ++i) ranges[i % columns].include(cells.values[i]);
  const auto at = [&](std::size_t k, double value) {
    return Point{
        frame.x + frame.width * k / (columns - 1.0),
        frame.bottom() - frame.height * (ranges[k].length() > 0 ? (value - ranges[k].low) / ranges[k].length() : 0.5)};
  };
  const auto add_line = [&](const std::function<double(std::size_t)>& value, Pen pen) {
    Shape shape{{{}}, none, pen};
    for (std::size_t k = 0; k < columns; ++k)
      std::isnan(value(k)) ? void(shape.lines.emplace_back()) : shape.lines.back().push_back(at(k, value(k)));
    sheet.marks.emplace_back(std::move(shape));
  };
  const double opacity = std::min(0.6, 5 / std::sqrt(std::min(rows, most_lines)));
  for (std::size_t i = 0; i < rows; ++i) {
    if (i * 7919 % rows < most_lines)
      add_line([&](std::size_t k) { return cells.values[i * columns + k]; }, {colour_of(cloud, i).faded(opacity), 0.4});
  }
  for (int own = 0; own < std::min<int>(cloud.class_names.size(), 14); ++own) {
    const auto median = [&](std::size_t k) {
      std::vector<double> values;
      for (std::size_t i = 0; i < rows; ++i) {
        if (cloud.classes[i] == own && !std::isnan(cells.values[i * columns + k]))
          values.push_back(cells.values[i * columns + k]);
      }
      std::ranges::sort(values);
      return values.empty() ? NAN : (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
    };
    add_line(median, {white, 2.6});
    add_line(median, {mix(category(own), ink, 0.15), 1.6});
  }
  for (std::size_t k = 0; k < columns; ++k) {
    const double x = at(k, 0).x;
    sheet.line({{x, frame.y}, {x, frame.bottom()}}, {is_crowded ? grey.faded(0.4) : ink, 0.5});
    if (!is_crowded || (shares_range && k == 0)) {
      sheet.text({x, frame.y - 4}, number_text(ranges[k].high), {7, Anchor::middle, grey});
      sheet.text({x, frame.bottom() + 9}, number_text(ranges[k].low), {7, Anchor::middle, grey});
    }
    if (!is_crowded)
      sheet.text({x, frame.bottom() + 20},
                 shortened(cells.column_names[k], std::min(frame.width / (columns - 1.0), 78.0), 7.5),
                 {7.5, Anchor::middle});
    if (is_crowded && k % (columns / 65 + 1) == 0)
      sheet.text({x + 2, frame.bottom() + 12}, shortened(cells.column_names[k], 50, 6),
                 {.size = 6, .anchor = Anchor::end, .runs_up = true});
  }
  sheet.append(Cloud{{}, {}, {}, cloud.class_names}.key(page_width));
  return sheet;
}

Drawing clustered_heat_map(const Cells& cells, const Tree& rows, const Tree& columns, const Cloud& classes) {
  const std::size_t across = columns.order.size();
  const std::size_t down = rows.order.size();
  const Rect frame{66, 44, std::min(30.0 * across, 335.0), std::clamp(7.0 * down, 60.0, 430.0)};
  const Point cell{frame.width / across, frame.height / down};
  Drawing sheet{frame.right() + 104, frame.bottom() + 58};
  Pixels pixels(static_cast<int>(across), static_cast<int>(down));
  Pixels strip(1, pixels.height);
  for (int y = 0; y < pixels.height; ++y) {
    const auto row = static_cast<std::size_t>(rows.order[y]);
    for (int x = 0; x < pixels.width; ++x)
      pixels.at(x, y) = diverging(cells.values.at(row * across + static_cast<std::size_t>(columns.order[x])));
    strip.at(0, y) = colour_of(classes, row);
    if (cell.y >= 4.5)
      sheet.text({frame.right() + 3, frame.y + cell.y * (y + 0.8)}, shortened(cells.row_names.at(row), 58, 6),
                 {std::min(6.0, cell.y)});
  }
  sheet.marks.emplace_back(Picture{frame, std::move(pixels), false});
  if (!classes.class_names.empty())
    sheet.marks.emplace_back(Picture{{frame.x - 7, frame.y, 5, frame.height}, std::move(strip), false});
  for (std::size_t k = 0; k < across && cell.x >= 4.5; ++k) {
    sheet.text({frame.x + cell.x * (k + 0.5) + 2, frame.bottom() + 3},
               shortened(cells.column_names.at(static_cast<std::size_t>(columns.order[k])), 54, 6),
               {.size = std::min(6.0, cell.x), .anchor = Anchor::end, .runs_up = true});
  }
  add_tree(sheet, rows,
           [&](double leaf, double height) { return Point{frame.x - 9 - 53 * height, frame.y + cell.y * leaf}; });
  add_tree(sheet, columns,
           [&](double leaf, double height) { return Point{frame.x + cell.x * leaf, frame.y - 2 - 38 * height}; });
  Pixels bar(1, 61);
  for (int i = 0; i < bar.height; ++i) bar.at(0, i) = diverging(3 - i / 10.0);
  const Rect place{sheet.width - 34, frame.y, 6, 60};
  sheet.marks.emplace_back(Picture{place, std::move(bar), false});
  sheet.text({place.x, place.y - 5}, "z", {7});
  for (const double z : {3, 0, -3})
    sheet.text({place.right() + 3, place.centre().y - 10 * z + 2.3}, number_text(z), {6.5});
  sheet.append(Cloud{{}, {}, {}, classes.class_names}.key(sheet.width));
  return sheet;
}

}  // namespace metavox::figures
