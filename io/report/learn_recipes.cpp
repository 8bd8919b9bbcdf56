// Classifications, and factorizations of tensors.

#include <fmt/format.h>

#include "host/strings.hpp"
#include "io/figures/charts.hpp"
#include "io/figures/flat_views.hpp"
#include "io/report/showing.hpp"

namespace metavox::recipes {
namespace {

using namespace figures;

void add_fixed(Showing& showing, std::string name, std::string title, std::string caption, const Drawing& drawing) {
  showing.figures.push_back(
      {std::move(name), std::move(title), std::move(caption), [drawing](double) { return drawing; }});
}

Drawing roc_panel(const StoredResult& result) {
  constexpr double side = 190;
  const std::vector<std::string> names = result.texts("roc/curve");
  const std::array rates{result.numbers("roc/false_positive_rate"), result.numbers("roc/true_positive_rate")};
  Drawing panel{page_width / 2, side + 38};
  const Chart chart(panel, {44, 8, side, side}, {Range{0, 1}.padded(0.01), "1 \u2212 specificity"},
                    {Range{0, 1}.padded(0.01), "Sensitivity"});
  panel.line({chart.at(0, 0), chart.at(1, 1)}, {grey, 0.5, true});
  std::vector<LegendEntry> entries;
  std::vector<Line> lines;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == 0 || names[i] != names[i - 1]) {
      entries.push_back({names[i], category(entries.size())});
      lines.emplace_back();
    }
    lines.back().push_back(chart.at(rates[0].at(i), rates[1].at(i)));
  }
  for (std::size_t i = lines.size(); i-- > 0;) panel.line(lines[i], {category(i), i == 0 ? 1.4 : 0.9});
  panel.append(legend(entries, panel.width));
  return panel;
}

Drawing confusion_panel(const StoredResult& result) {
  const std::vector<std::string> classes = result.texts("classes/class");
  const std::vector<double> sizes = result.numbers("classes/subjects");
  const std::vector<double> counts = result.numbers("confusion/subjects");
  constexpr double left = 72;
  constexpr double top = 72;
  const double cell = std::min(48.0, 170.0 / classes.size());
  const double side = cell * classes.size();
  const double size = std::min(7.5, 0.8 * cell);
  Drawing panel{page_width / 2, top + side + 8};
  panel.text({left + side / 2, cell < 40 ? 10 : top - 18}, "Predicted", {8, Anchor::middle});
  panel.text({10, top + side / 2}, "True", {.anchor = Anchor::middle, .runs_up = true});
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const double middle = cell * (i + 0.5);
    panel.text({left - 4, top + middle + size / 3}, shortened(classes[i], left - 18, size), {size, Anchor::end});
    cell < 40 ? panel.text({left + middle + size / 3, top - 4}, shortened(classes[i], top - 18, size),
                           {.size = size, .runs_up = true})
              : panel.text({left + middle, top - 5}, shortened(classes[i], cell - 2, size), {size, Anchor::middle});
    for (std::size_t j = 0; j < classes.size(); ++j) {
      const double count = counts.at(i * classes.size() + j);
      const double share = count / std::max(sizes.at(i), 1.0);
      panel.box({left + cell * j, top + cell * i, cell, cell}, ramp(Palette::blues, 0.06 + 0.94 * share), {white, 0.8});
      panel.text({left + cell * (j + 0.5), top + middle + size / 3}, number_text(count),
                 {std::min(9.0, 0.45 * cell), Anchor::middle, share > 0.55 ? white : ink});
    }
  }
  return panel;
}

void add_accuracy(Showing& showing, const StoredResult& result) {
  const Bars rows{"", "Balanced accuracy", result.texts("performance/method"),
                  result.numbers("performance/balanced_accuracy")};
  const std::vector<std::string> classes = result.texts("classes/class");
  Drawing sheet = in_rows({roc_panel(result), confusion_panel(result)});
  if (rows.names.size() > 1) sheet.append(bars(rows));
  add_fixed(
      showing, "accuracy", "ROC curve and confusion table",
      fmt::format("{}{} Chance is a balanced accuracy of {}.",
                  result.has_file("folds.tsv") ? "Each subject was predicted by a model that had not seen it. " : "",
                  classes.size() == 2 ? "The positive class is " + classes[1] + "."
                                      : "Each curve is one class against the rest.",
                  number_text(1.0 / classes.size(), 2)),
      sheet);
}

