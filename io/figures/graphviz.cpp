#include "io/figures/graphviz.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/figures/graph_views.hpp"
#include "io/formats/markup.hpp"

namespace metavox {
namespace {

constexpr double points_per_inch = 72;
constexpr std::size_t max_nodes = 3000, max_links = 6000;

std::string quoted(std::string_view text) {
  std::string out = "\"";
  for (const char c : displayable(text))
    out += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return out + '"';
}

std::string dot_text(const Graph& graph, std::string_view settings,
                     const std::function<std::string(const Graph::Node&)>& attributes) {
  std::string text = fmt::format("digraph {{\nrankdir=LR; nodesep=0.06; ranksep=0.4;\n{}\n", settings);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) text += fmt::format("{} [{}];\n", i, attributes(graph.nodes[i]));
  for (const Graph::Link& link : graph.links) text += fmt::format("{} -> {};\n", link.from, link.to);
  return text + "}\n";
}

std::string run_dot(const std::string& input) {
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  const File in(std::tmpfile(), std::fclose);
  const File out(std::tmpfile(), std::fclose);
  if (!in || !out || std::fwrite(input.data(), 1, input.size(), in.get()) != input.size() ||
      std::fseek(in.get(), 0, SEEK_SET) != 0)
    throw std::system_error(errno, std::generic_category(), "could not write a temporary file for Graphviz");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  // metavox blocks the signals that stop a program, and its child would inherit that.
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  sigset_t unblocked;
  sigemptyset(&unblocked);
  posix_spawnattr_setsigmask(&settings, &unblocked);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
  std::array<std::string, 2> words{"dot", "-Tplain"};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, "dot", &actions, &settings,
                                   std::array<char*, 3>{words[0].data(), words[1].data()}.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&settings);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "could not run `dot`; install Graphviz");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw std::runtime_error("Graphviz's dot failed");
  std::string output(lseek(fileno(out.get()), 0, SEEK_END), '\0');
  if (std::fseek(out.get(), 0, SEEK_SET) != 0) throw std::runtime_error("Graphviz's output could not be read");
  output.resize(std::fread(output.data(), 1, output.size(), out.get()));
  return output;
}

/// Graphviz gives the control points of cubic curves, end to end.
std::vector<std::array<double, 2>> flattened(const std::vector<std::array<double, 2>>& controls) {
  constexpr int steps = 8;
  std::vector<std::array<double, 2>> path{controls.at(0)};
  for (std::size_t i = 0; i + 3 < controls.size(); i += 3) {
    for (int step = 1; step <= steps; ++step) {
      const double t = 1.0 * step / steps;
      const std::array weights{(1 - t) * (1 - t) * (1 - t), 3 * t * (1 - t) * (1 - t), 3 * t * t * (1 - t), t * t * t};
      auto& point = path.emplace_back();
      for (int k = 0; k < 4; ++k)
        point = {point[0] + weights[k] * controls[i + k][0], point[1] + weights[k] * controls[i + k][1]};
    }
  }
  return path;
}

}  // namespace

std::string dot_text(const Graph& graph) {
  return dot_text(graph, "node [shape=box, fontname=Helvetica, fontsize=9, height=0.22];", [](const Graph::Node& node) {
    return "label=" + quoted(node.name) + (node.link.empty() ? "" : ", URL=" + quoted(node.link));
  });
}

void lay_out(Graph& graph) {
  if (graph.nodes.size() > max_nodes || graph.links.size() > max_links)
    throw InputError("the graph has {} and {}; the limits are {} and {}", count_of(graph.nodes.size(), "node"),
                     count_of(graph.links.size(), "link"), max_nodes, max_links);
  for (Graph::Node& node : graph.nodes) std::tie(node.width, node.height) = figures::box_for(node.name);
  // Without those limits, a few hundred crossing links take dot many minutes.
  const std::string effort =
      graph.links.size() > graph.nodes.size() + 100 ? "nslimit=1; mclimit=0.1; splines=line;" : "";
  const std::string output = run_dot(dot_text(
      graph, effort + R"(node [shape=box, label="", fixedsize=true]; edge [dir=none];)", [](const Graph::Node& node) {
        return fmt::format("width={:.3f}, height={:.3f}", node.width / points_per_inch, node.height / points_per_inch);
      }));
  std::map<std::pair<std::uint32_t, std::uint32_t>, Graph::Link*> links;
  for (Graph::Link& link : graph.links) links[{link.from, link.to}] = &link;
  double height = 0;
  for (const std::string_view line : split(output, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    const auto number = [&](std::size_t i) { return parse_number(words.at(i)).value(); };
    const auto index = [&](std::size_t i) { return static_cast<std::uint32_t>(number(i)); };
    const auto point = [&](std::size_t i) {
      return std::array{number(i) * points_per_inch, (height - number(i + 1)) * points_per_inch};
    };
    if (line.starts_with("graph ")) height = number(3);
    if (line.starts_with("node ")) {
      Graph::Node& node = graph.nodes.at(index(1));
      node.x = point(2)[0];
      node.y = point(2)[1];
    }
    if (!line.starts_with("edge ")) continue;
    std::vector<std::array<double, 2>> controls;
    controls.reserve(index(3));
    for (std::size_t i = 0; i < index(3); ++i) controls.push_back(point(4 + 2 * i));
    links.at({index(1), index(2)})->path = flattened(controls);
  }
}

}  // namespace metavox
