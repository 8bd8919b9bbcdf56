#pragma once
// Graphs of who writes with whom, and of what is cited with what.

#include <array>
#include <span>

#include "host/literature/terms.hpp"
#include "host/resources.hpp"

namespace metavox {

struct Graph {
  struct Node {
    std::string name;
    std::size_t count = 0;  ///< Of papers or of citations.
    std::string link{};
    double x = 0, y = 0;
    double width = 0, height = 0;  ///< Of a box, in points.
  };

  struct Link {
    std::uint32_t from, to;
    std::size_t weight = 1;
    std::vector<std::array<double, 2>> path{};  ///< If not straight.
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
};

/// From "Doe JA, Roe B", "Doe, J. A., & Roe, B.", "Doe, Jane and Roe, Bo" or a list with semicolons.
std::vector<std::string> authors_in(std::string_view list);

/// The same for names that differ only in case, commas and the stops of initials.
std::string name_key(std::string_view name);

/// Each name with the items that have it, by falling count.
std::vector<Term> index_names(std::span<const std::vector<std::string>> names_of_items);

/// The distance from the centre of a bullseye.
double bullseye_radius(double papers, double most_papers);

/// The members of the authors are their papers. Those who write together get similar angles.
Graph bullseye(std::span<const Term> authors, const Resources& resources);

/// The members of what is cited are the citing articles. Places it by the second and third singular vectors, times
/// their values.
Graph citation_map(std::span<const Term> cited, std::size_t articles, const Resources& resources);

/// From parents to children.
Graph ontology_graph(std::span<const OntologyLink> links);

/// A node, those that it is linked with either way, and all links among them.
Graph neighbourhood(const Graph& graph, std::uint32_t node);

}  // namespace metavox
