// A parcellation: its labels, how its components join, and how far its chains can be trusted.

#include <fmt/format.h>

#include <numeric>

#include "host/indices.hpp"
#include "host/model/preview.hpp"
#include "host/strings.hpp"
#include "io/figures/charts.hpp"
#include "io/figures/flat_views.hpp"
#include "io/report/showing.hpp"

namespace metavox::recipes {
namespace {

using namespace figures;

bool is_joined(const StoredResult& result) { return result.has_file("components.tsv"); }

std::string meaning_of(const StoredResult& result) {
  const std::string components = count_of(result.value("/components", 0), "mixture component");
  if (is_joined(result))
    return fmt::format("{}, joined from {}.", count_of(result.value("/parcels", 0), "parcel"), components);
  return components + ". These are groups of similar profiles, and may be many more than the anatomical areas.";
}

/// The backdrop around a map, and three cuts through its middle.
std::pair<Backdrop, std::vector<Cut>> close_view(Backdrop backdrop, const Map& map) {
  constexpr double context = 20;
  const Grid& grid = map.image->grid;
  const Box extent = extent_of(grid);
  for (int axis = 0; backdrop.has_template() && axis < 3; ++axis) {
    backdrop.bounds.low[axis] = std::floor(extent.low[axis] - context);
    backdrop.bounds.high[axis] = std::ceil(extent.high[axis] + context);
  }
  // The middle of a region's box may lie outside it, as between two hemispheres' parts.
  Vec3 middle = grid.centre({grid.size[0] / 2, grid.size[1] / 2, grid.size[2] / 2});
  Vec3 nearest{INFINITY, INFINITY, INFINITY};
  for (int i = 0; i < std::ssize(map.image->values); ++i) {
    const Vec3 mm = grid.centre(from_flat_index(i, grid.size));
    if (map.image->values[i] != 0 && squared_distance(mm, middle) < squared_distance(nearest, middle)) nearest = mm;
  }
  if (std::isfinite(nearest[0])) middle = nearest;
  return {backdrop, {{0, middle[0]}, {1, middle[1]}, {2, middle[2]}}};
}

void add_maps(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most_levels = 4;
  const std::vector<Map> labels =
      maps_of(result, "labels", is_joined(result) ? "parcel" : "component", {.is_labels = true});
  if (labels.empty()) return;
  frame(showing, result, labels[0]);
  showing.layers.push_back({"labels", labels[0]});
  for (const Map& map : maps_of(result, "confidence", "confidence", {1e-6, 1, Palette::viridis}))
    showing.layers.push_back({"confidence", map});
  const auto view = close_view(showing.backdrop, labels[0]);
  const std::string vote =
      result.value("/subjects", 1) > 1 ? " Each voxel has its most frequent label among the subjects." : "";
  showing.figures.push_back({"labels", is_joined(result) ? "Parcels" : "Mixture components", meaning_of(result) + vote,
                             [view, map = labels[0]](double) { return slices({view.first, map}, view.second); }});
  const std::size_t count = std::min(result.count_maps("hierarchy"), most_levels);
  if (count < 2) return;
  showing.figures.push_back(
      {"levels", "Coarser parcellations", "The components joined into 2 parcels, and into more.",
       [view, count, &result](double) {
         Drawing rows;
         std::vector<Image> images = result.maps("hierarchy", count, most_voxels);
         for (Image& image : std::span(images).subspan(1))
           rows.append(slices({view.first, Map(std::move(image), "parcel", {.is_labels = true})}, view.second));
         return rows;
       }});
}

/// Nodes count from 0: the components, then the merges.
struct Tree {
  explicit Tree(const StoredResult& result)
      : children{result.numbers("hierarchy/first"), result.numbers("hierarchy/second")},
        heights(children[0].size() + 1),
        parcels(result.numbers(is_joined(result) ? "components/label" : "parcels/label")) {
    std::ranges::copy(result.numbers("hierarchy/distance"), std::back_inserter(heights));
  }

