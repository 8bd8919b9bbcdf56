#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numbers>

#include "host/projection/overlays.hpp"
#include "host/strings.hpp"
#include "io/figures/charts.hpp"
#include "io/figures/table_views.hpp"
#include "io/formats/markup.hpp"
#include "io/report/showing.hpp"
#include "io/web/assets.hpp"

namespace metavox::recipes {
namespace {

using namespace figures;
using figures::Cells;

std::vector<Point> points_of(const StoredResult& result, const std::string& prefix) {
  const std::array axes{result.numbers(prefix + "x"), result.numbers(prefix + "y")};
  std::vector<Point> points;
  points.reserve(axes[0].size());
  for (std::size_t i = 0; i < axes[0].size(); ++i) points.push_back({axes[0][i], axes[1].at(i)});
  return points;
}

Cloud cloud_of(const StoredResult& result) {
  const std::array columns{result.numbers("shown/class"), result.numbers("shown/held_out")};
  Cloud cloud{points_of(result, "shown/"),
              {columns[0].begin(), columns[0].end()},
              {columns[1].begin(), columns[1].end()},
              result.texts("shown_classes/name")};
  if (cloud.points.empty() || cloud.classes.size() != cloud.points.size() ||
      cloud.is_held_out.size() != cloud.points.size())
    throw std::out_of_range("shown");
  return cloud;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

void add_scatter(Showing& showing, std::string name, std::string title, std::string caption, const Cloud& cloud,
                 const Scatter& how) {
  showing.figures.push_back({std::move(name), std::move(title), std::move(caption), [cloud, how](double) {
                               Drawing drawing = scatter(cloud, how);
                               drawing.append(cloud.key(drawing.width));
                               return drawing;
                             }});
}

Scatter usual_scatter(const StoredResult& result, const std::string& method) {
  Scatter how{"x", "y"};
  if (method == "fourier") how = {"Real part", "Imaginary part"};
  const std::vector<double> shares = result.numbers("variances/share");
  if (!shares.empty())
    how = {"Component 1 (" + percent(shares[0]) + ")", "Component 2 (" + percent(shares.at(1)) + ")"};
  const std::vector<std::string> names = result.texts("shown_columns/name");
  for (std::size_t k = 0; const Point& end : method == "radviz" ? points_of(result, "shown_columns/") : Line())
    how.anchors.push_back({names.at(k++), end});
  return how;
}

void add_overlays(Showing& showing, const StoredResult& result, const Cloud& cloud, Scatter how) {
  const double reach = std::sqrt(-2 * std::log(0.05));
  const std::array entries{result.numbers("mixture/sxx"), result.numbers("mixture/sxy"), result.numbers("mixture/syy")};
  Shape ellipses{{}, none, {ink, 0.8}};
  for (std::size_t i = 0; const Point& mean : points_of(result, "mixture/")) {
    const metavox::projection::Covariance covariance{entries[0].at(i), entries[1].at(i), entries[2].at(i)};
    Line& line = ellipses.lines.emplace_back();
    for (int step = 0; step <= 72; ++step) {
      const auto [x, y] = covariance.colour(
          {reach * std::cos(step * std::numbers::pi / 36), reach * std::sin(step * std::numbers::pi / 36)});
      line.push_back(mean + Point{x, y});
    }
    ++i;
  }
  how.curves = {ellipses};
  if (!ellipses.lines.empty())
    add_scatter(showing, "mixture", "Mixture",
                fmt::format("{}, chosen by BIC without the labels. Each ellipse holds 95% of one.",
                            count_of(ellipses.lines.size(), "Gaussian")),
                cloud, how);
  const std::vector<double> percents = result.numbers("contours/percent");
  const std::array ends{points_of(result, "contours/from_"), points_of(result, "contours/to_")};
  how.curves = {{{}, none, {ink, 1.1}}, {{}, none, {ink, 0.7}}, {{}, none, {grey, 0.45}}};
  for (std::size_t i = 0; i < percents.size(); ++i)
    how.curves[percents[i] == 50 ? 0 : percents[i] == 75 ? 1 : 2].lines.push_back({ends[0].at(i), ends[1].at(i)});
  if (!percents.empty())
    add_scatter(showing, "density", "Density", "The contours enclose 50, 75 and 95% of the density of all rows.", cloud,
                how);
}

void add_panels(Showing& showing, std::string name, std::string title, std::string caption,
                const std::vector<std::pair<Cloud, Scatter>>& panels) {
  showing.figures.push_back({std::move(name), std::move(title), std::move(caption), [panels](double) {
                               std::vector<Drawing> drawn;
                               drawn.reserve(panels.size());
                               for (const auto& [cloud, how] : panels) drawn.push_back(scatter(cloud, how));
                               Drawing sheet = in_rows(std::move(drawn));
                               sheet.append(panels[0].first.key(sheet.width));
                               return sheet;
                             }});
}

void add_harmonics(Showing& showing, const StoredResult& result, Cloud cloud) {
  std::vector<std::pair<Cloud, Scatter>> panels;
  for (const double share : result.numbers("harmonics/share")) {
    cloud.points = points_of(result, fmt::format("shown/harmonic{}_", panels.size() + 1));
    if (cloud.points.size() != cloud.classes.size()) break;
    panels.emplace_back(cloud, Scatter{fmt::format("Harmonic {} ({})", panels.size() + 1, percent(share)), "", 195});
  }
  if (panels.size() > 1)
    add_panels(showing, "harmonics", "Harmonics",
               "Each picks out patterns with so many cycles, and has its share of the variance.", panels);
}

void add_rounds(Showing& showing, const StoredResult& result) {
  const std::vector<double> sizes = result.numbers("rounds/columns");
  std::vector<std::pair<Cloud, Scatter>> panels;
  panels.reserve(sizes.size());
  for (const double size : sizes)
    panels.emplace_back(
        Cloud{{}, {}, {}, {"Cluster 1", "Cluster 2"}},
        Scatter{fmt::format("Round {}: {}", panels.size() + 1, count_of(static_cast<std::size_t>(size), "column")), "",
                115});
  const std::array columns{result.numbers("round_points/round"), result.numbers("round_points/cluster")};
  for (std::size_t i = 0; const Point& point : points_of(result, "round_points/")) {
    Cloud& cloud = panels.at(static_cast<std::size_t>(columns[0].at(i)) - 1).first;
    cloud.points.push_back(point);
    cloud.classes.push_back(static_cast<int>(columns[1].at(i++)) - 1);
  }
  if (!panels.empty())
    add_panels(showing, "two-way", "Two-way clustering",
               fmt::format("The first harmonic of each round's columns. Noise parts as neatly, so see the stability: "
                           "{:.2f}, where chance gives 0 and a sure split 1.",
                           result.value("/two_way_stability", 0.0)),
               panels);
}

void add_cells(Showing& showing, const StoredResult& result, const Cloud& cloud) {
  const Cells cells{result.texts("shown/name"), result.texts("shown_columns/name"),
                    result.numbers("shown_cells/value")};
  const std::size_t columns = cells.column_names.size();
  if (cells.values.size() != columns * cloud.points.size()) throw std::out_of_range("shown_cells");
  const std::size_t all = result.value("/columns", columns);
  const std::string which =
      columns < all ? fmt::format(" These are the {} of {} columns that vary most.", columns, all) : "";
  const bool are_courses = result.value<std::string>("/options/scale", "") == "rows";
  const Cells lines = are_courses ? Cells{{}, cells.column_names, result.numbers("shown_cells/feature")} : cells;
  showing.figures.push_back({"parallel", "Parallel coordinates",
                             "A line for each of up to 500 rows, and thick ones for the classes' medians." + which,
                             [=](double) { return parallel_coordinates(lines, cloud, are_courses); }});
  const auto tree_of = [&](const std::string& name) {
    return Tree{result.numbers(name + "/order"), result.numbers(name + "/first"), result.numbers(name + "/second"),
                result.numbers(name + "/height")};
  };
  Cells scores{{}, cells.column_names, result.numbers("heat_cells/z")};
  Cloud classes{{}, {}, {}, cloud.class_names};
  for (const double item : result.numbers("heat_rows/item")) {
    const auto row = static_cast<std::size_t>(item);
    for (std::size_t k = 0; k < columns; ++k) {
      if (std::isnan(cells.values.at(row * columns + k))) scores.values.at(scores.row_names.size() * columns + k) = NAN;
    }
    scores.row_names.push_back(cells.row_names.at(row));
    classes.classes.push_back(cloud.classes[row]);
  }
  showing.figures.push_back(
      {"heat", "Heat map",
       fmt::format("Standardized columns of {}, with dendrograms by {} linkage. Missing cells are grey.{}",
                   count_of(scores.row_names.size(), "row"), result.value<std::string>("/options/linkage", ""), which),
       [scores, classes, rows = tree_of("heat_rows"), across = tree_of("heat_columns")](double) {
         return clustered_heat_map(scores, rows, across, classes);
       }});
}

void add_confusion(Showing& showing, const StoredResult& result, const std::vector<std::string>& names) {
  const figures::Matrix matrix{"Predicted", "rows", names, names, result.numbers("confusion/rows")};
  if (matrix.values.empty() || matrix.values.size() != names.size() * names.size()) return;
  showing.figures.push_back(
      {"confusion", "Held-out rows",
       fmt::format("{} of {} were predicted rightly; kappa is {:.2f}.", result.value("/correct", 0),
                   result.value("/tested", 0), result.value("/kappa", 0.0)),
       [matrix](double) { return heat_map(matrix); }});
}

/// io/web/tour.js reads it.
std::string tour_html(const StoredResult& result, const Cloud& cloud, bool normalizes) {
  const auto listed = [&](const char* path) { return fmt::format("{:.6g}", fmt::join(result.numbers(path), " ")); };
  std::vector<std::string> colours;
  for (const int own : cloud.classes) {
    const Colour colour = category(own < 0 ? 1 : own);
    colours.push_back(own < 0 && !cloud.class_names.empty()
                          ? "#6e6e74"
                          : fmt::format("#{:02x}{:02x}{:02x}", colour.r, colour.g, colour.b));
  }
  std::string html = fmt::format(
      R"(<h2>Dimension tour</h2><div class="beside"><canvas id="tour" width="1000" height="1000" data-x="{}" data-y="{}" data-totals="{}" data-features="{}" )"
      R"(data-stops="{}" data-colours="{}" data-hollow="{}"></canvas><div><button id="play">Start the tour</button> <button id="reset">Reset</button><div id="weights" class="scroll">)",
      listed("shown/x"), listed("shown/y"), normalizes ? listed("shown/total") : "", listed("shown_cells/feature"),
      listed("tour/weights"), join(colours, " "), listed("shown/held_out"));
  const std::vector<double> weights = result.numbers("shown_columns/weight");
  const std::vector<Point> axes = points_of(result, "shown_columns/");
  for (std::size_t k = 0; const std::string& name : result.texts("shown_columns/name")) {
    html += fmt::format(
        R"(<label><input type="range" min="-1" max="1" step="any" value="{:g}" data-axis="{:.9g} {:.9g}"> <output></output> {}</label>)",
        weights.at(k), axes.at(k).x, axes.at(k).y, escaped(name));
    ++k;
  }
  return html + fmt::format(
                    "</div></div></div><small>Each slider is a column's weight. Groups that are accidents of one "
                    "projection fall apart as the weights move.</small><script>{}</script>\n",
                    web::tour_script());
}

}  // namespace

void projection(Showing& showing, const StoredResult& result) {
  const auto method = result.value<std::string>("/options/method", "");
  const Cloud cloud = cloud_of(result);
  const Scatter how = usual_scatter(result, method);
  const std::size_t rows = result.value("/rows", cloud.points.size());
  std::string caption = cloud.points.size() < rows
                            ? fmt::format("An even sample of {} of the {}.", cloud.points.size(), count_of(rows, "row"))
                            : count_of(rows, "row") + ".";
  if (result.record.contains("stress")) caption += " The stress is " + number_text(result.value("/stress", 0.0)) + ".";
  if (result.record.contains("variance_shown"))
    caption += " It shows " + percent(result.value("/variance_shown", 0.0)) +
               " of the variance, so rows that lie together may still differ.";
  if (result.value("/uses_labels", false))
    caption += " The labels of the filled points helped to choose or order the columns.";
  const std::map<std::string, std::string> titles{{"fourier", "Harmonic projection"},
                                                  {"pca", "Principal components"},
                                                  {"sammon", "Sammon's mapping"},
                                                  {"radviz", "RadViz"},
                                                  {"star", "Star coordinates"}};
  add_scatter(showing, "points", titles.at(method), caption, cloud, how);
  if (method != "sammon")
    showing.interactive = [&result, cloud, method] { return tour_html(result, cloud, method == "radviz"); };
  add_confusion(showing, result, cloud.class_names);
  if (method == "fourier")
    add_scatter(showing, "polar", "In polar form", "The radius is a pattern's amplitude, and the angle its phase.",
                cloud, {.is_polar = true});
  add_harmonics(showing, result, cloud);
  add_overlays(showing, result, cloud, how);
  add_cells(showing, result, cloud);
  add_rounds(showing, result);
  if (const Curve curve{"", result.numbers("iterations/iteration"), result.numbers("iterations/stress")};
      !curve.x.empty())
    showing.figures.push_back({"stress", "Stress", "", [curve](double) {
                                 return curves({&curve, 1}, {{}, "Step", Axis::Ticks::whole}, {{}, "Stress"});
                               }});
}

}  // namespace metavox::recipes
