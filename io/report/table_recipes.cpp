// Results that have nothing to do with voxels.

#include <fmt/format.h>

#include "io/figures/effect_plots.hpp"
#include "io/figures/graph_views.hpp"
#include "io/formats/markup.hpp"
#include "io/report/showing.hpp"

namespace metavox::recipes {

using namespace figures;

void effects(Showing& showing, const StoredResult& result) {
  const auto first = [&](const char* name) { return result.numbers(std::string("models/") + name).at(0); };
  EffectPlot plot{{},
                  {},
                  result.value<std::string>("/measure", ""),
                  result.value("/log_scale", false),
                  "",
                  first("prediction_low"),
                  first("prediction_high")};
  const std::array studies{result.numbers("studies/effect"), result.numbers("studies/variance"),
                           result.numbers("studies/weight")};
  for (std::size_t i = 0; const std::string& name : result.texts("studies/study")) {
    plot.studies.push_back({name, studies[0].at(i), std::sqrt(studies[1].at(i)), studies[2].at(i)});
    ++i;
  }
  const std::array models{result.numbers("models/estimate"), result.numbers("models/se")};
  for (std::size_t i = 0; const std::string& name : result.texts("models/model")) {
    plot.pooled.push_back({name == "fixed" ? "Fixed effect"
                           : name == "dl"  ? "Random effects (DL)"
                                           : "Random effects (REML)",
                           models[0].at(i), models[1].at(i)});
    ++i;
  }
  plot.heterogeneity =
      fmt::format("\u03C4\u00B2 = {}, I\u00B2 = {:.1f}%, Q = {} on {} df (p = {})", number_text(first("tau2")),
                  first("i2"), number_text(first("q"), 4), plot.studies.size() - 1, number_text(first("p_q"), 2));
  const std::vector<double> egger = result.numbers("egger/p");
  showing.figures.push_back({"forest", "Forest plot",
                             "A square's area is its study's weight. Lines and diamonds span 95% intervals.",
                             [plot](double) { return forest(plot); }});
  showing.figures.push_back({"funnel", "Funnel plot",
                             "Without heterogeneity or bias, 95% of studies would lie within the funnel." +
                                 (egger.empty() ? "" : " Egger's test: p = " + number_text(egger[0], 2) + "."),
                             [plot](double) { return funnel(plot); }});
}

void graph(Showing& showing, const StoredResult& result) {
  Graph graph;
  const std::array nodes{result.numbers("nodes/count"), result.numbers("nodes/x"), result.numbers("nodes/y")};
  const std::vector<std::string> addresses = result.texts("nodes/link");
  for (std::size_t i = 0; const std::string& name : result.texts("nodes/name")) {
    graph.nodes.push_back({name, static_cast<std::size_t>(nodes[0].at(i)), web_address(addresses.at(i)), nodes[1].at(i),
                           nodes[2].at(i), box_for(name).first, box_for(name).second});
    ++i;
  }
  const std::array links{result.numbers("links/from"), result.numbers("links/to"), result.numbers("links/weight")};
  for (std::size_t i = 0; i < links[0].size(); ++i)
    graph.links.push_back({static_cast<std::uint32_t>(links[0][i] - 1), static_cast<std::uint32_t>(links[1].at(i) - 1),
                           static_cast<std::size_t>(links[2].at(i))});
  const std::array paths{result.numbers("paths/link"), result.numbers("paths/x"), result.numbers("paths/y")};
  for (std::size_t i = 0; i < paths[0].size(); ++i)
    graph.links.at(static_cast<std::size_t>(paths[0][i]) - 1).path.push_back({paths[1].at(i), paths[2].at(i)});

  const auto kind = result.value<std::string>("/options/kind", "");
  if (kind == "coauthors") {
    showing.figures.push_back(
        {"graph", "Coauthors",
         "Authors with more papers lie nearer the centre, and thicker lines mean more joint papers.",
         [graph](double) { return bullseye_view(graph); }});
  } else if (kind.starts_with("cited")) {
    showing.figures.push_back({"graph", kind == "cited-authors" ? "Cited authors" : "Cited journals",
                               "Those that the same articles cite lie together. Larger dots are cited more.",
                               [graph](double) { return map_view(graph); }});
  } else {
    showing.figures.push_back({"graph", kind == "ontology" ? "Ontology" : "Citations",
                               kind == "ontology" ? "Arrows lead from a term to its parts."
                                                  : "Arrows lead from an article to those that it cites.",
                               [graph, has_focus = result.record["options"].contains("article")](double) {
                                 return boxes_view(graph, has_focus);
                               }});
  }
}

}  // namespace metavox::recipes
