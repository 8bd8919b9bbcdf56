#include "host/factor/survey.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/factor/saved_loop.hpp"

namespace metavox {
namespace {

/// Pairs components off, the most alike first, and returns the pairs' correlations without their signs.
Vector matched_correlations(const Workspace& space, const Vectors& first, const Vectors& second) {
  const Block ones = space.filled(first.length(), 1);
  const auto standardized = [&](const Vectors& vectors) {
    const Block block = space.from_columns(vectors.values, vectors.count);
    space.combine(ones, -space.cross(ones, block) / block.rows, block, Output::add);
    return space.scaled(block, inverses(space.dots(block, block).cwiseSqrt()));
  };
  Small alike = space.cross(standardized(first), standardized(second)).cwiseAbs();
  Vector matched(first.count);
  for (double& correlation : matched) {
    Eigen::Index row = 0;
    Eigen::Index column = 0;
    correlation = std::min(alike.maxCoeff(&row, &column), 1.0);
    alike.row(row).fill(-1);
    alike.col(column).fill(-1);
  }
  return matched;
}

std::array<std::vector<ScaledRow>, 2> halves_of(std::span<const std::uint32_t> studies, Random random) {
  const std::size_t count = std::ranges::max(studies) + 1;
  if (count < 2) throw InputError("--ranks splits the studies in two, but there is only one");
  const std::vector<std::uint32_t> order = random.indices(count, count);
  std::array<std::vector<ScaledRow>, 2> halves;
  for (std::uint32_t unit = 0; unit < studies.size(); ++unit) halves[order[studies[unit]] % 2].push_back({unit});
  return halves;
}

}  // namespace

std::vector<RankQuality> survey_ranks(const Workspace& space, const Operator& whole, const MatrixOf& part,
                                      std::span<const std::uint32_t> studies, FactorOptions options,
                                      std::span<const std::size_t> ranks, std::size_t splits) {
  std::vector<RankQuality> survey;
  const auto factors_of = [&](const Operator& matrix, std::size_t rank, std::string_view what) {
    options.solver.components = rank;
    try {
      return factorize(space, matrix, options);
    } catch (const InputError& error) {
      throw InputError("--ranks {}, on {}: {}", rank, what, error.what());
    }
  };
  for (const std::size_t rank : ranks) {
    const std::vector<double> found = remembered(space, fmt::format("rank-{}", rank), [&] {
                                        const Factors factors = factors_of(whole, rank, "all rows");
                                        return WorkRecord::of({factors.errors.back(), factors.converged ? 1.0 : 0.0});
                                      }).get<double>("values");
    survey.push_back({rank, found.at(0), 0, 0, found.at(1) != 0});
  }
  for (std::size_t split = 0; split < splits; ++split) {
    const auto halves = halves_of(studies, {options.solver.seed, Stream::subsample, split});
    std::vector<Operator> matrices;
    const auto compare = [&](std::size_t rank) {
      if (matrices.empty()) matrices = {part(halves[0]), part(halves[1])};
      const Factors first = factors_of(matrices[0], rank, "half of the rows");
      const Factors second = factors_of(matrices[1], rank, "half of the rows");
      const Vector matched = matched_correlations(space, first.model.components, second.model.components);
      return WorkRecord::of({matched.mean(), matched.minCoeff(), first.converged && second.converged ? 1.0 : 0.0});
    };
    for (RankQuality& quality : survey) {
      const std::vector<double> found =
          remembered(space, fmt::format("split-{}-rank-{}", split, quality.components), [&] {
            return compare(quality.components);
          }).get<double>("values");
      quality.stability += found.at(0) / splits;
      quality.least_stability += found.at(1) / splits;
      quality.converged &= found.at(2) != 0;
    }
  }
  return survey;
}

Bush bush_of(std::span<const Vectors> loadings) {
  Bush bush;
  std::vector<std::uint32_t> winners_below;
  Vector lengths_below;
  for (std::size_t level = 1; level <= loadings.size(); ++level) {
    const Vectors& own = loadings[level - 1];
    const std::size_t first = bush.nodes.size();
    for (std::size_t i = 1; i <= level; ++i) bush.nodes.push_back({level, i, 0, 0, 1});
    const std::vector<std::uint32_t> winners = own.winners();
    Vector lengths = Vector::Zero(level);
    Small similarities = Small::Zero(level, level - 1);
    for (std::size_t row = 0; row < winners.size(); ++row) {
      if (winners[row] == 0) continue;
      const std::size_t i = winners[row] - 1;
      const double value = own[i][row];
      ++bush.nodes[first + i].rows;
      bush.nodes[first + i].load += value;
      lengths[i] = std::hypot(lengths[i], value);
      if (level > 1 && winners_below[row] > 0)
        similarities(i, winners_below[row] - 1) += value * loadings[level - 2][winners_below[row] - 1][row];
    }
    similarities = inverses(lengths).asDiagonal() * similarities * inverses(lengths_below).asDiagonal();
    std::vector<std::pair<double, std::size_t>> pulls;
    for (std::size_t i = 0; i < level; ++i) {
      double pull = 0;
      for (std::size_t parent = 0; parent + 1 < level; ++parent) {
        if (similarities(i, parent) == 0) continue;
        bush.links.push_back({level, i + 1, parent + 1, similarities(i, parent)});
        pull += similarities(i, parent) / similarities.row(i).sum() * bush.nodes[first - (level - 1) + parent].position;
      }
      pulls.emplace_back(pull, i);
    }
    std::ranges::sort(pulls);
    for (std::size_t place = 0; place < level; ++place) bush.nodes[first + pulls[place].second].position = place + 1;
    winners_below = winners;
    lengths_below = lengths;
  }
  return bush;
}

}  // namespace metavox
