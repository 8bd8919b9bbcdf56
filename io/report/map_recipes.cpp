// Results that are maps of foci.

#include <fmt/format.h>

#include "host/strings.hpp"
#include "io/figures/charts.hpp"
#include "io/figures/flat_views.hpp"
#include "io/figures/solid_views.hpp"
#include "io/report/showing.hpp"

namespace metavox::recipes {
namespace {

using namespace figures;

std::string statistic_of(const StoredResult& result) {
  const std::string command = result.record["command"];
  const auto method = result.value<std::string>("/options/method", command);
  if (command == "contrast") return method == "chi2" ? "\u03C7\u00B2" : "a \u2212 b";
  if (method == "ale" || method == "scale") return "ALE";
  return method == "kde" ? "mm\u207B\u00B3" : method == "conjunction" ? "minimum" : "count";
}

std::string correction_of(const StoredResult& result) {
  const std::map<std::string, std::string> names{{"size", "cluster-size FWE"},
                                                 {"mass", "cluster-mass FWE"},
                                                 {"voxel", "voxel FWE"},
                                                 {"tfce", "TFCE FWE"},
                                                 {"fdr", "FDR"},
                                                 {"fdr-dependent", "FDR"}};
  if (result.record["command"] == "conjunction") return "in all of the maps";
  const bool is_kde = result.record["command"] == "kde";
  const auto found = names.find(result.value<std::string>("/options/correction", is_kde ? "voxel" : ""));
  const std::vector<std::string> columns = result.columns("clusters");
  if (found == names.end() || std::ranges::contains(columns, "p_uncorrected"))
    return "at the threshold that the methods state";
  return fmt::format("at {} p < {:g}", found->second, result.value("/options/alpha", 0.05));
}

void add_overview(Showing& showing, std::string name, std::string title, std::string caption, const Map& map) {
  showing.figures.push_back({std::move(name), std::move(title), std::move(caption),
                             [subject = Subject{showing.backdrop, map}](double) { return overview(subject); }});
}

void add_nulls(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most_marked = 30;
  const double voxel = result.value("/grid/voxel_mm3", 1.0);
  const bool has_two_sides = result.length("null_b_over_a/max_stat") > 0;
  // A test of labels or of places compares each voxel in units of its own null.
  const bool is_plain = !has_two_sides && result.record["command"] != "scale" &&
                        result.value<std::string>("/options/method", "") != "scale";
  const std::array<std::array<std::string, 3>, 4> kinds{
      {{"size", "cluster_size_mm3", "Largest cluster (mm\u00B3)"},
       {"mass", "cluster_mass", "Greatest cluster mass"},
       {"stat", "voxel_fwe", is_plain ? "Highest voxel (" + statistic_of(result) + ")" : "Highest voxel score"},
       {"tfce", "tfce", "Highest TFCE"}}};
  std::vector<NullPlot> plots;
  for (const std::string side : {"", "_b_over_a"}) {
    for (const auto& [kind, threshold, title] : kinds) {
      NullPlot plot{title + (!has_two_sides ? ""
                             : side.empty() ? ", a > b"
                                            : ", b > a"),
                    result.numbers(fmt::format("null{}/max_{}", side, kind)),
                    result.numbers(fmt::format("observed{}/{}", side, kind)),
                    {}};
      std::erase_if(plot.null, [](double value) { return !std::isfinite(value); });
      std::erase_if(plot.observed, [](double value) { return !std::isfinite(value); });
      if (plot.null.empty()) continue;
      std::ranges::sort(plot.observed, std::greater());
      plot.observed.resize(std::min(plot.observed.size(), most_marked));
      for (auto* values : {&plot.null, &plot.observed}) {
        for (double& value : *values) value *= kind == "size" ? voxel : 1;
      }
      if (const double critical = result.value<double>(fmt::format("/thresholds{}/{}", side, threshold), NAN);
          std::isfinite(critical))
        plot.critical = critical;
      plots.push_back(std::move(plot));
    }
  }
  if (plots.empty()) return;
  showing.figures.push_back({"nulls", "Null distributions",
                             fmt::format("The maxima of {}, with the observed maximum and up to {} observed clusters.",
                                         count_of(plots[0].null.size(), "permutation"), most_marked),
                             [plots](double) { return nulls(plots); }});
}

void add_contributions(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most_clusters = 14, most_experiments = 30;
  const std::size_t columns = std::min(result.length("clusters/cluster"), most_clusters);
  const std::vector<double> clusters = result.numbers("contributions/cluster");
  const std::size_t rows = std::ranges::upper_bound(clusters, columns) - clusters.begin();
  if (rows == 0) return;
  const std::vector<double> numbers = result.numbers("contributions/experiment", rows);
  const std::vector<double> shares = result.numbers("contributions/contribution", rows);
  const std::vector<std::string> names = result.texts("contributions/name", rows);
  const std::vector<std::string> groups = result.texts("contributions/group", rows);
  std::map<std::pair<std::string, double>, std::pair<std::string, std::vector<double>>> experiments;
  for (std::size_t i = 0; i < rows; ++i) {
    const std::string group = groups.empty() ? "" : groups.at(i) + ": ";
    auto& [name, own] = experiments[{group, numbers.at(i)}];
    name = group + (names.at(i).empty() ? "Experiment " + number_text(numbers[i]) : names[i]);
    own.resize(columns);
    own.at(static_cast<std::size_t>(clusters[i]) - 1) = 100 * std::max(shares.at(i), 0.0);
  }
  std::vector<std::pair<std::string, std::vector<double>>> shown;
  shown.reserve(experiments.size());
  for (auto& entry : experiments) shown.push_back(std::move(entry.second));
  std::ranges::stable_sort(shown, std::greater(), [](const auto& own) { return std::ranges::max(own.second); });
  Matrix matrix{"Cluster", "%", {}, {}, {}};
  for (std::size_t k = 0; k < columns; ++k) matrix.column_names.push_back(std::to_string(k + 1));
  for (const auto& [name, own] : std::span(shown).first(std::min(shown.size(), most_experiments))) {
    matrix.row_names.push_back(name);
    matrix.values.insert(matrix.values.end(), own.begin(), own.end());
  }
  showing.figures.push_back(
      {"contributions", "Contributions",
       fmt::format("How far a cluster's statistic falls without an experiment, for the {} that matter most.",
                   count_of(matrix.row_names.size(), "experiment")),
       [matrix](double) { return heat_map(matrix); }});
}

Subject add_foci(Showing& showing, const StoredResult& result) {
  Subject subject{showing.backdrop, {}, foci_of(result)};
  subject.fit();
  if (!subject.layers.empty())
    showing.figures.push_back(
        {"foci", "Foci", fmt::format("The {} that were analysed.", count_of(subject.count_foci(), "focus", "foci")),
         [subject](double) { return triplanar(subject); }});
  return subject;
}

/// Adds the layer and the figure of what survives, if anything does.
std::optional<Map> add_survivors(Showing& showing, const StoredResult& result) {
  const bool has_z = result.has_file("z_thresholded.nii.gz");
  const std::string name = has_z ? "z_thresholded" : "stat_thresholded";
  const std::size_t clusters = result.length("clusters/cluster");
  std::vector<Map> maps = clusters > 0 ? maps_of(result, name, has_z ? "z" : statistic_of(result)) : std::vector<Map>();
  if (maps.empty()) return std::nullopt;
  maps[0].scale.fades = false;
  showing.layers.push_back({name, maps[0]});
  add_overview(
      showing, "clusters", "Clusters",
      fmt::format("{} {}{}.", count_of(clusters, "cluster"), correction_of(result),
                  result.record["command"] == "contrast" ? "; warm colours are a > b, and blue ones b > a" : ""),
      maps[0]);
  return maps[0];
}

}  // namespace

void voxel_test(Showing& showing, const StoredResult& result) {
  const std::optional<Map> survivors = add_survivors(showing, result);
  const bool has_z = result.has_file("z.nii.gz");
  const std::string name = has_z ? "z" : "stat";
  for (const Map& map : maps_of(result, name, has_z ? "z" : statistic_of(result))) {
    showing.layers.push_back({name, map});
    const std::string outcome = survivors                         ? ""
                                : result.has_file("clusters.tsv") ? "Nothing survives " + correction_of(result) + ". "
                                                                  : "No correction was made. ";
    if (!survivors || result.record["command"] != "conjunction")
      add_overview(showing, "unthresholded", "Unthresholded map",
                   outcome + "The map without a threshold; weak values fade.", map);
  }
  for (const Map& map : has_z ? maps_of(result, "stat", statistic_of(result)) : std::vector<Map>())
    showing.layers.push_back({"stat", map});
  add_nulls(showing, result);
  add_contributions(showing, result);
  showing.solid = add_foci(showing, result);
  showing.solid->map = survivors;
}

void density(Showing& showing, const StoredResult& result) {
  std::vector<Map> maps = maps_of(result, "stat", statistic_of(result));
  if (maps.empty()) return;
  add_overview(showing, "density", "Density", "The density of foci; weak values fade.", maps[0]);
  showing.layers.push_back({"stat", maps[0]});
  const std::vector<std::string> kinds = result.texts("contours/share_of");
  const std::vector<double> percents = result.numbers("contours/percent");
  const std::vector<double> levels = result.numbers("contours/level");
  std::map<double, std::string> contours;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == "mass" && levels.at(i) > 0) contours[levels[i]] = number_text(percents.at(i)) + "% of the mass";
  }
  while (contours.size() > 3) contours.erase(contours.begin());
  for (const auto& [level, name] : contours) maps[0].levels.push_back({level, name});
  showing.figures.push_back(
      {"surfaces", "Nested surfaces", "Each surface holds a share of the density's mass.",
       [subject = Subject{showing.backdrop, maps[0]}](double detail) { return surfaces(subject, detail); }});
  add_survivors(showing, result);
  add_nulls(showing, result);
  showing.solid = add_foci(showing, result);
  showing.solid->map = maps[0];
}

