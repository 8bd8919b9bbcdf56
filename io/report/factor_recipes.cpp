// Results about a whole literature: its components, its terms and its likenesses.

#include <fmt/format.h>

#include "host/strings.hpp"
#include "io/figures/charts.hpp"
#include "io/figures/flat_views.hpp"
#include "io/figures/graph_views.hpp"
#include "io/report/showing.hpp"

namespace metavox::recipes {
namespace {

using namespace figures;

constexpr std::size_t most_panels = 60;

std::string first_few(std::size_t shown, std::size_t all) {
  return shown < all ? fmt::format(" These are the first {} of {}.", shown, all) : "";
}

void add_gallery(Showing& showing, std::string name, std::string title, std::string caption,
                 const std::vector<Exhibit>& exhibits) {
  for (const Exhibit& own : exhibits) showing.layers.push_back({own.title, own.map});
  showing.figures.push_back({std::move(name), std::move(title), std::move(caption),
                             [exhibits, backdrop = showing.backdrop](double) { return gallery(backdrop, exhibits); }});
}

void add_ranking(Showing& showing, const StoredResult& result, const std::string& table, const std::string& values,
                 const std::string& title, const std::string& value_title) {
  constexpr std::size_t most = 25;
  Bars rows{"", value_title, {}, result.numbers(table + "/" + values, most)};
  if (rows.values.empty()) return;
  rows.names.resize(rows.values.size());
  const std::vector<double> numbers = result.numbers(table + "/row", most);
  for (std::size_t i = 0; i < numbers.size(); ++i) rows.names.at(i) = "Row " + number_text(numbers[i]);
  for (const char* column : {"/name", "/title", "/term", "/region"}) {
    for (std::size_t i = 0; const std::string& name : result.texts(table + column, most)) {
      if (++i; !name.empty()) rows.names.at(i - 1) = name;
    }
  }
  showing.figures.push_back({table, title, first_few(rows.names.size(), result.length(table + "/" + values)),
                             [rows](double) { return bars(rows); }});
}

void add_voxel_components(Showing& showing, const StoredResult& result) {
  const std::vector<Map> maps = maps_of(result, "components", "weight");
  const std::vector<std::string> labels = result.texts("components/label");
  const std::vector<std::string> words = result.texts("components/terms");
  frame(showing, result, maps[0]);
  std::vector<Exhibit> exhibits;
  exhibits.reserve(maps.size());
  for (std::size_t i = 0; i < maps.size(); ++i)
    exhibits.push_back({fmt::format("{}  {}", i + 1, labels.at(i)), words.empty() ? "" : words.at(i), maps[i]});
  add_gallery(showing, "components", "Components",
              "Each with the region of its peak and any words." + first_few(maps.size(), labels.size()), exhibits);
  showing.layer_table = "components";
  for (const Map& map : maps_of(result, "labels", "component", {.is_labels = true})) {
    showing.layers.push_back({"labels", map});
    showing.figures.push_back({"labels", "Atlas", "Each voxel has the component that adds most to it.",
                               [subject = Subject{showing.backdrop, map}](double) {
                                 return slices(subject, cuts_through({subject.backdrop}, 2, 12));
                               }});
  }
}

/// The leading words of each component, or else its leading rows.
void add_leaders(Showing& showing, const StoredResult& result) {
  const bool has_words = result.has_file("top_terms.tsv");
  const std::string table = has_words ? "top_terms/" : "top_rows/";
  const std::string measure = has_words ? result.length("top_terms/weight") > 0 ? "weight" : "r"
                              : result.length("top_rows/loading") > 0 ? "loading"
                                                                      : "distance";
  const std::vector<double> components = result.numbers(table + "component");
  const std::vector<double> values = result.numbers(table + measure);
  const std::vector<double> rows = result.numbers(table + "row");
  const std::vector<std::string> names = result.texts(table + (has_words ? "term" : "name"));
  std::map<double, Bars> panels;
  for (std::size_t i = 0; i < components.size() && components[i] <= most_panels; ++i) {
    Bars& own = panels[components[i]];
    own.heading = "Component " + number_text(components[i]);
    if (own.names.size() == 8) continue;
    own.names.push_back(names.empty() ? "Row " + number_text(rows.at(i)) : names.at(i));
    own.values.push_back(values.at(i));
  }
  if (panels.empty()) return;
  showing.figures.push_back({"components", "Components",
                             fmt::format("The leading {} of each, by {}.{}", has_words ? "words" : "rows", measure,
                                         first_few(panels.size(), result.length("components/component"))),
                             [panels](double) {
                               std::vector<Drawing> drawn;
                               drawn.reserve(panels.size());
                               for (const auto& entry : panels) drawn.push_back(bars(entry.second, page_width / 4));
                               return in_rows(std::move(drawn));
                             }});
}

void add_curves(Showing& showing, const StoredResult& result) {
  const auto curve = [&](const char* name, const std::string& x, const std::string& y) {
    return Curve{name, result.numbers(x), result.numbers(y)};
  };
  const auto whole = [](const char* title) { return Axis{{}, title, Axis::Ticks::whole}; };
  const std::string error = result.record.contains("divergence") ? "Divergence" : "Relative error";
  std::vector<Drawing> panels{
      curves(std::array{curve("", "iterations/iteration", "iterations/error")}, whole("Iteration"), {{}, error}),
      curves(std::array{curve("", "components/component", "components/strength")}, whole("Component"),
             {{}, result.record.contains("singular_values") ? "Singular value" : "Strength"})};
  if (result.has_file("ranks.tsv"))
    panels.push_back(
        curves(std::array{curve("", "ranks/components", "ranks/error")}, whole("Components"), {{}, error}));
  if (result.length("ranks/stability") > 0) {
    panels.push_back(curves(std::array{curve("Mean", "ranks/components", "ranks/stability"),
                                       curve("Least", "ranks/components", "ranks/least_stability")},
                            whole("Components"), {{}, "Split-half stability"}));
  }
  showing.figures.push_back({"errors", "Fit", "The error of the fit that was kept, and the components' sizes.",
                             [panels](double) { return in_rows(panels); }});
}

void add_bush(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most_levels = 30, most_nodes = most_levels * (most_levels + 1) / 2;
  const auto of_nodes = [&](const char* name) { return result.numbers(std::string("bush_nodes/") + name, most_nodes); };
  const std::array nodes{of_nodes("level"), of_nodes("component"), of_nodes("position"), of_nodes("load")};
  const std::vector<std::string> words = result.texts("bush_nodes/terms", most_nodes);
  if (words.empty()) return;
  Graph graph;
  std::map<std::pair<double, double>, std::uint32_t> numbers;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    numbers[{nodes[0].at(i), nodes[1].at(i)}] = i;
    graph.nodes.push_back(
        {.name = words[i].empty() ? number_text(nodes[1][i]) : words[i], .x = nodes[2].at(i), .y = nodes[0][i]});
  }
  const auto of_links = [&](const char* name) { return result.numbers(std::string("bush_links/") + name); };
  const std::array links{of_links("level"), of_links("component"), of_links("parent"), of_links("similarity")};
  for (std::size_t i = 0; i < links[0].size() && links[0][i] <= most_levels; ++i) {
    graph.links.push_back({numbers.at({links[0][i], links[1].at(i)}), numbers.at({links[0][i] - 1, links[2].at(i)}),
                           static_cast<std::size_t>(1000 * std::max(links[3].at(i), 0.0))});
  }
  showing.figures.push_back(
      {"bush", "Cluster bush",
       "A row for each number of components. A dot's area is its load, and a thicker line joins more similar clusters.",
       [graph, loads = nodes[3]](double) { return bush_view(graph, loads); }});
}

}  // namespace

