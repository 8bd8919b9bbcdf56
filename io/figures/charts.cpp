#include "io/figures/charts.hpp"

#include <algorithm>
#include <cmath>

namespace metavox::figures {
namespace {

constexpr double row_height = 10.5;

double widest(std::span<const std::string> names, double size, double most) {
  double width = 0;
  for (const std::string& name : names) width = std::max(width, text_width(name, size));
  return std::min(width, most);
}

/// The step of the lattice on which counts lie, or 0 for values that lie on none.
double lattice_of(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  double step = values.size() > 1 ? values.back() - values[0] : 0;
  for (std::size_t i = 1; i < values.size(); ++i) step = std::min(step, values[i] - values[i - 1]);
  const auto fits = [&](double value) { return std::abs(std::remainder(value - values[0], step)) < 1e-6 * step; };
  return step > 0 && std::ranges::all_of(values, fits) ? step : 0;
}

Drawing null_panel(const NullPlot& plot, double width) {
  Drawing panel{width, 122};
  const Range own = Range::of(plot.null);
  Range all = own;
  for (const double value : plot.observed) all.include(value);
  all = all.padded();
  // Bins that hold unequal numbers of possible values would comb the histogram.
  const double lattice =
      lattice_of({plot.null.begin(), plot.null.begin() + std::min<std::ptrdiff_t>(std::ssize(plot.null), 2000)});
  const double rough = std::max(own.length() / 36, all.length() / 150);
  const double step = lattice > 0 ? std::ceil(rough / lattice) * lattice : rough;
  const double start = own.low - std::min(lattice, step) / 2;
  std::vector<double> counts(static_cast<std::size_t>((own.high - start) / step) + 1);
  for (const double value : plot.null) {
    if (std::isfinite(value)) ++counts[static_cast<std::size_t>((value - start) / step)];
  }
  all.include(start);
  all.include(start + step * static_cast<double>(counts.size()));
  const double tallest = std::ranges::max(counts);
  const Chart chart(panel, {40, 8, width - 52, 84}, {all, plot.title},
                    {{0, 1.05 * tallest}, "Permutations", Axis::Ticks::whole});
  Line steps{chart.at(start, 0)};
  for (std::size_t i = 0; i < counts.size(); ++i)
    steps.insert(steps.end(), {chart.at(start + step * i, counts[i]), chart.at(start + step * (i + 1), counts[i])});
  steps.push_back({steps.back().x, steps[0].y});
  panel.area(std::move(steps), mix(category(1), white, 0.45));
  if (plot.critical)
    panel.line({chart.at(*plot.critical, 0), chart.at(*plot.critical, 1.05 * tallest)}, {ink, 0.6, true});
  for (const double value : plot.observed) {
    const bool passes = plot.critical && value > *plot.critical;
    panel.line({chart.at(value, 0), chart.at(value, 0.16 * tallest)}, {passes ? category(0) : grey, 0.6});
    panel.disc(chart.at(value, 0.16 * tallest), 1.9, passes ? category(0) : white, {passes ? category(0) : grey, 0.6});
  }
  return panel;
}

}  // namespace

Drawing in_rows(std::vector<Drawing> panels) {
  Drawing sheet;
  Point corner;
  for (Drawing& panel : panels) {
    if (corner.x > 0 && corner.x + panel.width > page_width + 1) corner = {0, sheet.height};
    const Point next = corner + Point{panel.width, 0};
    sheet.width = std::max(sheet.width, next.x);
    sheet.height = std::max(sheet.height, corner.y + panel.height);
    sheet.place(std::move(panel), corner);
    corner = next;
  }
  return sheet;
}

Drawing nulls(std::span<const NullPlot> plots) {
  std::vector<Drawing> panels;
  for (const NullPlot& plot : plots) panels.push_back(null_panel(plot, page_width / (plots.size() % 3 == 0 ? 3 : 2)));
  Drawing sheet = in_rows(std::move(panels));
  const double y = sheet.height + 7;
  sheet.line({{40, y}, {54, y}}, {ink, 0.6, true});
  sheet.text({58, y + 2.5}, "Critical value", {7.5});
  sheet.disc({118, y}, 1.9, category(0));
  sheet.text({124, y + 2.5}, "Observed, beyond it", {7.5});
  sheet.disc({204, y}, 1.9, white, {grey, 0.6});
  sheet.text({210, y + 2.5}, "Observed", {7.5});
  sheet.height += 14;
  return sheet;
}

Drawing curves(std::span<const Curve> lines, Axis x, Axis y, double width) {
  const auto fit = [&](Axis& axis, std::vector<double> Curve::* values) {
    if (axis.range.low <= axis.range.high) return;
    for (const Curve& line : lines) {
      for (const double value : line.*values) axis.range.include(value);
    }
    axis.range = axis.range.padded();
  };
  fit(x, &Curve::x);
  fit(y, &Curve::y);
  Drawing panel{width, 150};
  const Chart chart(panel, Chart::frame_in({0, 0, width, panel.height}), x, y);
  std::vector<LegendEntry> entries;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t look = i < 2 ? 1 - i : i;  // One curve alone is blue.
    Line points;
    const std::size_t step = lines[i].x.size() / 2000 + 1;
    for (std::size_t k = 0; k < lines[i].x.size(); k += step) {
      if (std::isfinite(lines[i].x[k] + lines[i].y[k])) points.push_back(chart.at(lines[i].x[k], lines[i].y[k]));
    }
    panel.line(points, {category(look), points.size() > 300 ? 0.5 : 1});
    for (const Point& point : points.size() <= 50 ? points : Line())
      add_marker(panel, point, marker_of(i), 1.9, category(look));
    if (lines.size() > 1) entries.push_back({lines[i].name, category(look), marker_of(i)});
  }
  panel.append(legend(entries, width));
  return panel;
}

