#include "host/projection/linkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/cpu/threads.hpp"

namespace metavox::projection {
namespace {

/// Lance and Williams's distance from the union of a and b to c.
double joined(Linkage linkage, double ac, double bc, double ab, double a, double b, double c) {
  if (linkage == Linkage::single) return std::min(ac, bc);
  if (linkage == Linkage::complete) return std::max(ac, bc);
  if (linkage == Linkage::average) return (a * ac + b * bc) / (a + b);
  return std::sqrt(std::max(((a + c) * ac * ac + (b + c) * bc * bc - c * ab * ab) / (a + b + c), 0.0));
}

/// From merges of the lowest items of two clusters, in any order in which a cluster comes before its parent.
Dendrogram numbered(std::vector<Dendrogram::Merge> merges) {
  std::ranges::stable_sort(merges, {}, &Dendrogram::Merge::height);
  Rows nodes(merges.size() + 1);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (std::uint32_t next = nodes.size(); Dendrogram::Merge & merge : merges)
    merge = {std::exchange(nodes[merge.first], next++), nodes[merge.second], merge.height};
  return {std::move(merges)};
}

}  // namespace

Rows Dendrogram::leaves() const {
  const std::size_t count = merges.size() + 1;
  Rows order;
  for (Rows waiting{static_cast<std::uint32_t>(2 * count - 2)}; !waiting.empty();) {
    const std::uint32_t node = waiting.back();
    waiting.pop_back();
    node < count ? order.push_back(node)
                 : void(waiting.insert(waiting.end(), {merges[node - count].second, merges[node - count].first}));
  }
  return order;
}

Dendrogram cluster(std::size_t count, const std::function<double(std::size_t, std::size_t)>& distance, Linkage linkage,
                   int threads) {
  std::vector<double> distances(count * (count - 1) / 2);
  const auto between = [&](std::size_t a, std::size_t b) -> double& {
    return distances[std::max(a, b) * (std::max(a, b) - 1) / 2 + std::min(a, b)];
  };
  parallel_for(threads, count, [&](std::size_t a, int) {
    for (std::size_t b = 0; b < a; ++b) between(a, b) = distance(a, b);
  });
  Rows open(count);
  std::iota(open.begin(), open.end(), 0);
  std::vector<double> sizes(count, 1);
  std::vector<double> heights(count);
  std::vector<Dendrogram::Merge> merges;
  for (Rows chain; open.size() > 1;) {
    if (chain.empty()) chain.push_back(open[0]);
    const std::uint32_t last = chain.back();
    // The one before wins a tie, or the chain might not end.
    std::uint32_t nearest = chain.size() > 1 ? chain[chain.size() - 2] : open[last == open[0] ? 1 : 0];
    for (const std::uint32_t other : open) {
      if (other != last && between(last, other) < between(last, nearest)) nearest = other;
    }
    if (chain.size() == 1 || nearest != chain[chain.size() - 2]) {
      chain.push_back(nearest);
      continue;
    }
    chain.resize(chain.size() - 2);
    const auto [a, b] = std::minmax({last, nearest});
    // Rounding must not put a merge below those inside it.
    heights[a] = std::max({between(a, b), heights[a], heights[b]});
    merges.push_back({a, b, heights[a]});
    std::erase(open, b);
    for (const std::uint32_t c : open) {
      if (c != a)
        between(a, c) = joined(linkage, between(a, c), between(b, c), between(a, b), sizes[a], sizes[b], sizes[c]);
    }
    sizes[a] += sizes[b];
  }
  return numbered(std::move(merges));
}

Dendrogram cluster_rows(const Matrix& matrix, Linkage linkage, int threads) {
  const bool correlates = linkage != Linkage::ward && matrix.columns > 2;
  const Matrix rows = correlates ? with_standard_rows(matrix) : matrix;
  const auto distance = [&](std::size_t a, std::size_t b) {
    if (correlates)
      return std::max(1 - std::transform_reduce(rows[a].begin(), rows[a].end(), rows[b].begin(), 0.0) /
                              static_cast<double>(rows.columns),
                      0.0);
    return std::sqrt(std::transform_reduce(rows[a].begin(), rows[a].end(), rows[b].begin(), 0.0, std::plus(),
                                           [](double x, double y) { return (x - y) * (x - y); }));
  };
  return cluster(rows.rows(), distance, linkage, threads);
}

}  // namespace metavox::projection
