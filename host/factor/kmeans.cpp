// k-means from products and row squares alone.

#include <algorithm>

#include "host/errors.hpp"
#include "host/factor/cluster_search.hpp"
#include "host/factor/saved_loop.hpp"

namespace metavox {
namespace {

/// Moves all rows at once: first by Hartigan's rule and, once that overshoots, by Lloyd's.
Fit refined(const Workspace& space, const Operator& matrix, Block members, const SolverOptions& options) {
  const std::size_t count = options.components;
  const Block squares =
      space.block_of(matrix.rows, 1, [&](std::size_t row, std::size_t) { return matrix.row_squares[row]; });
  Fit fit{space.zeros(matrix.rows, count), space.zeros(matrix.columns, count)};
  Block sums = space.zeros(matrix.columns, count);
  Block dots = space.zeros(matrix.rows, count);
  std::vector<ClusterCost> costs(count);
  Vector sizes;
  Vector sum_squares;
  double explained = -1;
  bool hartigan = true;
  const SavedLoop loop(space, "kmeans", members, fit.left, fit.right, fit.converged, fit.errors, dots, sizes,
                       sum_squares, explained, hartigan);
  while (!fit.converged && fit.errors.size() < options.iterations) {
    space.resources.progress("k-means, to its limit", fit.errors.size(), options.iterations);
    matrix.apply(Side::transposed, members, sums);
    const Vector counts = space.dots(members, members);
    const Vector lengths = space.dots(sums, sums);
    const double gain = lengths.dot(inverses(counts)) - explained;
    const bool better = gain > 0 && counts.minCoeff() > 0;
    if (better) {
      explained += gain;
      sizes = counts;
      sum_squares = lengths;
      std::swap(members, fit.left);
      std::swap(sums, fit.right);
    }
    fit.errors.push_back(relative_error(matrix.total - explained, matrix));
    const bool settled = better && gain < 0.01 * options.tolerance * std::min(explained, matrix.total - explained);
    fit.converged = settled || gain == 0 || (!better && !hartigan);
    hartigan &= better;
    if (fit.converged) break;
    if (better) matrix.apply(Side::plain, fit.right, dots);
    for (std::size_t i = 0; i < count; ++i) costs[i] = cluster_cost(sizes[i], sum_squares[i], hartigan);
    space.algebra().assign(costs, dots, squares, fit.left, members);
    loop.offer();
  }
  loop.finish();
  fit.right = space.scaled(fit.right, inverses(sizes));
  return fit;
}

}  // namespace

Fit kmeans(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  // The search is among the leading singular vectors, where noise hides less and a try costs little.
  const std::size_t rank = std::min({padded(options.components + 6) - 6, matrix.rows, matrix.columns});
  const Block reduced =
      svd_up_to_rank(space, matrix.sketch ? matrix.sketch() : matrix, {rank, 100, 1e-2, 1, options.seed}).left;
  std::vector<std::uint32_t> labels = search_clusters(space.algebra().get(reduced), options, space.resources);
  if (labels.empty())
    throw InputError("the matrix has fewer than {} different rows; lower --components", options.components);
  agree_on(space.resources, std::span(labels));
  const auto is_member = [&](std::size_t row, std::size_t cluster) { return labels[row] == cluster; };
  Fit fit = refined(space, matrix, space.block_of(matrix.rows, options.components, is_member), options);
  fit.starts = options.restarts;
  return fit;
}

Block nearest_centres(const Workspace& space, const Operator& matrix, const Block& centres) {
  std::vector<ClusterCost> costs;
  for (const double square : space.dots(centres, centres)) costs.push_back({-2, static_cast<float>(square), 1, 1});
  Block members = space.zeros(matrix.rows, centres.columns);
  space.algebra().assign(costs, matrix.times(space, centres), space.zeros(matrix.rows, 1),
                         space.zeros(matrix.rows, centres.columns), members);
  return members;
}

}  // namespace metavox
