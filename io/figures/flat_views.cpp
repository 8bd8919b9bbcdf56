#include "io/figures/flat_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/model/preview.hpp"
#include "io/figures/panel.hpp"

namespace metavox::figures {
namespace {

constexpr Range everywhere{-1e6, 1e6};
constexpr double margin = 4;
constexpr std::size_t most_marked = 3000;

double side_of(const Backdrop& backdrop, int axis) { return backdrop.bounds.high[axis] - backdrop.bounds.low[axis]; }

/// The scale at which views along these axes fill a width, unless they would be taller than a third of the page's.
double scale_for(const Backdrop& backdrop, std::span<const int> axes, double width) {
  double across = 0;
  double up = 0;
  for (const int axis : axes) {
    across += side_of(backdrop, Panel::axes_along(axis)[0]);
    up = std::max(up, side_of(backdrop, Panel::axes_along(axis)[1]));
  }
  return std::min((width - margin * static_cast<double>(axes.size() + 1)) / across, 0.37 * page_width / up);
}

double room_for(const Subject& subject) { return page_width - (subject.map ? colour_bar_width : 0); }

Drawing side_by_side(std::vector<std::pair<Drawing, std::string>> views) {
  double tallest = 0;
  for (const auto& view : views) tallest = std::max(tallest, view.first.height);
  Drawing row{margin, margin + tallest + (views[0].second.empty() ? 0 : 14)};
  for (auto& [view, caption] : views) {
    const Point corner{row.width, margin + (tallest - view.height) / 2};
    row.text({corner.x + view.width / 2, row.height - 5}, caption, {7.5, Anchor::middle});
    row.width += view.width + margin;
    row.place(std::move(view), corner);
  }
  return row;
}

double radius_for(const Subject& subject) {
  return std::clamp(9 / std::pow(subject.count_foci() + 1.0, 0.28), 1.1, 3.0);
}

Drawing finished(Drawing views, const Subject& subject) {
  Drawing whole = with_colour_bar(std::move(views), subject.map);
  whole.append(subject.key(whole.width, most_marked));
  return whole;
}

/// Too many foci to tell apart become a map of their counts.
Subject with_counts(const Subject& subject) {
  if (subject.map || subject.layers.size() != 1 || subject.count_foci() <= most_marked) return subject;
  constexpr double side = 4;
  const Box& box = subject.backdrop.bounds;
  Image counts{{{}, {{{{side, 0, 0, 0}, {0, side, 0, 0}, {0, 0, side, 0}}}}}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    counts.grid.size[axis] = static_cast<int>(side_of(subject.backdrop, axis) / side) + 3;
    // Whole millimetres lie inside the cubes, so each holds as many of them.
    counts.grid.to_mm.rows[axis][3] = side * std::floor(box.low[axis] / side) - 0.5;
  }
  const Int3& size = counts.grid.size;
  counts.values.resize(size[0] * size[1] * size[2]);
  const Affine to_voxel = counts.grid.to_mm.inverse();
  for (const Vec3& mm : subject.layers[0].foci) {
    if (const auto at = counts.grid.nearest(to_voxel(mm)))
      ++counts.values[((*at)[2] * size[1] + (*at)[1]) * size[0] + (*at)[0]];
  }
  return {subject.backdrop, Map(preview(counts, SIZE_MAX), "per 64 mm\u00B3")};
}

Panel projection(const Subject& subject, int axis, double scale, Range depths, bool is_mirrored = false) {
  Panel panel(subject.backdrop, axis, scale, is_mirrored);
  panel.add_outline();
  if (subject.map) panel.add_map(*subject.map, depths);
  panel.add_foci(subject.thinned(most_marked), depths, radius_for(subject));
  panel.add_sides();
  return panel;
}

/// A map of a small region is shown from nearer.
Backdrop zoomed(const Subject& subject) {
  constexpr double context = 25;
  Backdrop backdrop = subject.backdrop;
  if (!subject.map || subject.map->is_empty() || subject.map->image->grid.spacing()[0] > 0.9) return backdrop;
  const Box extent = extent_of(subject.map->image->grid);
  Box& bounds = backdrop.bounds;
  for (int axis = 0; axis < 3; ++axis) {
    const Range near{std::max(bounds.low[axis], std::floor(extent.low[axis] - context)),
                     std::min(bounds.high[axis], std::ceil(extent.high[axis] + context))};
    if (near.length() > context) std::tie(bounds.low[axis], bounds.high[axis]) = std::pair(near.low, near.high);
  }
  return backdrop;
}

Drawing slice_rows(const Subject& subject, std::span<const Cut> cuts, const std::optional<Vec3>& crosshair) {
  constexpr double reach = 4;  // Of a focus, toward a slice.
  const Backdrop backdrop = zoomed(subject);
  const std::size_t in_row = divide_up(cuts.size(), divide_up<std::size_t>(cuts.size(), cuts[0].axis == 0 ? 5 : 7));
  std::vector<int> axes;
  for (const Cut& cut : cuts.first(in_row)) axes.push_back(cut.axis);
  const double scale = scale_for(backdrop, axes, room_for(subject));
  Drawing rows;
  std::vector<std::pair<Drawing, std::string>> views;
  for (const Cut& cut : cuts) {
    Panel panel(backdrop, cut.axis, scale);
    panel.add_anatomy(cut.mm);
    if (subject.map) panel.add_map(*subject.map, {cut.mm, cut.mm});
    panel.add_foci(subject.thinned(most_marked), {cut.mm - reach, cut.mm + reach}, 2);
    panel.add_sides();
    Drawing& view = panel.drawing;
    if (const Point at = panel.at(crosshair.value_or(Vec3{})); crosshair) {
      constexpr double gap = 6;
      view.marks.emplace_back(Shape{{{{0, at.y}, {at.x - gap, at.y}},
                                     {{at.x + gap, at.y}, {view.width, at.y}},
                                     {{at.x, 0}, {at.x, at.y - gap}},
                                     {{at.x, at.y + gap}, {at.x, view.height}}},
                                    none,
                                    {ink.faded(0.7), 0.4}});
    }
    const std::string side = cut.axis != 0 || cut.mm == 0 ? "" : cut.mm < 0 ? " (L)" : " (R)";
    views.emplace_back(std::move(view),
                       fmt::format("{} = {}{}", "xyz"[cut.axis], number_text(std::round(cut.mm * 10) / 10, 4), side));
    if (views.size() == in_row || &cut == &cuts.back()) rows.append(side_by_side(std::exchange(views, {})));
  }
  return rows;
}

Drawing glass_row(const Subject& subject) {
  const double scale = scale_for(subject.backdrop, std::array{0, 1, 2, 0}, room_for(subject));
  Drawing left = projection(subject, 0, scale, {everywhere.low, -1e-3}, true).drawing;
  Drawing right = projection(subject, 0, scale, {0, everywhere.high}).drawing;
  left.text({2, 8}, "L");
  right.text({right.width - 2, 8}, "R", {8, Anchor::end});
  return side_by_side({{std::move(left), ""},
                       {projection(subject, 1, scale, everywhere).drawing, ""},
                       {projection(subject, 2, scale, everywhere).drawing, ""},
                       {std::move(right), ""}});
}

/// How much each whole millimetre along an axis would show; for a map, each plane of voxels.
std::map<double, double> worth_along(const Subject& subject, int axis) {
  std::map<double, double> worth;
  for (const FociLayer& layer : subject.layers) {
    for (const Vec3& mm : layer.foci) ++worth[std::round(mm[axis])];
  }
  if (!subject.map) return worth;
  const Map& map = *subject.map;
  const Int3& size = map.image->grid.size;
  const int stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
  std::vector<double> planes(size[axis]);
  for (int i = 0; i < std::ssize(map.image->values); ++i) {
    const double value = std::min<double>(std::abs(map.image->values[i]), map.scale.high);
    if (value == 0 || value < static_cast<float>(map.scale.low)) continue;
    double& plane = planes[i / stride % size[axis]];
    plane = map.scale.is_labels || map.scale.high <= map.scale.low ? plane + 1 : std::max(plane, value);
  }
  worth.clear();
  for (int i = 0; i < size[axis]; ++i) {
    if (planes[i] > 0) worth[map.image->grid.centre({i, i, i})[axis]] = planes[i];
  }
  return worth;
}

}  // namespace

std::vector<Cut> cuts_through(const Subject& subject, int axis, std::size_t count) {
  const std::map<double, double> worth = worth_along(subject, axis);
  std::vector<std::pair<double, double>> best(worth.begin(), worth.end());
  std::ranges::stable_sort(best, std::greater(), &std::pair<double, double>::second);
  std::vector<Cut> cuts;
  const double span = worth.empty() ? 0 : worth.rbegin()->first - worth.begin()->first;
  const double apart = std::min(10.0, span / 1.5 / static_cast<double>(count));
  const auto offer = [&](double mm, double gap) {
    if (cuts.size() < count && std::ranges::all_of(cuts, [&](const Cut& cut) { return std::abs(cut.mm - mm) > gap; }))
      cuts.push_back({axis, mm});
  };
  // Peaks first, and then their flanks.
  for (const auto& [mm, own] : best) {
    if (std::all_of(worth.lower_bound(mm - apart / 2), worth.upper_bound(mm + apart / 2),
                    [most = own](const auto& other) { return other.second <= most; }))
      offer(mm, apart);
  }
  for (const auto& entry : best) offer(entry.first, apart);
  for (std::size_t i = 0; worth.empty() && i < count; ++i)
    offer(std::round(subject.backdrop.bounds.low[axis] + side_of(subject.backdrop, axis) * (i + 1.5) / (count + 2)), 0);
  std::ranges::sort(cuts, {}, &Cut::mm);
  return cuts;
}

Drawing slices(const Subject& subject, std::span<const Cut> cuts) {
  return finished(slice_rows(subject, cuts, {}), subject);
}

Drawing ortho(const Subject& subject, const Vec3& mm) {
  return finished(slice_rows(subject, std::array<Cut, 3>{{{0, mm[0]}, {1, mm[1]}, {2, mm[2]}}}, mm), subject);
}

Drawing glass(const Subject& subject) {
  const Subject shown = with_counts(subject);
  return finished(glass_row(shown), shown);
}

Drawing triplanar(const Subject& subject) {
  constexpr double gutter = 36;
  const Subject shown = with_counts(subject);
  const Box& box = shown.backdrop.bounds;
  const double scale = scale_for(shown.backdrop, std::array{0, 1, 2}, room_for(shown) - 3 * gutter);
  Drawing row{0, std::max(side_of(shown.backdrop, 1), side_of(shown.backdrop, 2)) * scale + 34};
  const auto axis_of = [&](int axis) {
    return Axis{{box.low[axis], box.high[axis]}, fmt::format("{} (mm)", "xyz"[axis])};
  };
  for (const int axis : {1, 2, 0}) {
    Drawing view = projection(shown, axis, scale, everywhere).drawing;
    const Rect frame{row.width + gutter, row.height - 28 - view.height, view.width, view.height};
    row.place(std::move(view), {frame.x, frame.y});
    const Chart chart(row, frame, axis_of(Panel::axes_along(axis)[0]), axis_of(Panel::axes_along(axis)[1]));
    row.width = frame.right() + margin;
  }
  return finished(std::move(row), shown);
}

Drawing overview(const Subject& subject) {
  Drawing both = glass_row(subject);
  both.append(slice_rows(subject, cuts_through(subject, 2, 6), {}));
  return finished(std::move(both), subject);
}

Drawing gallery(const Backdrop& backdrop, std::span<const Exhibit> exhibits) {
  const std::size_t columns = std::clamp<std::size_t>(exhibits.size(), 1, exhibits.size() > 8 ? 3 : 2);
  const double width = page_width / static_cast<double>(std::max<std::size_t>(columns, 2));
  constexpr std::array axes{1, 2, 0};
  const double scale = scale_for(backdrop, axes, width - margin);
  std::vector<std::shared_ptr<const Drawing>> outlines;
  outlines.reserve(axes.size());
  for (const int axis : axes)
    outlines.push_back(std::make_shared<const Drawing>(projection({backdrop}, axis, scale, everywhere).drawing));
  Drawing sheet{width * static_cast<double>(columns), 0};
  for (std::size_t i = 0; i < exhibits.size(); ++i) {
    std::vector<std::pair<Drawing, std::string>> views;
    for (std::size_t view = 0; view < axes.size(); ++view) {
      Panel panel(backdrop, axes.at(view), scale);
      panel.drawing.marks.emplace_back(Inset{outlines[view]});
      panel.add_map(exhibits[i].map, everywhere);
      views.emplace_back(std::move(panel.drawing), "");
    }
    Drawing row = side_by_side(std::move(views));
    const double height = row.height + 25;
    if (i % columns == 0) sheet.height += height;
    const Point corner{width * static_cast<double>(i % columns), sheet.height - height};
    sheet.text(corner + Point{margin, 10}, shortened(exhibits[i].title, width - 14, 8), {.size = 7.5, .is_bold = true});
    sheet.text(corner + Point{margin, 19}, shortened(exhibits[i].words, width - 8, 7), {7, Anchor::start, grey});
    sheet.place(std::move(row), corner + Point{0, 19});
  }
  if (exhibits.empty()) return sheet;
  const ColourScale& first = exhibits[0].map.scale;
  const bool has_negative =
      std::ranges::any_of(exhibits, [](const Exhibit& own) { return own.map.scale.has_negative; });
  sheet.place(colour_bar({.has_negative = has_negative, .fades = first.fades},
                         first.fades ? "of its peak" : "of its range", 90),
              {sheet.width, 4});
  return {sheet.width + colour_bar_width, std::max(sheet.height, 96.0), std::move(sheet.marks)};
}

}  // namespace metavox::figures
