// k-means from products and row squares alone.

#include <algorithm>

#include "host/errors.hpp"
#include "host/factor/solvers.hpp"

namespace metavox {
namespace {

Block squares_of(const Workspace& space, const Operator& matrix) {
  return space.block_of(matrix.rows, 1, [&](std::size_t row, std::size_t) { return matrix.row_squares[row]; });
}

Block memberships(const Workspace& space, std::span<const std::uint32_t> labels, std::size_t count) {
  return space.block_of(labels.size(), count,
                        [&](std::size_t row, std::size_t cluster) { return labels[row] == cluster; });
}

/// An index, by the running sums of their weights.
std::size_t drawn_from(const std::vector<double>& running, Random& random) {
  return std::ranges::lower_bound(running, random.uniform() * running.back()) - running.begin();
}

/// Greedy k-means++: each seed is the best of a vector's worth of candidates. Returns each row's nearest seed, or
/// nothing if there are too few different rows.
std::vector<std::uint32_t> seeded(const Workspace& space, const Operator& matrix, std::size_t count, Random random) {
  const std::vector<double>& squares = matrix.row_squares;
  const double shift = matrix.removed / matrix.rows;
  const Block chosen = space.zeros(matrix.columns, block_lanes);
  const Block products = space.zeros(matrix.rows, block_lanes);
  std::vector<double> distances(matrix.rows, INFINITY);
  std::vector<double> running(matrix.rows);
  std::iota(running.begin(), running.end(), 1);
  std::vector<std::uint32_t> labels(matrix.rows);
  for (std::uint32_t cluster = 0; cluster < count; ++cluster) {
    if (running.back() <= 0) return {};
    std::array<std::size_t, block_lanes> candidates{};
    for (std::size_t& row : candidates) row = drawn_from(running, random);
    if (cluster == 0) candidates.fill(candidates[0]);
    matrix.apply(
        Side::transposed,
        space.block_of(matrix.rows, block_lanes, [&](std::size_t row, std::size_t i) { return candidates[i] == row; }),
        chosen);
    matrix.apply(Side::plain, chosen, products);
    const Block dots = space.algebra().get(products);
    std::array<double, block_lanes> own{};
    std::ranges::transform(candidates, own.begin(), [&](std::size_t row) { return squares[row]; });
    const auto distance = [&](std::size_t row, std::size_t i) { return squares[row] + own[i] - 2 * dots.row(row)[i]; };
    std::array<double, block_lanes> totals{};
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      for (std::size_t i = 0; i < block_lanes; ++i) totals[i] += std::min(distances[row], distance(row, i));
    }
    const std::size_t best = std::ranges::min_element(totals) - totals.begin();
    // What the seed's own distance misses zero by is the error of the squares.
    const double error = std::abs(distance(candidates[best], best));
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      const bool same = distance(row, best) <= error + 2e-6 * (squares[row] + shift);
      if (same ? distances[row] > 0 : distance(row, best) < distances[row]) {
        distances[row] = same ? 0 : distance(row, best);
        labels[row] = cluster;
      }
    }
    std::partial_sum(distances.begin(), distances.end(), running.begin());
  }
  return labels;
}

/// Moves all rows at once: first by Hartigan's rule, which allows for a row's pull on its own centre and so leaves
/// more local minima, and once that overshoots, by Lloyd's.
Fit refined(const Workspace& space, const Operator& matrix, Block members, const SolverOptions& options) {
  const std::size_t count = options.components;
  const Block squares = squares_of(space, matrix);
  Fit fit{space.zeros(matrix.rows, count), space.zeros(matrix.columns, count)};
  Block sums = space.zeros(matrix.columns, count);
  const Block dots = space.zeros(matrix.rows, count);
  std::vector<ClusterCost> costs(count);
  Vector sizes;
  double explained = -1;
  for (bool hartigan = true; !fit.converged && fit.errors.size() < options.iterations;) {
    space.resources.progress("k-means, to its limit", fit.errors.size(), options.iterations);
    matrix.apply(Side::transposed, members, sums);
    const Vector counts = space.dots(members, members);
    const Vector lengths = space.dots(sums, sums);
    const double gain = lengths.dot(inverses(counts)) - explained;
    const bool better = gain > 0 && counts.minCoeff() > 0;
    if (!better && fit.errors.empty()) return {.errors = {INFINITY}};  // A start with an empty cluster loses to any.
    if (better) {
      explained += gain;
      sizes = counts;
      std::swap(members, fit.left);
      std::swap(sums, fit.right);
    }
    fit.errors.push_back(relative_error(matrix.total - explained, matrix));
    const bool settled = better && gain < 0.01 * options.tolerance * std::min(explained, matrix.total - explained);
    fit.converged = settled || gain == 0 || (!better && !hartigan);
    hartigan &= better;
    if (fit.converged) break;
    if (better) matrix.apply(Side::plain, fit.right, dots);
    for (std::size_t i = 0; i < count; ++i) {
      const auto n = static_cast<float>(sizes[i]);
      const float square = better ? static_cast<float>(lengths[i] / n / n) : costs[i].centre_square;
      costs[i] = {-2 / n, square, hartigan ? n / (n + 1) : 1, n == 1 ? 0 : hartigan ? n / (n - 1) : 1};
    }
    space.algebra().assign(costs, dots, squares, fit.left, members);
  }
  fit.right = space.scaled(fit.right, inverses(sizes));
  return fit;
}

