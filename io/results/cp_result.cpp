#include "io/results/cp_result.hpp"

#include <fmt/format.h>

namespace metavox {
namespace {

using MapValue = std::function<double(std::size_t component, std::size_t voxel)>;

void add_factors(Result& result, const CpModel& model) {
  for (std::size_t mode = 0; mode < model.factors.size(); ++mode) {
    const Small& factor = model.factors[mode];
    Table table{{numbering("row", factor.rows())}};
    for (Eigen::Index r = 0; r < factor.cols(); ++r)
      table.columns.push_back(
          {fmt::format("c{}", r + 1), std::vector<double>(factor.col(r).begin(), factor.col(r).end())});
    // One mode of all voxels is in the maps.
    if (result.mask != nullptr && model.factors.size() == 2 && mode == 0) continue;
    result.tables.emplace_back(mode + 1 == model.factors.size() ? "loadings" : fmt::format("mode_{}", mode + 1),
                               std::move(table));
  }
  result.tables.emplace_back("iterations",
                             Table{{numbering("iteration", model.errors.size()), {"error", model.errors}}});
  result.record.update({{"components", model.weights.size()},
                        {"relative_error", model.errors.back()},
                        {"iterations", model.errors.size()},
                        {"converged", model.converged}});
  result.record["seconds"]["sweep"] = model.seconds_per_sweep;
}

Table components_table(const CpModel& model) {
  return {{numbering("component", model.weights.size()),
           {"strength", std::vector<double>(model.weights.begin(), model.weights.end())}}};
}

/// The maps, and their peaks in the table.
void add_maps(Result& result, Table& table, std::size_t count, const MapValue& value, const Layout& layout) {
  std::vector<Volume> maps;
  std::vector<Vec3> peaks;
  for (std::size_t r = 0; r < count; ++r) {
    maps.push_back(Volume::of(Volume::Meaning::statistic, [=](std::size_t voxel) { return value(r, voxel); }));
    std::pair<double, std::uint32_t> peak{-1, 0};
    for (std::uint32_t voxel = 0; voxel < layout.mask.size(); ++voxel) {
      if (const double size = std::abs(value(r, voxel)); size > peak.first) peak = {size, voxel};
    }
    peaks.push_back(layout.mask.grid().centre(layout.mask.voxel(peak.second)));
  }
  result.volumes.emplace_back("components", std::move(maps));
  add_places(table, "", peaks, std::identity());
  table.columns.push_back(column<std::string>(
      "label", peaks, [&](const Vec3& mm) { return layout.atlas.labels.values.empty() ? "" : layout.label_at(mm); }));
}

void add_node_labels(Result& result, const Network& network) {
  std::vector<double> peaks;
  peaks.reserve(network.nodes.size());
  for (std::size_t r = 0; r < network.nodes.size(); ++r)
    peaks.push_back(network.nodes[r].is_kept ? network.peak(r) : 0);
  result.add("labels", Volume::Meaning::label, [&network, peaks](std::size_t voxel) {
    std::pair<double, std::size_t> best{0.5, 0};
    for (std::size_t r = 0; r < peaks.size(); ++r) {
      if (peaks[r] > 0) best = std::max(best, {network.map(r, voxel) / peaks[r], r + 1});
    }
    return best.second;
  });
}

Table edges_table(const Network& network, const std::vector<std::string>& names) {
  using Edge = Network::Edge;
  const std::vector<Edge>& edges = network.edges;
  return {{column<std::int64_t>("a", edges, [](const Edge& edge) { return edge.a + 1; }),
           column<std::int64_t>("b", edges, [](const Edge& edge) { return edge.b + 1; }),
           column<std::string>("name_a", edges, [&](const Edge& edge) { return names[edge.a]; }),
           column<std::string>("name_b", edges, [&](const Edge& edge) { return names[edge.b]; }),
           column<double>("r", edges, &Edge::r), column<double>("p", edges, &Edge::p),
           column<double>("p_fdr", edges, &Edge::p_fdr),
           column<std::int64_t>("kept", edges, [](const Edge& edge) { return edge.p_fdr <= 0.05; })}};
}

}  // namespace

void add_cp(Result& result, const CpModel& model, const Layout* layout) {
  Table table = components_table(model);
  const auto value = [&factors = model.factors](std::size_t r, std::size_t voxel) {
    const std::size_t line = voxel / factors[0].rows();
    return factors[0](voxel % factors[0].rows(), r) * factors[1](line % factors[1].rows(), r) *
           factors[2](line / factors[1].rows(), r);
  };
  if (layout != nullptr) add_maps(result, table, model.weights.size(), value, *layout);
  result.tables.emplace_back("components", std::move(table));
  add_factors(result, model);
}

void add_network(Result& result, const Network& network, const std::vector<std::string>& names, const Layout* layout) {
  using Node = Network::Node;
  Table table = components_table(network.model);
  table.columns.insert(table.columns.end(), {{"name", names},
                                             column<double>("critical", network.nodes, &Node::critical),
                                             column<double>("p", network.nodes, &Node::p),
                                             column<std::int64_t>("kept", network.nodes, &Node::is_kept),
                                             column<std::int64_t>("voxels", network.nodes, &Node::voxels),
                                             column<double>("cosine", network.nodes, &Node::cosine)});
  if (layout != nullptr) {
    add_maps(
        result, table, names.size(), [&](std::size_t r, std::size_t voxel) { return network.map(r, voxel); }, *layout);
    add_node_labels(result, network);
  }
  result.tables.emplace_back("components", std::move(table));
  result.tables.emplace_back("edges", edges_table(network, names));
  const Network::Verification& check = network.verification;
  const double moved =
      std::accumulate(check.moved.begin(), check.moved.end(), 0.0) / static_cast<double>(check.moved.size());
  result.tables.emplace_back("verification",
                             Table{{{"explained", std::vector{check.given}},
                                    {"explained_when_moved", std::vector{check.moved.empty() ? NAN : moved}},
                                    {"p", std::vector{check.p}}}});
  result.arrays.emplace_back("null", Table{{{"explained", check.moved}}});
  add_factors(result, network.model);
  result.record["relative_error"] = network.relative_error;
}

}  // namespace metavox
