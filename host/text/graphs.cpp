#include "host/text/graphs.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>
#include <set>
#include <unordered_map>

#include "host/errors.hpp"
#include "host/factor/solvers.hpp"
#include "host/indices.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// What follows a surname's comma and still belongs to it.
bool is_initials(std::string_view part) {
  const bool is_capitals = std::ranges::none_of(part, [](char c) { return c >= 'a' && c <= 'z'; });
  return (is_capitals && (part.size() <= 3 ? part[0] > 0 : part.ends_with('.'))) || trim(part, ".") == "Jr";
}

Graph nodes_of(std::span<const Term> names) {
  Graph graph;
  for (const Term& own : names) graph.nodes.push_back({own.name, own.members.size()});
  return graph;
}

/// Turns each ring of equal counts into a regular polygon, in the order of its angles and as near to them as it can be.
void spread_rings(Graph& graph, const std::vector<double>& angles) {
  std::map<std::size_t, std::vector<std::size_t>> rings;
  for (std::size_t i = 0; i < angles.size(); ++i) rings[graph.nodes[i].count].push_back(i);
  for (auto& [count, ring] : rings) {
    std::ranges::stable_sort(ring, {}, [&](std::size_t i) { return angles[i]; });
    const double step = 2 * std::numbers::pi / static_cast<double>(ring.size());
    std::complex<double> turn;
    for (std::size_t k = 0; k < ring.size(); ++k) turn += std::polar(1.0, angles[ring[k]] - step * k);
    for (std::size_t k = 0; k < ring.size(); ++k) {
      const auto place = std::polar(bullseye_radius(count, rings.rbegin()->first), std::arg(turn) + step * k);
      graph.nodes[ring[k]].x = place.real();
      graph.nodes[ring[k]].y = place.imag();
    }
  }
}

}  // namespace

std::vector<std::string> authors_in(std::string_view list) {
  const std::string text = replaced(replaced(replaced(std::string(list), " et al", ";"), " and ", ";"), " & ", ";");
  const bool has_semicolons = list.contains(';');
  std::vector<std::string> authors;
  for (const std::string_view group : split(text, ";")) {
    const std::vector<std::string_view> parts = split(trim(group, " \t\r\n,"), ",");
    const bool is_one = has_semicolons || (parts.size() == 2 && trim(parts[0]).find(' ') == std::string_view::npos &&
                                           list.contains(" and "));
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::string_view part = trim(parts[i]);
      if (std::ranges::none_of(part, is_letter) || (parts.size() == 1 && part.size() > 1 && says_missing(part)))
        continue;
      if (i > 0 && !authors.empty() && (is_one || is_initials(part))) {
        (authors.back() += ' ') += part;
      } else {
        authors.emplace_back(part);
      }
    }
  }
  return authors;
}

std::vector<Term> index_names(std::span<const std::vector<std::string>> names_of_items) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<Term> index;
  for (std::uint32_t item = 0; item < names_of_items.size(); ++item) {
    for (const std::string& name : names_of_items[item]) {
      const auto [entry, is_new] = places.try_emplace(name_key(name), index.size());
      if (is_new) index.push_back({name, {}});
      std::vector<std::uint32_t>& members = index[entry->second].members;
      if (members.empty() || members.back() != item) members.push_back(item);
    }
  }
  std::ranges::stable_sort(index, std::greater(), [](const Term& own) { return own.members.size(); });
  return index;
}

std::string name_key(std::string_view name) {
  std::string key = lower(name);
  // "Li Y" and "Liy" differ, but "Doe J. A." and "Doe JA" do not.
  const std::vector<std::string_view> words = split(key, " \t.,");
  std::string joined;
  for (std::size_t i = 0; i < words.size(); ++i)
    (joined += i > 0 && words[i].size() + words[i - 1].size() > 2 ? " " : "") += words[i];
  return joined;
}

double bullseye_radius(double papers, double most_papers) { return 1 - std::log(papers) / std::log(1 + most_papers); }