Fit best_of_starts(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  Fit best;
  for (std::size_t start = 0; start < options.restarts; ++start) {
    const std::vector<std::uint32_t> labels =
        seeded(space, matrix, options.components, {options.seed, Stream::factor, 3 + start});
    if (labels.empty()) break;
    Fit fit = refined(space, matrix, memberships(space, labels, options.components), options);
    if (best.errors.empty() || fit.errors.back() < best.errors.back()) best = std::move(fit);
  }
  return best;
}

/// Joins two clusters that are nearly the cheapest to join, and cuts a third, likely a wide one, through its centre.
/// No single row's move could do that. All blocks are on the host.
std::vector<std::uint32_t> rearranged(const Block& rows, const Block& members, const Block& centres, Random random) {
  const auto count = static_cast<Eigen::Index>(members.columns);
  const auto view = [](const Block& block) {
    using Floats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<const Floats, 0, Eigen::OuterStride<>>(block.row(0), block.rows, block.columns,
                                                             Eigen::OuterStride<>(block.stride));
  };
  const auto offset = [&](std::size_t row, std::size_t cluster) {
    return view(rows).row(row) - view(centres).col(cluster).transpose();
  };
  const Eigen::VectorXf sizes = view(members).colwise().sum();
  std::vector<std::tuple<float, int, int>> joins;
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b)
      joins.emplace_back((view(centres).col(a) - view(centres).col(b)).squaredNorm() / (1 / sizes[a] + 1 / sizes[b]), a,
                         b);
  }
  std::ranges::sort(joins);
  const auto [cost, freed, joined] = joins[random.below(1 + count / 3)];

  std::vector<std::uint32_t> labels(rows.rows);
  std::vector<double> running(rows.rows);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    int own = 0;
    view(members).row(row).maxCoeff(&own);
    labels[row] = own == freed ? joined : own;
    running[row] =
        (row > 0 ? running[row - 1] : 0) + (own == freed || own == joined ? 0 : offset(row, own).squaredNorm());
  }
  if (running.back() == 0) return {};
  const std::size_t far = drawn_from(running, random);
  const std::uint32_t cut = labels[far];
  const Eigen::RowVectorXf direction = offset(far, cut);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    if (labels[row] == cut && offset(row, cut).dot(direction) > 0) labels[row] = freed;
  }
  return labels;
}

/// Memberships from the space of the leading singular vectors, where noise hides less and a try costs little. There
/// may be none, if that space has too few different rows.
Block searched(const Workspace& space, const Operator& matrix, SolverOptions options) {
  const std::size_t rank = std::min({padded(options.components + 6) - 6, matrix.rows, matrix.columns});
  const Block rows =
      svd_up_to_rank(space, matrix.sketch ? matrix.sketch() : matrix, {rank, 100, 1e-2, 1, options.seed}).left;
  Operator reduced = dense_operator(space, rows);
  std::vector<double> squares(matrix.rows);
  for (std::size_t i = 0; const double value : space.columns_of(rows)) squares[i++ % matrix.rows] += value * value;
  set_row_squares(reduced, std::move(squares));

  options.tolerance *= 100;
  Fit best = best_of_starts(space, reduced, options);
  if (!best.left.values || options.components < 3) return best.left;
  options.tolerance /= 3;
  Algebra& algebra = space.algebra();
  const Block on_host = algebra.get(rows);
  for (std::size_t attempt = 0; attempt < 2 * options.restarts; ++attempt) {
    const std::vector<std::uint32_t> labels =
        rearranged(on_host, algebra.get(best.left), algebra.get(best.right), {options.seed, Stream::factor, ~attempt});
    if (labels.empty()) continue;
    Fit fit = refined(space, reduced, memberships(space, labels, options.components), options);
    if (fit.errors.back() < best.errors.back()) best = std::move(fit);
  }
  return best.left;
}

}  // namespace

Fit kmeans(const Workspace& space, const Operator& matrix, const SolverOptions& options) {
  const Block members = searched(space, matrix, options);
  Fit fit = members.values ? refined(space, matrix, members, options) : best_of_starts(space, matrix, options);
  if (!fit.left.values)
    throw InputError("the matrix has fewer than {} different rows; lower --components", options.components);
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
