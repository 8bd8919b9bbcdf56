#include "host/factor/cluster_search.hpp"

#include <numeric>

#include "kernels/cpu/point_tiles.hpp"

namespace metavox {
namespace {

/// An index, with these weights, whose sum is `total`.
std::size_t drawn(std::span<const float> weights, double total, Random& random) {
  double left = random.uniform() * total;
  std::size_t last = 0;
  for (std::size_t i = 0; i < weights.size() && left > 0; ++i) {
    left -= weights[i];
    if (weights[i] > 0) last = i;
  }
  return last;
}

struct Clusters {
  [[nodiscard]] Eigen::RowVectorXd centre(std::size_t i) const { return sums.row(i) / sizes[i]; }
  [[nodiscard]] double explained() const { return sums.rowwise().squaredNorm().dot(inverses(sizes)); }

  std::vector<float> labels;
  Small sums;
  Vector sizes;
};

class Search {
 public:
  Search(const Block& points, const SolverOptions& options, int threads)
      : points_(points),
        options_(options),
        count_(options.components),
        team_(threads),
        tiles_(points, team_),
        lengths_(Block::zeros(2 + static_cast<std::size_t>(std::log2(count_)), tiles_.length())) {
    for (std::size_t i = 0; i < points.rows; ++i) total_ += point(i).squaredNorm();
  }

  /// Greedy k-means++: each seed is the best of a few candidates.
  std::optional<Clusters> seeded(Random random) {
    std::vector<float> distances(tiles_.length());
    std::fill_n(distances.begin(), points_.rows, INFINITY);
    Clusters clusters{std::vector<float>(distances.size()), Small::Zero(count_, points_.columns), Vector::Zero(count_)};
    const Block candidates = Block::zeros(lengths_.rows, points_.columns);
    double left = INFINITY;
    for (std::size_t cluster = 0; cluster < count_; ++cluster) {
      if (left == 0) return std::nullopt;
      const Block tried = candidates.some_rows(0, cluster == 0 ? 1 : candidates.rows);
      for (std::size_t i = 0; i < tried.rows; ++i)
        std::copy_n(points_.row(cluster == 0 ? random.below(points_.rows) : drawn(distances, left, random)),
                    points_.columns, tried.row(i));
      const std::vector<double> totals = tiles_.shortened(tried, distances.data(), negligible(), lengths_);
      const auto best = std::ranges::min_element(totals);
      left = *best;
      const float* shorter = lengths_.row(best - totals.begin());
      for (std::size_t i = 0; i < distances.size(); ++i) {
        clusters.labels[i] += shorter[i] < distances[i] ? static_cast<float>(cluster) - clusters.labels[i] : 0;
        distances[i] = shorter[i];
      }
    }
    for (std::size_t i = 0; i < points_.rows; ++i) add(clusters, i, 1);
    return clusters;
  }

  /// Hartigan's rule, which allows for a point's pull on its own centre and so leaves more local minima than Lloyd's.
  /// One pass finds the points that may want to move, and each then moves if it still gains.
  void settle(Clusters& clusters, double tolerance) {
    const Block sums = Block::zeros(count_, points_.columns);
    std::vector<ClusterCost> costs(count_);
    for (std::size_t round = 0; round < options_.iterations; ++round) {
      const double before = clusters.explained();
      for (std::size_t i = 0; i < count_; ++i) {
        std::copy_n(&clusters.sums(i, 0), sums.columns, sums.row(i));
        costs[i] = cluster_cost(clusters.sizes[i], clusters.sums.row(i).squaredNorm(), true);
      }
      move_those_that_gain(clusters, tiles_.moves(sums, costs, clusters.labels));
      const double after = clusters.explained();
      if (after - before <= tolerance * std::min(after, total_ - after) || after == before) return;
    }
  }