Graph bullseye(std::span<const Term> authors, const Resources& resources) {
  Graph graph = nodes_of(authors);
  const auto count = static_cast<std::uint32_t>(authors.size());
  Small laplacian = Small::Zero(count, count);
  for (std::uint32_t a = 0; a < count; ++a) {
    for (std::uint32_t b = a + 1; b < count; ++b) {
      std::vector<std::uint32_t> joint;
      std::ranges::set_intersection(authors[a].members, authors[b].members, std::back_inserter(joint));
      if (!joint.empty()) graph.links.push_back({a, b, joint.size()});
      laplacian(a, b) = laplacian(b, a) = -static_cast<double>(joint.size());
    }
  }
  laplacian.diagonal() = -laplacian.rowwise().sum();
  std::vector<double> angles(count);
  const Workspace space(resources, 0);
  // Each part that is joined has its own two vectors, and a sector as wide as its share of the authors.
  std::vector<std::uint32_t> parts = count_to(count);
  for (const Graph::Link& link : graph.links) {
    const auto [kept, lost] = std::minmax({parts[link.from], parts[link.to]});
    std::ranges::replace(parts, lost, kept);
  }
  std::size_t placed = 0;
  for (const std::uint32_t part : std::set(parts.begin(), parts.end())) {
    std::vector<std::uint32_t> members;
    for (std::uint32_t i = 0; i < count; ++i) {
      if (parts[i] == part) members.push_back(i);
    }
    if (const auto size = std::ssize(members); size > 2) {
      const Small vectors = space.axes_of(laplacian(members, members)).vectors;
      for (int k = 0; k < size; ++k) angles[members[k]] = std::atan2(vectors(k, size - 3), vectors(k, size - 2));
    }
    std::ranges::stable_sort(members, {}, [&](std::uint32_t i) { return angles[i]; });
    for (const std::uint32_t i : members) angles[i] = 2 * std::numbers::pi * static_cast<double>(placed++) / count;
  }
  spread_rings(graph, angles);
  return graph;
}

Graph citation_map(std::span<const Term> cited, std::size_t articles, const Resources& resources) {
  if (std::min(cited.size(), articles) < 3)
    throw InputError("a map needs three articles and three items that are cited often enough, but there are {} and {}",
                     articles, cited.size());
  SparseRows matrix{.columns = articles};
  for (const Term& own : cited) {
    for (const std::uint32_t article : own.members) matrix.add(article, 1);
    matrix.end_row();
  }
  const Workspace space(resources, 0);
  const Fit fit = svd_up_to_rank(space, sparse_operator(space, matrix), {.components = 3, .tolerance = 1e-6});
  const std::vector<float> places = space.columns_of(fit.left);
  Graph graph = nodes_of(cited);
  for (const std::size_t axis : {1, 2}) {
    const std::span own = std::span(places).subspan(axis * cited.size(), cited.size());
    const double sign = std::ranges::max(own, {}, [](float value) { return std::abs(value); }) < 0 ? -1 : 1;
    for (std::size_t i = 0; i < own.size(); ++i) (axis == 1 ? graph.nodes[i].x : graph.nodes[i].y) = sign * own[i];
  }
  return graph;
}

Graph ontology_graph(std::span<const OntologyLink> links) {
  Graph graph;
  std::map<std::string, std::uint32_t> numbers;
  const auto number_of = [&](const std::string& name) {
    const auto [entry, is_new] = numbers.try_emplace(name, graph.nodes.size());
    if (is_new) graph.nodes.push_back({name});
    return entry->second;
  };
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (const OntologyLink& link : links) {
    const std::uint32_t term = number_of(link.term);
    if (!link.parent.empty() && seen.emplace(number_of(link.parent), term).second)
      graph.links.push_back({number_of(link.parent), term});
  }
  return graph;
}

Graph neighbourhood(const Graph& graph, std::uint32_t node) {
  Graph near{{graph.nodes[node]}, {}};
  std::map<std::uint32_t, std::uint32_t> numbers{{node, 0}};
  for (const Graph::Link& link : graph.links) {
    const std::uint32_t other = link.from == node ? link.to : link.to == node ? link.from : node;
    if (numbers.try_emplace(other, near.nodes.size()).second) near.nodes.push_back(graph.nodes[other]);
  }
  for (const Graph::Link& link : graph.links) {
    if (numbers.contains(link.from) && numbers.contains(link.to))
      near.links.push_back({numbers[link.from], numbers[link.to]});
  }
  return near;
}

}  // namespace metavox