  [[nodiscard]] Drawing draw() const {
    const std::size_t leaves = children[0].size() + 1;
    Drawing sheet{page_width, 170};
    const Chart chart(sheet, Chart::frame_in({0, 0, sheet.width, sheet.height}),
                      {{0, static_cast<double>(leaves)}, "", Axis::Ticks::hidden},
                      {{0, 1.04 * std::max(std::ranges::max(heights), 1e-9)}, "Linkage distance"});
    sheet.text({page_width / 2 + 17, sheet.height - 6}, "Component", {8, Anchor::middle});
    double next = 0.5;
    add(sheet, chart, heights.size() - 1, next);
    return sheet;
  }

  /// Returns the top of a node's branch. `next` is the place of the next leaf.
  Point add(Drawing& sheet, const Chart& chart, std::size_t node, double& next) const {
    const std::size_t leaves = children[0].size() + 1;
    if (node < leaves) {
      const Point at = chart.at(next++, 0);
      sheet.disc(at + Point{0, 4}, std::min(2.8, 200.0 / leaves),
                 category(static_cast<std::size_t>(parcels.at(node)) - 1));
      if (leaves <= 50) sheet.text(at + Point{0, 14}, std::to_string(node + 1), {6.5, Anchor::middle});
      return at;
    }
    std::array<Point, 2> tops;
    for (std::size_t side = 0; side < 2; ++side) {
      const double child = children[side].at(node - leaves) - 1;
      if (!(child >= 0 && child < static_cast<double>(node)) || next > static_cast<double>(leaves))
        throw std::out_of_range("the merges are no tree");
      tops[side] = add(sheet, chart, static_cast<std::size_t>(child), next);
    }
    const double y = chart.at(0, heights[node]).y;
    sheet.line({tops[0], {tops[0].x, y}, {tops[1].x, y}, tops[1]});
    return {(tops[0].x + tops[1].x) / 2, y};
  }

  std::array<std::vector<double>, 2> children;
  std::vector<double> heights, parcels;
};

void add_hierarchy(Showing& showing, const StoredResult& result) {
  if (result.length("hierarchy/node") == 0) return;
  showing.figures.push_back({"hierarchy", "Hierarchy",
                             "How the components join by their mean profiles. Dots have the colours of the labels.",
                             [tree = Tree(result)](double) { return tree.draw(); }});
}

void add_profiles(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most_targets = 24, most_parcels = 40;
  const std::vector<double> shares = result.numbers("parcels/share");
  const std::vector<std::string> names = result.texts("profiles/target");
  std::vector<std::vector<double>> means;
  std::vector<double> overall(names.size());
  std::vector<double> spreads(names.size());
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const std::vector<double>& own = means.emplace_back(result.numbers(fmt::format("profiles/parcel_{}", k + 1)));
    for (std::size_t i = 0; i < names.size(); ++i) overall[i] += shares[k] * own.at(i);
  }
  for (std::size_t k = 0; k < shares.size(); ++k) {
    for (std::size_t i = 0; i < names.size(); ++i) spreads[i] += shares[k] * std::pow(means[k][i] - overall[i], 2);
  }
  std::vector<std::size_t> order = count_to<std::size_t>(names.size());
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return spreads[i]; });
  order.resize(std::min(order.size(), most_targets));
  const auto leader = [&](std::size_t i) {
    return std::ranges::max_element(means, {}, [&](auto& own) { return own[i]; });
  };
  std::ranges::stable_sort(order, {}, leader);
  const bool is_alone = means.size() == 1;
  Matrix matrix{is_joined(result) ? "Parcel" : "Component", is_alone ? "mean" : "difference", {}, {}, {}};
  while (matrix.column_names.size() < std::min(means.size(), most_parcels))
    matrix.column_names.push_back(std::to_string(matrix.column_names.size() + 1));
  for (const std::size_t i : order) {
    matrix.row_names.push_back(names[i]);
    for (std::size_t k = 0; k < matrix.column_names.size(); ++k)
      matrix.values.push_back(means[k][i] - (is_alone ? 0 : overall[i]));
  }
  const std::string chosen = order.size() < names.size()
                                 ? fmt::format(" These are the {} of {} that differ most.", order.size(), names.size())
                                 : "";
  showing.figures.push_back(
      {"profiles", "Mean profiles",
       (is_alone ? "The mean of each target." : "Each target's mean, less its mean over the whole region.") + chosen,
       [matrix](double) { return heat_map(matrix); }});
}