void add_features(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most = 25;
  const std::vector<std::string> names = result.texts("features/feature", most);
  if (names.empty()) return;
  const std::vector<std::string> views = result.texts("features/view", most);
  const std::vector<double> importances = result.numbers("features/importance", most);
  const std::vector<double> shares = result.numbers("features/share_of_folds", most);
  const auto method = result.value<std::string>("/options/method", "");
  Bars rows{"", "Importance in the final model", {}, {}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string lead = (shares.empty() ? "" : fmt::format("({:.0f}%) ", 100 * shares.at(i))) +
                       (result.value("/views", 1) > 1 ? views.at(i) + ": " : "");
    // A subgraph gets a line for each edge, and a bar beside the first.
    for (double value = importances.at(i);
         const std::string_view part : split(names[i], method == "subgraphs" ? ";" : "")) {
      rows.names.push_back(std::exchange(lead, "with") + std::string(part));
      rows.values.push_back(std::exchange(value, NAN));
    }
  }
  add_fixed(showing, "features",
            method == "subgraphs"    ? "Subgraphs"
            : method == "clustering" ? "Regions"
                                     : "Features",
            fmt::format(
                "The first {} of features.tsv.{} They were ranked on all subjects, so they are no test of their own.",
                names.size(), shares.empty() ? "" : " In brackets, the share of the outer folds that also chose each."),
            bars(rows));
}

void add_null(Showing& showing, const StoredResult& result, NullPlot plot, const std::string& title,
              const std::string& caption) {
  if (plot.null.empty()) return;
  std::vector<double> sorted = plot.null;
  std::ranges::sort(sorted, std::greater());
  if (sorted.size() >= 19) plot.critical = sorted[(sorted.size() + 1) / 20 - 1];
  const std::string table = result.has_file("verification.tsv") ? "verification" : "performance";
  add_fixed(showing, "null", title,
            fmt::format("{} p = {}.", caption, number_text(result.numbers(table + "/p").at(0), 2)), nulls({&plot, 1}));
}

/// A row of small plots for each component.
void add_profiles(Showing& showing, const StoredResult& result, const std::vector<std::string>& titles) {
  constexpr std::size_t most = 12;
  constexpr double height = 66;
  std::vector<std::string> modes = result.tables();
  std::erase_if(modes, [&](const std::string& name) {
    return !(name.starts_with("mode_") || name == "loadings") || result.length(name + "/row") < 2;
  });
  const double width = (page_width - 12) / std::max<std::size_t>(modes.size(), 1);
  Drawing sheet{page_width, height * std::min(titles.size(), most) + 14};
  for (std::size_t r = 0; r < std::min(titles.size(), most); ++r) {
    sheet.text({8, height * r + 28}, shortened(titles[r], height - 8, 7.5),
               {.size = 7.5, .anchor = Anchor::middle, .is_bold = true, .runs_up = true});
    for (std::size_t m = 0; m < modes.size(); ++m) {
      const std::vector<double> values = result.numbers(fmt::format("{}/c{}", modes[m], r + 1));
      Range range = Range::of(values);
      range.include(0);
      const Chart chart(
          sheet, {12 + width * m + 32, height * r + 6, width - 42, height - 22},
          {{1, 1.0 * values.size()}, r + 1 == std::min(titles.size(), most) ? modes[m] : "", Axis::Ticks::whole},
          {range.padded()});
      Line line;
      for (std::size_t i = 0; i < values.size(); i += values.size() / 1500 + 1)
        line.push_back(chart.at(i + 1.0, values[i]));
      sheet.line(line, {category(1), values.size() > 300 ? 0.3 : 0.9});
    }
  }
  add_fixed(showing, "factors", "Factors",
            fmt::format("The columns of {} in each mode. All have unit length.",
                        count_of(std::min(titles.size(), most), "component")),
            sheet);
}