void mixture(Showing& showing, const StoredResult& result) {
  constexpr double half_of_mass = 1.5382;  // The root of the median of chi-square with three degrees of freedom.
  Subject subject{showing.backdrop, {}, foci_of(result)};
  subject.fit();
  const std::vector<std::string> names = result.texts("classes/class");
  subject.layers.resize(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) subject.layers[i].name = names[i];
  const std::vector<double> components = result.numbers("ellipsoids/component");
  const std::array columns{result.places("ellipsoids/axis1_"), result.places("ellipsoids/axis2_"),
                           result.places("ellipsoids/axis3_"), result.places("ellipsoids/")};
  for (std::size_t i = 0, classes = 0; i < components.size(); ++i) {
    classes += components[i] == 1 ? 1 : 0;
    Ellipsoid& own = subject.ellipsoids.emplace_back(Ellipsoid{{}, classes - 1});
    for (int k = 0; k < 12; ++k)
      own.from_sphere.rows[k % 3][k / 3] = columns[k / 3].at(i)[k % 3] * (k < 9 ? half_of_mass : 1);
  }
  showing.figures.push_back({"ellipsoids", "Mixtures", "Each ellipsoid holds half of one Gaussian's mass.",
                             [subject](double detail) { return surfaces(subject, detail); }});
  showing.figures.push_back(
      {"cube", "Corner cube", "The ellipsoids, with their shadows on three walls.", [subject](double detail) mutable {
         for (FociLayer& layer : subject.layers) layer.foci.clear();
         return CornerCube(subject.backdrop).draw(subject, detail);
       }});
  for (std::size_t i = 0; const Map& map : maps_of(result, "stat", "mm\u207B\u00B3"))
    showing.layers.push_back({names.at(i++), map});
  for (const Map& map : maps_of(result, "labels", "class", {.is_labels = true}))
    showing.layers.push_back({"labels", map});
  showing.layer_table = "classes";
  showing.solid = subject;
}

void outliers(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most = 50;
  const std::vector<Vec3> places = result.places("outliers/", most);
  const std::vector<double> slips = result.numbers("outliers/left_right_slip", most);
  Subject subject{showing.backdrop, {}, {{"Unexpected", {}}, {"Left and right may be swapped", {}}}};
  for (std::size_t i = 0; i < places.size(); ++i) subject.layers[slips.at(i) != 0 ? 1 : 0].foci.push_back(places[i]);
  subject.fit();
  showing.figures.push_back({"outliers", "Outliers", fmt::format("The {} least expected foci.", places.size()),
                             [subject](double) { return triplanar(subject); }});
  showing.solid = subject;
}

}  // namespace metavox::recipes
