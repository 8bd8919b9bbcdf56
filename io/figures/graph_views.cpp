#include "io/figures/graph_views.hpp"

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/draw/chart.hpp"
#include "io/draw/colours.hpp"

namespace metavox::figures {
namespace {

using namespace draw;

constexpr double name_size = 7.5, widest_name = 210;

void add_node(Drawing& sheet, const Graph::Node& node, Drawing marks, std::string_view counted) {
  const std::string tip = counted.empty() ? node.name : node.name + ": " + count_of(node.count, counted);
  sheet.marks.emplace_back(
      Inset{.drawing = std::make_shared<const Drawing>(std::move(marks)), .link = node.link, .tip = tip});
}

/// The nodes are in falling order of their counts.
void add_dots(Drawing& sheet, const Graph& graph, const std::function<Point(const Graph::Node&)>& at,
              std::string_view counted) {
  const auto radius = [&](const Graph::Node& node) {
    return 1.2 + 3.3 * std::sqrt(1.0 * node.count / graph.nodes[0].count);
  };
  for (const Graph::Node& node : graph.nodes) {
    Drawing dot;
    dot.disc(at(node), radius(node), category(1).faded(0.85), {white, 0.4});
    add_node(sheet, node, std::move(dot), counted);
  }
  Labeller labeller(sheet, 6.5);
  for (const Graph::Node& node : std::span(graph.nodes).first(std::min<std::size_t>(graph.nodes.size(), 100)))
    labeller.keep_clear(at(node), radius(node) / 2);
  for (const Graph::Node& node : std::span(graph.nodes).first(std::min<std::size_t>(graph.nodes.size(), 400)))
    labeller.add(at(node), radius(node), node.name);
}

}  // namespace

Drawing bullseye_view(const Graph& graph) {
  Drawing sheet{page_width, 430};
  const auto most = static_cast<double>(graph.nodes.at(0).count);
  const auto least = static_cast<double>(graph.nodes.back().count);
  const double scale = 195 / bullseye_radius(least, most);
  const Point centre{sheet.width / 2, sheet.height / 2};
  const auto at = [&](const Graph::Node& node) { return centre + Point{scale * node.x, -scale * node.y}; };
  double last = 1e9;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): whole numbers.
  for (double papers = least; papers <= most; ++papers) {
    const double radius = scale * bullseye_radius(papers, most);
    if (last - radius < 32 || (most > 25 && papers > least && papers > 5 && std::fmod(papers, 5) != 0)) continue;
    sheet.disc(centre, last = radius, category(1).faded(0.035), {pale, 0.6});
    sheet.text(centre + Point{0, -radius - 1.5}, count_of(static_cast<std::size_t>(papers), "paper"),
               {6.5, Anchor::middle, grey});
  }
  std::size_t heaviest = 1;
  for (const Graph::Link& link : graph.links) heaviest = std::max(heaviest, link.weight);
  for (const Graph::Link& link : graph.links) {
    const double share = 1.0 * link.weight / heaviest;
    sheet.line({at(graph.nodes.at(link.from)), at(graph.nodes.at(link.to))},
               {category(0).faded(0.22 + 0.45 * share), 0.3 + std::min(0.5 * heaviest, 3.0) * share});
  }
  add_dots(sheet, graph, at, "paper");
  return sheet;
}

Drawing map_view(const Graph& graph) {
  Range x;
  Range y;
  for (const Graph::Node& node : graph.nodes) {
    x.include(node.x);
    y.include(node.y);
  }
  Drawing sheet{page_width, 380};
  const Chart chart(sheet, Chart::frame_in({0, 0, sheet.width, sheet.height}),
                    {x.padded(0.08), "Second singular vector"}, {y.padded(0.08), "Third singular vector"});
  add_dots(sheet, graph, [&](const Graph::Node& node) { return chart.at(node.x, node.y); }, "citing article");
  return sheet;
}

std::pair<double, double> box_for(std::string_view name) {
  return {std::min(text_width(name, name_size), widest_name) + 10, 14};
}

Drawing boxes_view(const Graph& graph, bool marks_first) {
  constexpr Point margin{4, 4};
  Drawing sheet;
  const auto reach = [&](Point point) {
    sheet.width = std::max(sheet.width, point.x + margin.x);
    sheet.height = std::max(sheet.height, point.y + margin.y);
    return point;
  };
  for (const Graph::Link& link : graph.links) {
    Line line;
    for (const auto& [x, y] : link.path) line.push_back(reach(margin + Point{x, y}));
    if (line.size() < 2) continue;
    const Point tip = line.back();
    const double angle = std::atan2(tip.y - line[line.size() - 2].y, tip.x - line[line.size() - 2].x);
    const auto barb = [&](double turn) {
      return tip + Point{-4.5 * std::cos(angle + turn), -4.5 * std::sin(angle + turn)};
    };
    sheet.line(std::move(line), {grey, 0.5});
    sheet.area({tip, barb(0.35), barb(-0.35)}, grey);
  }
  for (const Graph::Node& node : graph.nodes) {
    const Colour colour = category(marks_first && &node == graph.nodes.data() ? 0 : 1);
    const Rect place{margin.x + node.x - node.width / 2, margin.y + node.y - node.height / 2, node.width, node.height};
    reach({place.right(), place.bottom()});
    Drawing box;
    box.box(place, mix(colour, white, 0.88), {colour, 0.5});
    box.text(place.centre() + Point{0, 2.6}, shortened(node.name, widest_name, name_size), {name_size, Anchor::middle});
    add_node(sheet, node, std::move(box), "");
  }
  return sheet;
}

Drawing bush_view(const Graph& graph, std::span<const double> loads) {
  constexpr double step = 46, size = 6.5;
  const double levels = std::ranges::max(graph.nodes, {}, &Graph::Node::y).y;
  const double each = std::clamp((page_width - 30) / levels, 44.0, 80.0);
  Drawing sheet{30 + each * levels, step * levels + 4};
  const auto at = [&](const Graph::Node& node) {
    return Point{26 + each * (levels / 2 + node.x - (node.y + 1) / 2), step * (levels - node.y) + 12};
  };
  for (int level = 1; level <= levels; ++level)
    sheet.text({4, step * (levels - level) + 14}, "K = " + number_text(level), {size, Anchor::start, grey});
  for (const Graph::Link& link : graph.links) {
    const double similarity = link.weight / 1000.0;
    if (similarity >= 0.1)
      sheet.line({at(graph.nodes.at(link.from)), at(graph.nodes.at(link.to))},
                 {category(5).faded(0.15 + 0.5 * similarity), 5 * similarity * similarity + 0.2});
  }
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Graph::Node& node = graph.nodes[i];
    const double radius = std::max(9 * std::sqrt(loads[i] / std::max(std::ranges::max(loads), 1e-300)), 1.0);
    Drawing marks;
    marks.disc(at(node), radius, category(1), {white, 0.5});
    const std::vector<std::string_view> words = split(node.name, ",");
    for (std::size_t k = 0; k < std::min<std::size_t>(words.size(), 3); ++k)
      marks.text(at(node) + Point{0, radius + 7.5 * (k + 1)}, shortened(trim(words[k]), each - 2, size),
                 {.size = size, .anchor = Anchor::middle, .is_bold = k == 0, .has_halo = true});
    add_node(sheet, node, std::move(marks), "");
  }
  return sheet;
}

}  // namespace metavox::figures
