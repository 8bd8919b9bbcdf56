#include "host/factor/linkage.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/indices.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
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
  Rows nodes = count_to(merges.size() + 1);
  for (std::uint32_t next = nodes.size(); Dendrogram::Merge& merge : merges)
    merge = {std::exchange(nodes[merge.first], next++), nodes[merge.second], merge.height, merge.size};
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

Dendrogram agglomerate(std::vector<double> sizes, const std::function<double(std::size_t, std::size_t)>& distance,
                       Linkage linkage, int threads) {
  const std::size_t count = sizes.size();
  std::vector<double> distances(count * (count - 1) / 2);
  const auto between = [&](std::size_t a, std::size_t b) -> double& {
    return distances[std::max(a, b) * (std::max(a, b) - 1) / 2 + std::min(a, b)];
  };
  parallel_for(threads, count, [&](std::size_t a, int) {
    for (std::size_t b = 0; b < a; ++b) {
      const double ward = std::sqrt(2 * sizes[a] * sizes[b] / (sizes[a] + sizes[b]));
      between(a, b) = distance(a, b) * (linkage == Linkage::ward ? ward : 1);
    }
  });
  Rows open = count_to(count);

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
    merges.push_back({a, b, heights[a], sizes[a] + sizes[b]});
    std::erase(open, b);
    for (const std::uint32_t c : open) {
      if (c != a)
        between(a, c) = joined(linkage, between(a, c), between(b, c), between(a, b), sizes[a], sizes[b], sizes[c]);
    }
    sizes[a] += sizes[b];
  }
  return numbered(std::move(merges));
}

}  // namespace metavox