void factor(Showing& showing, const StoredResult& result) {
  result.has_file("components.nii.gz") ? add_voxel_components(showing, result) : add_leaders(showing, result);
  add_bush(showing, result);
  add_curves(showing, result);
}

void loadings(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most = 40;
  const std::size_t rows = std::min(result.length("loadings/row"), most);
  const std::size_t columns = std::min<std::size_t>(result.value("/components", 1), most_panels);
  Matrix matrix{"Component", "loading", result.texts("loadings/name", rows), {}, std::vector<double>(rows * columns)};
  while (matrix.row_names.size() < rows) matrix.row_names.push_back(fmt::format("Row {}", matrix.row_names.size() + 1));
  for (std::size_t k = 0; k < columns; ++k) {
    matrix.column_names.push_back(std::to_string(k + 1));
    for (std::size_t i = 0; const double value : result.numbers(fmt::format("loadings/c{}", k + 1), rows))
      matrix.values[columns * i++ + k] = value;
  }
  showing.figures.push_back({"loadings", "Loadings",
                             "A row for each experiment or row." + first_few(rows, result.length("loadings/row")),
                             [matrix](double) { return heat_map(matrix); }});
}

void related(Showing& showing, const StoredResult& result) {
  add_ranking(showing, result, "related", "similarity", "The most similar", "Cosine");
  add_ranking(showing, result, "novelty", "novelty", "The most novel", "Novelty");
}

void terms(Showing& showing, const StoredResult& result) {
  const std::vector<Map> maps = maps_of(result, "z_thresholded", "z");
  const std::vector<std::string> names = result.texts("terms/term", maps.size());
  const std::vector<double> sizes = result.numbers("terms/experiments", maps.size());
  std::vector<Exhibit> exhibits;
  for (std::size_t i = 0; i < maps.size(); ++i) {
    const std::string peak = maps[i].is_empty() ? "nothing survives" : "z up to " + number_text(maps[i].scale.high);
    exhibits.push_back(
        {names.at(i), count_of(static_cast<std::size_t>(sizes.at(i)), "experiment") + ", " + peak, maps[i]});
  }
  if (!maps.empty()) add_gallery(showing, "maps", "The strongest terms", "The voxels that survive for each.", exhibits);
  showing.layer_table = "terms";
  add_ranking(showing, result, "terms", "z_value", "Peaks", "z at the peak");
}

void decode(Showing& showing, const StoredResult& result) {
  add_ranking(showing, result, "terms", "r", "Terms", "Correlation with the map");
  add_ranking(showing, result, "terms", "z_value", "Terms", "z");
}

void segregation(Showing& showing, const StoredResult& result) {
  const std::string region = result.texts("regions/region", 1).at(0);
  Subject subject{showing.backdrop};
  for (const std::string side : {"a_", "b_"})
    subject.layers.push_back({result.texts("regions/" + side + "terms", 1).at(0), result.places("regions/" + side, 1)});
  showing.figures.push_back(
      {"centres", "Centres",
       fmt::format("The two clusters of papers that differ most in the first region ({}): {} mm apart, FWE p = {}.{}",
                   region, number_text(result.numbers("regions/distance_mm", 1).at(0)),
                   number_text(result.numbers("regions/p_fwe", 1).at(0), 2),
                   result.value("/options/keep-sides", false) ? "" : " Both hemispheres are folded onto the right."),
       [subject](double) { return triplanar(subject); }});
  if (result.length("regions/region") > 1)
    add_ranking(showing, result, "regions", "distance_mm", "Regions, the most significant first",
                "Distance between the centres (mm)");
}

}  // namespace metavox::recipes