Drawing bars(const Bars& rows, double width) {
  const double top = rows.heading.empty() ? 4 : 15;
  const double left = widest(rows.names, 7.5, 0.55 * width) + 8;
  const Rect frame{left, top, width - left - 12, row_height * static_cast<double>(rows.names.size()) + 2};
  Drawing panel{width, frame.bottom() + (rows.value_title.empty() ? 16 : 28)};
  panel.text({4, 10}, shortened(rows.heading, width - 8, 8), {.size = 7.5, .is_bold = true});
  Range range = Range::of(rows.values);
  range.include(0);
  const Chart chart(panel, frame, {range.length() > 0 ? range : Range{0, 1}, rows.value_title},
                    {{0, 1}, "", Axis::Ticks::hidden});
  for (std::size_t i = 0; i < rows.names.size(); ++i) {
    const double y = top + row_height * static_cast<double>(i);
    panel.text({left - 4, y + 7.5}, shortened(rows.names[i], left - 7.9, 7.5), {7.5, Anchor::end});
    const double zero = chart.at(0, 0).x;
    if (std::isfinite(rows.values[i]))
      panel.box({zero, y + 1.2, chart.at(rows.values[i], 0).x - zero, row_height - 2.6},
                category(rows.values[i] < 0 ? 0 : 1));
  }
  return panel;
}

Drawing heat_map(const Matrix& matrix) {
  const std::size_t columns = matrix.column_names.size();
  const double left = widest(matrix.row_names, 7.5, 190) + 8;
  const double cell = std::min(26.0, (page_width - left - colour_bar_width) / static_cast<double>(columns));
  const double top = 26;
  const Range range = Range::of(matrix.values);
  const ColourScale scale{0,
                          std::max({range.high, -range.low, 1e-30}),
                          range.low < 0 ? Palette::heat : Palette::blues,
                          true,
                          range.low < 0,
                          range.low < 0};
  Drawing sheet{left + cell * static_cast<double>(columns),
                top + row_height * static_cast<double>(matrix.row_names.size()) + 4};
  sheet.text({(left + sheet.width) / 2, 10}, matrix.column_title, {8, Anchor::middle});
  for (std::size_t k = 0; k < columns; k += static_cast<std::size_t>(std::ceil(14 / cell)))
    sheet.text({left + cell * (k + 0.5), top - 4}, shortened(matrix.column_names[k], std::max(cell, 14.0), 7),
               {7, Anchor::middle});
  for (std::size_t i = 0; i < matrix.row_names.size(); ++i) {
    const double y = top + row_height * static_cast<double>(i);
    sheet.text({left - 4, y + 7.8}, shortened(matrix.row_names[i], left - 7.9, 7.5), {7.5, Anchor::end});
    for (std::size_t k = 0; k < columns; ++k) {
      const Colour colour = scale(static_cast<float>(matrix.values[i * columns + k]));
      sheet.box({left + cell * k, y, cell, row_height}, colour.a > 0 ? colour : Colour{248, 248, 249},
                {white, std::min(0.8, cell / 10)});
    }
  }
  sheet.place(colour_bar(scale, matrix.value_title, 100), {sheet.width + 2, top - 15});
  return {sheet.width + colour_bar_width + 2, std::max(sheet.height, top + 86), std::move(sheet.marks)};
}

}  // namespace metavox::figures