void add_edges(Showing& showing, const StoredResult& result) {
  constexpr std::size_t most = 40;
  Bars rows{"", "Correlation of the time courses", {}, result.numbers("edges/r", most)};
  const std::array ends{result.texts("edges/name_a", most), result.texts("edges/name_b", most)};
  const std::vector<double> kept = result.numbers("edges/kept", most);
  for (std::size_t i = 0; i < rows.values.size(); ++i)
    rows.names.push_back((kept.at(i) != 0 ? "* " : "") + ends[0].at(i) + " \u2013 " + ends[1].at(i));
  if (!rows.names.empty())
    add_fixed(showing, "edges", "Edges", "The strongest between kept nodes. A star marks those that pass FDR 0.05.",
              bars(rows));
}

}  // namespace

void learn(Showing& showing, const StoredResult& result) {
  if (result.has_file("performance.tsv")) {
    add_accuracy(showing, result);
  } else {
    Bars rows{"", "Subjects", result.value("/classes", std::vector<std::string>()), {}};
    const std::vector<std::string> predicted = result.texts("predictions/predicted");
    for (const std::string& name : rows.names) rows.values.push_back(std::ranges::count(predicted, name));
    add_fixed(showing, "classes", "Predicted classes", "", bars(rows));
  }
  add_features(showing, result);
  if (result.length("kernels/view") > 1)
    add_fixed(showing, "kernels", "Views", "The weight of each view's kernel in the final model.",
              bars({"", "Weight", result.texts("kernels/view"), result.numbers("kernels/weight")}));
  for (const Map& map : maps_of(result, "weights", "weight")) {
    frame(showing, result, map);
    showing.layers.push_back({"weights", map});
    showing.figures.push_back(
        {"weights", "Weights", "Of the final model. Positive ones speak for the positive class.",
         [subject = Subject{showing.backdrop, map}](double) { return ortho(subject, subject.map->peak()); }});
  }
  add_null(
      showing, result,
      {"Balanced accuracy", result.numbers("null/balanced_accuracy"), {result.value("/balanced_accuracy", 0.0)}, {}},
      "Permutation test", "The whole cross-validation, run again on permuted labels.");
}

void tensor(Showing& showing, const StoredResult& result) {
  const std::vector<double> strengths = result.numbers("components/strength");
  std::vector<std::string> titles = result.texts("components/name");
  const bool is_network = !titles.empty();
  while (titles.size() < strengths.size()) titles.push_back(fmt::format("Component {}", titles.size() + 1));
  const std::vector<std::string> labels = result.texts("components/label");
  std::vector<Exhibit> exhibits;
  for (const Map& map : maps_of(result, "components", "weight")) {
    exhibits.push_back({titles.at(exhibits.size()), labels.at(exhibits.size()), map});
    showing.layers.push_back({exhibits.back().title, map});
  }
  if (!exhibits.empty()) {
    frame(showing, result, exhibits[0].map);
    showing.layer_table = "components";
    showing.figures.push_back(
        {"components", is_network ? "Nodes" : "Components", "The product of each one's spatial factors.",
         [exhibits, backdrop = showing.backdrop](double) { return gallery(backdrop, exhibits); }});
  }
  add_profiles(showing, result, titles);
  add_edges(showing, result);
  add_null(showing, result,
           {"Share of the variance explained",
            result.numbers("null/explained"),
            result.numbers("verification/explained"),
            {}},
           "Verification", "The given network, beside the same masks moved at random.");
  const auto whole = [](const char* title) { return Axis{{}, title, Axis::Ticks::whole}; };
  std::vector<Curve> sizes{{"Strength", result.numbers("components/component"), strengths}};
  if (is_network && result.length("null/explained") > 0)
    sizes.push_back({"95th percentile on shifted data", sizes[0].x, result.numbers("components/critical")});
  add_fixed(
      showing, "errors", "Fit", "The error of the fit that was kept, and the components' sizes.",
      in_rows({curves(std::array{Curve{"", result.numbers("iterations/iteration"), result.numbers("iterations/error")}},
                      whole("Sweep"), {{}, is_network ? "Relative error with the penalty" : "Relative error"}),
               curves(sizes, whole("Component"), {{}, "Strength"})}));
}

}  // namespace metavox::recipes
