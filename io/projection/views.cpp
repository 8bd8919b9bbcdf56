#include "io/projection/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/learning/features.hpp"
#include "host/projection/overlays.hpp"
#include "host/random.hpp"

namespace metavox {
namespace {

using namespace projection;

constexpr std::size_t most_rows = 2000, most_in_heat_map = 250, tour_stops = 12, most_harmonics = 4;

void add_points(Table& table, const std::string& prefix, const auto& rows, auto point_of) {
  for (const int axis : {0, 1})
    table.columns.push_back(
        column<double>(prefix + "xy"[axis], rows, [&](const auto& row) { return std::invoke(point_of, row)[axis]; }));
}

/// Places among the plane's columns, rising: those whose own values vary most.
Rows widest_columns(const Projected& projected, const Rows& rows, std::size_t most) {
  Plane plain = projected.plane;
  std::ranges::transform(plain.scales, plain.scales.begin(), [](double scale) { return scale != 0 ? 1 : 0; });
  plain.weights.clear();
  const Matrix by_column = plain.features_of(projected.frame.numbers, rows).transposed();
  std::vector<double> spreads;
  for (std::size_t k = 0; k < by_column.rows(); ++k) {
    const double mean =
        std::accumulate(by_column[k].begin(), by_column[k].end(), 0.0) / static_cast<double>(rows.size());
    spreads.push_back(std::accumulate(by_column[k].begin(), by_column[k].end(), 0.0,
                                      [=](double sum, double own) { return sum + (own - mean) * (own - mean); }));
  }
  return learning::highest(spreads, most);
}

void add_dendrogram(Result& result, const std::string& name, const Dendrogram& tree, const Rows& items) {
  using Merge = Dendrogram::Merge;
  result.arrays.emplace_back(name, Table{{column<std::int64_t>("item", items, std::identity()),
                                          column<std::int64_t>("order", tree.leaves(), std::identity()),
                                          column<std::int64_t>("first", tree.merges, &Merge::first),
                                          column<std::int64_t>("second", tree.merges, &Merge::second),
                                          column<double>("height", tree.merges, &Merge::height)}});
}

void add_sample(Result& result, const Projected& projected, const Rows& rows, const ViewOptions& options) {
  const Frame& frame = projected.frame;
  const Rows columns = widest_columns(projected, rows, options.columns);
  Plane plane = projected.plane;
  const Matrix weighted = plane.features_of(frame.numbers, rows);
  const std::vector<double> weights = std::exchange(plane.weights, {});
  const Matrix features = plane.features_of(frame.numbers, rows).part(count_to(rows.size()), columns);
  Table shown{{column<std::int64_t>("class", rows,
                                    [&](std::uint32_t i) { return frame.classes.empty() ? -1 : frame.classes[i]; }),
               column<std::int64_t>(
                   "held_out", rows,
                   [&](std::uint32_t i) { return !projected.is_held_out.empty() && projected.is_held_out[i]; }),
               column<std::string>("name", rows,
                                   [&](std::uint32_t i) { return frame.row_names.empty() ? "" : frame.row_names[i]; }),
               column<double>("total", count_to(rows.size()), [&](std::uint32_t i) {
                 return std::accumulate(weighted[i].begin(), weighted[i].end(), 0.0,
                                        [](double sum, double own) { return sum + std::abs(own); });
               })}};
  add_points(shown, "", rows, [&](std::uint32_t i) { return projected.points[i]; });
  for (std::size_t k = 1; plane.method == Method::fourier && k <= std::min(most_harmonics, weighted.columns / 2); ++k)
    add_points(shown, fmt::format("harmonic{}_", k), count_to(rows.size()),
               [&, axes = harmonic_axes(weighted.columns, k)](std::uint32_t i) { return along(axes, weighted[i]); });
  result.arrays.emplace_back("shown", std::move(shown));

  Table own{
      {column<std::string>("name", columns, [&](std::uint32_t k) { return frame.column_names[plane.columns[k]]; }),
       column<double>("weight", columns, [&](std::uint32_t k) { return weights[k]; })}};
  add_points(own, "", columns, [&](std::uint32_t k) { return plane.axes[k]; });
  result.arrays.emplace_back("shown_columns", std::move(own));
  std::vector<double> values;
  for (const std::uint32_t i : rows) {
    for (const std::uint32_t k : columns) {
      const bool was_missing =
          std::ranges::binary_search(projected.filled, i * frame.numbers.columns + plane.columns[k]);
      values.push_back(was_missing ? NAN : frame.numbers[i][plane.columns[k]]);
    }
  }
  std::vector<double> stops(plane.method == Method::sammon ? 0 : tour_stops * columns.size());
  std::ranges::generate(
      stops, [random = Random(options.seed, Stream::simulation)]() mutable { return 2 * random.uniform() - 1; });
  result.arrays.emplace_back("shown_cells", Table{{{"value", values}, {"feature", features.values}}});
  result.arrays.emplace_back("tour", Table{{{"weights", stops}}});

  const Rows few = even_sample(rows.size(), most_in_heat_map);
  const Matrix by_column = with_standard_rows(features.part(few, count_to(columns.size())).transposed());
  add_dendrogram(result, "heat_rows", cluster_rows(by_column.transposed(), options.linkage, 1), few);
  add_dendrogram(result, "heat_columns", cluster_rows(by_column, options.linkage, 1), count_to(columns.size()));
  result.arrays.emplace_back("heat_cells", Table{{{"z", by_column.transposed().values}}});
}

void add_overlays(Result& result, const Projected& projected, const Rows& rows, const ViewOptions& options) {
  using Component = PlaneMixture::Component;
  using Segment = DensityContours::Segment;
  std::vector<Point> sample;
  for (const std::uint32_t i : rows) sample.push_back(projected.points[i]);
  const PlaneMixture mixture = fit_plane_mixture(sample, options.components, options.seed, options.threads);
  Table table{{numbering("component", mixture.components.size()),
               column<double>("weight", mixture.components, &Component::weight)}};
  add_points(table, "", mixture.components, &Component::mean);
  for (const auto& [name, entry] :
       {std::pair("sxx", &Covariance::xx), {"sxy", &Covariance::xy}, {"syy", &Covariance::yy}})
    table.columns.push_back(column<double>(name, mixture.components,
                                           [member = entry](const Component& own) { return own.covariance.*member; }));
  result.tables.emplace_back("mixture", std::move(table));
  result.record["mixture_bic"] = mixture.bics;

  const std::vector<Segment> segments = density_contours(projected.points).segments;
  Table contours{{column<double>("percent", segments, &Segment::percent)}};
  add_points(contours, "from_", segments, &Segment::from);
  add_points(contours, "to_", segments, &Segment::to);
  result.arrays.emplace_back("contours", std::move(contours));
}

}  // namespace

void add_views(Result& result, const Projected& projected, const ViewOptions& options) {
  const Rows rows = even_sample(projected.points.size(), most_rows);
  result.arrays.emplace_back("shown_classes", Table{{{"name", projected.frame.class_names}}});
  add_sample(result, projected, rows, options);
  add_overlays(result, projected, rows, options);
}

void add_two_way(Result& result, const TwoWay& found, const Frame& frame) {
  using Round = TwoWay::Round;
  result.tables.emplace_back(
      "rounds",
      Table{{numbering("round", found.rounds.size()),
             column<std::int64_t>("columns", found.rounds, [](const Round& own) { return own.columns.size(); }),
             column<double>("coverage", found.rounds, &Round::coverage)}});
  std::vector<std::int64_t> last(frame.column_names.size());
  std::vector<std::tuple<std::size_t, std::size_t, int, Point>> points;
  for (std::size_t number = 1; const Round& round : found.rounds) {
    for (const std::uint32_t k : round.columns) last[k] = static_cast<std::int64_t>(number);
    for (const std::uint32_t i : even_sample(round.split.size(), most_rows))
      points.emplace_back(number, i + 1, round.split[i] + 1, round.points[i]);
    ++number;
  }
  result.tables.emplace_back("round_columns", Table{{{"column", frame.column_names}, {"last_round", last}}});
  Table table{{column<std::int64_t>("round", points, [](const auto& own) { return std::get<0>(own); }),
               column<std::int64_t>("point", points, [](const auto& own) { return std::get<1>(own); }),
               column<std::int64_t>("cluster", points, [](const auto& own) { return std::get<2>(own); })}};
  add_points(table, "", points, [](const auto& own) { return std::get<3>(own); });
  result.tables.emplace_back("round_points", std::move(table));
  result.record["two_way_stability"] = found.stability;
}

}  // namespace metavox