  /// Joins two clusters that are nearly the cheapest to join, and cuts a third, likely a wide one, through its centre.
  /// No single point's move could do that. Returns false if there is none to cut.
  bool rearrange(Clusters& clusters, Random random) {
    std::vector<std::tuple<double, std::size_t, std::size_t>> joins;
    for (std::size_t a = 0; a < count_; ++a) {
      for (std::size_t b = 0; b < a; ++b)
        joins.emplace_back(
            (clusters.centre(a) - clusters.centre(b)).squaredNorm() / (1 / clusters.sizes[a] + 1 / clusters.sizes[b]),
            a, b);
    }
    std::ranges::sort(joins);
    const auto [cost, freed, joined] = joins[random.below(1 + count_ / 3)];
    const Small centres = inverses(clusters.sizes).asDiagonal() * clusters.sums;
    clusters.sums.row(joined) += clusters.sums.row(freed);
    clusters.sums.row(freed).setZero();
    clusters.sizes[joined] += std::exchange(clusters.sizes[freed], 0);
    std::vector<float> new_labels(count_);
    std::ranges::iota(new_labels, 0);
    new_labels[freed] = static_cast<float>(joined);
    std::vector<float> least(count_, negligible());
    least[joined] = least[freed] = INFINITY;
    std::vector<float> spreads(points_.rows);
    for_each_point([&](std::size_t i) {
      const auto own = static_cast<std::uint32_t>(clusters.labels[i]);
      const auto spread = static_cast<float>((point(i) - centres.row(own)).squaredNorm());
      spreads[i] = spread * static_cast<float>(spread > least[own]);
      clusters.labels[i] = new_labels[own];
    });
    const std::size_t far = drawn(spreads, std::accumulate(spreads.begin(), spreads.end(), 0.0), random);
    if (spreads[far] == 0) return false;
    const auto cut = static_cast<std::size_t>(clusters.labels[far]);
    const Eigen::RowVectorXd direction = point(far) - centres.row(cut);
    std::vector<std::uint8_t> leaves(points_.rows);
    for_each_point([&](std::size_t i) {
      leaves[i] = clusters.labels[i] == cut && (point(i) - centres.row(cut)).dot(direction) > 0 ? 1 : 0;
    });
    for (std::size_t i = 0; i < points_.rows; ++i) {
      if (leaves[i] != 0) move(clusters, i, freed);
    }
    return clusters.sizes.minCoeff() > 0;
  }

 private:
  using Point = Eigen::Map<const Eigen::RowVectorXf>;
  [[nodiscard]] Point::CastXpr<double>::Type point(std::size_t i) const {
    return Point(points_.row(i), points_.columns).cast<double>();
  }

  /// Points that rounding alone has parted.
  [[nodiscard]] float negligible() const { return static_cast<float>(1e-10 * total_ / points_.rows); }

  void add(Clusters& clusters, std::size_t i, double times) const {
    const auto own = static_cast<std::size_t>(clusters.labels[i]);
    clusters.sums.row(own) += times * point(i);
    clusters.sizes[own] += times;
  }

  void move(Clusters& clusters, std::size_t i, float to) const {
    add(clusters, i, -1);
    clusters.labels[i] = to;
    add(clusters, i, 1);
  }

  /// They lie far apart, so they are fetched ahead.
  void move_those_that_gain(Clusters& clusters, std::span<const PointMove> moves) const {
    constexpr std::size_t ahead = 12;
    for (std::size_t later = ahead; const auto [i, to] : moves) {
      __builtin_prefetch(points_.row(moves[std::min(later++, moves.size() - 1)].point));
      if (gains(clusters, i, to)) move(clusters, i, to);
    }
  }

  template <class Visit>
  void for_each_point(Visit visit) {
    team_.for_parts(points_.rows, 1 << 13, [&](std::size_t first, std::size_t count, int) {
      for (std::size_t i = first; i < first + count; ++i) visit(i);
    });
  }

  [[nodiscard]] bool gains(const Clusters& clusters, std::size_t i, float to) const {
    const auto cost = [&](float label, double change) {
      const auto own = static_cast<std::size_t>(label);
      const double size = clusters.sizes[own];
      return (point(i) * size - clusters.sums.row(own)).squaredNorm() / (size * (size + change));
    };
    return clusters.sizes[static_cast<std::size_t>(clusters.labels[i])] > 1 &&
           cost(to, 1) < cost(clusters.labels[i], -1);
  }

  const Block& points_;
  const SolverOptions& options_;
  std::size_t count_;
  Team team_;
  PointTiles tiles_;
  Block lengths_;  ///< By candidate seed.
  double total_ = 0;
};

}  // namespace

std::vector<std::uint32_t> search_clusters(const Block& points, const SolverOptions& options,
                                           const Resources& resources) {
  Search search(points, options, resources.threads);
  std::optional<Clusters> best;
  const std::size_t tries = (options.components < 3 ? 1 : 3) * options.restarts;
  for (std::size_t i = 0; i < tries; ++i) {
    resources.progress("k-means starts", i, tries);
    const Random random(options.seed, Stream::factor, 3 + i);
    const bool fresh = i < options.restarts;
    std::optional<Clusters> tried = fresh ? search.seeded(random) : best;
    if (!tried && !best) return {};
    if (!tried || (!fresh && !search.rearrange(*tried, random))) continue;
    search.settle(*tried, options.tolerance * (fresh ? 1 : 0.5));
    if (!best || tried->explained() > best->explained()) best = std::move(tried);
  }
  search.settle(*best, 0.01 * options.tolerance);
  return {best->labels.begin(), best->labels.begin() + points.rows};
}

}  // namespace metavox
