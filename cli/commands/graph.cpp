#include <fmt/format.h>

#include <set>

#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/inputs.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/strings.hpp"
#include "io/figures/graphviz.hpp"
#include "io/formats/markup.hpp"
#include "io/inputs/citations.hpp"
#include "io/inputs/name_tables.hpp"

namespace metavox {
namespace {

enum class Kind { coauthors, cited_authors, cited_journals, citations, ontology };

std::vector<Term> most_frequent(std::span<const std::vector<std::string>> names, const Arguments& arguments,
                                std::int64_t least, std::int64_t most) {
  std::vector<Term> index = index_names(names);
  least = arguments.find<std::int64_t>("min-count").value_or(least);
  std::erase_if(index, [&](const Term& own) { return std::ssize(own.members) < least; });
  index.resize(std::min(std::ssize(index), arguments.find<std::int64_t>("most-frequent").value_or(most)));
  return index;
}

Graph coauthors(Job& job) {
  std::vector<std::vector<std::string>> authors;
  std::set<std::string> seen;
  const Inputs inputs(job);
  const Selected selected = inputs.select(job.choice());
  job.findings.throw_errors();
  for (std::size_t i = 0; i < selected.rows.size(); ++i) {
    selected.sources[i]->for_each(selected.rows[i], {.identity = true, .text = true},
                                  [&](std::uint32_t, const Experiment& own) {
                                    const Paper& paper = *own.paper;
                                    if (seen.insert(paper.id.empty() ? paper.authors + paper.title : paper.id).second)
                                      authors.push_back(authors_in(paper.authors));
                                  });
  }
  const std::vector<Term> shown = most_frequent(authors, job.arguments, 1, 80);
  if (shown.empty())
    throw InputError("the input names no authors with enough papers; a table needs a column `authors`");
  return bullseye(shown, job.resources);
}

Graph citations(Job& job, const std::string& path) {
  CitationGraph read = parse_citations(job.files.read(path), path);
  const auto article = job.arguments.find<std::string>("article");
  if (!article) return std::move(read.graph);
  for (std::uint32_t i = 0; i < read.ids.size(); ++i) {
    if (squeezed(read.ids[i]) == squeezed(*article) || squeezed(read.graph.nodes[i].name) == squeezed(*article))
      return neighbourhood(read.graph, i);
  }
  throw InputError("{}: has no article {}{}", path, quote(*article), suggestions(*article, read.ids));
}

Graph graph_of(Job& job, Kind kind) {
  if (kind != Kind::citations) refuse_options(job.arguments, {"article"}, "citations");
  if (kind >= Kind::citations) refuse_options(job.arguments, {"min-count", "most-frequent"}, "authors and journals");
  if (kind == Kind::coauthors) return coauthors(job);
  refuse_options(job.arguments, {"select", "space", "subjects"}, "coauthors");
  const auto& paths = job.arguments.get<std::vector<std::string>>("inputs");
  if (paths.size() > 1) throw InputError("give one table");
  if (kind == Kind::ontology) return ontology_graph(parse_ontology(job.files.read_text(paths[0]), paths[0]));
  if (kind == Kind::citations) return citations(job, paths[0]);
  const auto cited = parse_cited_names(job.files.read(paths[0]), paths[0], kind == Kind::cited_authors);
  return citation_map(most_frequent(cited, job.arguments, 3, 1000), cited.size(), job.resources);
}

void add_graph(Result& result, const Graph& graph, bool has_boxes) {
  using Node = Graph::Node;
  using Link = Graph::Link;
  const auto& [nodes, links] = graph;
  result.tables.emplace_back(
      "nodes", Table{{numbering("node", nodes.size()), column<std::string>("name", nodes, &Node::name),
                      column<std::int64_t>("count", nodes, &Node::count), column<double>("x", nodes, &Node::x),
                      column<double>("y", nodes, &Node::y), column<std::string>("link", nodes, &Node::link)}});
  result.tables.emplace_back("links",
                             Table{{column<std::int64_t>("from", links, [](const Link& own) { return own.from + 1; }),
                                    column<std::int64_t>("to", links, [](const Link& own) { return own.to + 1; }),
                                    column<std::int64_t>("weight", links, &Link::weight)}});
  if (!has_boxes) return;
  std::vector<std::array<double, 3>> points;
  for (std::size_t i = 0; i < links.size(); ++i) {
    for (const auto& [x, y] : links[i].path) points.push_back({i + 1.0, x, y});
  }
  const auto part = [&](const char* name, int index) {
    return column<double>(name, points, [=](const auto& own) { return own[index]; });
  };
  result.arrays.emplace_back("paths", Table{{part("link", 0), part("x", 1), part("y", 2)}});
  result.files.emplace_back("graph.dot", dot_text(graph));
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Kind kind = job.arguments.chosen<Kind>("kind");
  const Destination folder = job.destination(Destination::Kind::folder);
  Graph graph = graph_of(job, kind);
  for (Graph::Node& node : graph.nodes) {
    if (node.link.empty()) node.link = search_address(node.name);
  }
  if (kind >= Kind::citations) lay_out(graph);
  Result result = job.result({{"nodes", graph.nodes.size()}, {"links", graph.links.size()}});
  add_graph(result, graph, kind >= Kind::citations);
  job.publish(
      folder, std::move(result),
      fmt::format("A graph of {} and {}", count_of(graph.nodes.size(), "node"), count_of(graph.links.size(), "link")),
      "");
}

}  // namespace

Command graph_command() {
  using Type = Option::Type;
  Option kind =
      options::one_of("kind", {"coauthors", "cited-authors", "cited-journals", "citations", "ontology"}, "The graph");
  kind.required = kind.leads = true;
  Options inputs = options::inputs();
  inputs[0].help = "A literature for coauthors, an ontology, or else a table of citations";
  const Options own{{"article", Type::text, "ID", "For citations: only this article, what it cites and what cites it"},
                    {"min-count", Type::integer, "N",
                     "Leave out names with fewer articles; by default 1 for coauthors and 3 for the cited", "", 1, 1e9},
                    {"most-frequent", Type::integer, "N",
                     "Only so many names; by default 80 coauthors, and 1000 of the cited", "", 1, 2000}};
  return {"graph", "Draw coauthors, citations or an ontology",
          Options{kind} + inputs + options::result_folder() + own + options::threads(), run};
}

}  // namespace metavox