void add_posterior(Showing& showing, const StoredResult& result) {
  std::vector<double> counts = result.numbers("posterior/components");
  const std::vector<std::string> subjects = result.texts("posterior/subject");
  if (!subjects.empty()) counts.resize(std::ranges::count(subjects, ""));
  const std::array shares{result.numbers("posterior/probability_large"), result.numbers("posterior/probability")};
  const auto draw = [counts, shares](double) {
    Drawing sheet{0.7 * page_width, 150};
    const Chart chart(sheet, Chart::frame_in({0, 0, sheet.width, sheet.height}),
                      {{counts.at(0) - 1, counts.back() + 1}, "Mixture components", Axis::Ticks::whole},
                      {{0, 1}, "Posterior probability"});
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t i = 0; i < counts.size(); ++i) {
        const double left = counts[i] - (side == 0 ? 0.4 : 0);
        const double top = shares[side].at(i);
        sheet.area({chart.at(left, 0), chart.at(left, top), chart.at(left + 0.4, top), chart.at(left + 0.4, 0)},
                   category(1 + 3 * side));
      }
    }
    sheet.append(legend(
        std::array<LegendEntry, 2>{{{"With 1% of the voxels or more", category(1)}, {"Of any size", category(4)}}},
        sheet.width));
    return sheet;
  };
  showing.figures.push_back(
      {"posterior", "The number of components",
       std::string("It counts the Gaussians that describe the profiles, not anatomical areas.") +
           (result.value("/chains_agree", true) ? "" : " The chains disagree, so these shares are rough."),
       draw});
}

Drawing traces(const StoredResult& result) {
  constexpr std::size_t most_chains = 7, most_points = 400;
  const std::vector<double> chains = result.numbers("traces/chain");
  const std::vector<double> sweeps = result.numbers("traces/sweep");
  const std::size_t length = std::ranges::count(chains, 1);
  std::vector<Drawing> panels;
  for (const auto& [column, title] :
       {std::pair("log_density", "Log density"), {"large_components", "Large components"}}) {
    const std::vector<double> values = result.numbers(std::string("traces/") + column);
    std::vector<Curve> lines;
    for (std::size_t first = 0; first < chains.size() && lines.size() < most_chains; first += length) {
      Curve& line = lines.emplace_back(Curve{fmt::format("Chain {}", lines.size() + 1), {}, {}});
      // The first steps from the start would flatten all the rest.
      for (std::size_t i = length / 50; i < length; i += length / most_points + 1) {
        line.x.push_back(sweeps.at(first + i));
        line.y.push_back(values.at(first + i));
      }
    }
    panels.push_back(curves(lines, {{}, "Sweep", Axis::Ticks::whole}, {{}, title, Axis::Ticks::whole}));
  }
  return in_rows(std::move(panels));
}

void add_traces(Showing& showing, const StoredResult& result) {
  const auto r_hat = [&](const std::string& key) {
    return fmt::format("{:.2f}", result.value<double>("/r_hat/" + key, INFINITY));
  };
  showing.figures.push_back({"traces", "Convergence",
                             fmt::format("Chains should overlap after the first {} sweeps, which are discarded. Split "
                                         "R-hat, which should be under 1.05, is {} and {}.",
                                         result.value("/burn_in", 0), r_hat("log_density"), r_hat("large_components")),
                             [&result](double) { return traces(result); }});
}

}  // namespace

void parcellation(Showing& showing, const StoredResult& result) {
  add_maps(showing, result);
  add_hierarchy(showing, result);
  add_profiles(showing, result);
  add_posterior(showing, result);
  add_traces(showing, result);
}

}  // namespace metavox::recipes
