#include "host/projection/two_way.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "host/errors.hpp"
#include "host/factor/factorize.hpp"
#include "host/learning/features.hpp"
#include "host/projection/plane.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::projection {
namespace {

/// By k-means, with the first row in 0.
std::vector<int> halves(const Workspace& space, const Matrix& rows, std::uint64_t seed) {
  std::vector<int> sides(rows.rows());
  const auto is_as_first = [&](std::uint32_t i) {
    return std::ranges::equal(rows[i], rows[0], [](double a, double b) { return std::abs(a - b) < 1e-5; });
  };
  if (std::ranges::all_of(count_to(rows.rows()), is_as_first)) return sides;
  const Block block =
      space.block_of(rows.rows(), rows.columns, [&](std::size_t i, std::size_t k) { return rows[i][k]; });
  Operator matrix = dense_operator(space, block);
  set_row_squares(matrix, squares_of(rows));
  const Rows winners = factorize(space, matrix, {FactorMethod::kmeans, {.components = 2, .restarts = 10, .seed = seed}})
                           .loadings.winners();
  std::ranges::transform(winners, sides.begin(), [&](std::uint32_t own) { return own != winners[0] ? 1 : 0; });
  return sides;
}

/// The third of the columns that are most like "1 on one cell and 0 on the other", and the third most like its reverse.
Rows most_telling(const Matrix& by_column, const Rows& columns, std::span<const int> cells) {
  std::array<std::vector<double>, 2> cosines;
  for (const std::uint32_t column : columns) {
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] < 0) continue;
      sums[cells[i]] += by_column[column][i];
      sums[2] += by_column[column][i] * by_column[column][i];
    }
    for (const int cell : {0, 1}) cosines[cell].push_back(sums[2] > 0 ? sums[cell] / std::sqrt(sums[2]) : 0);
  }
  Rows kept;
  std::ranges::set_union(learning::highest(cosines[0], divide_up<std::size_t>(columns.size(), 3)),
                         learning::highest(cosines[1], divide_up<std::size_t>(columns.size(), 3)),
                         std::back_inserter(kept));
  for (std::uint32_t& own : kept) own = columns[own];
  return kept;
}

std::vector<TwoWay::Round> rounds_of(const Matrix& table, std::uint64_t seed) {
  constexpr std::size_t most_rounds = 20, few_columns = 100;
  const Workspace space(Resources(), 0);
  const Matrix by_column = with_standard_rows(table.transposed());
  const Rows rows = count_to(table.rows());
  Rows columns = count_to(table.columns);
  std::erase_if(columns, [&](std::uint32_t k) { return std::ranges::max(by_column[k]) == 0; });
  if (columns.size() < 3) throw InputError("two-way clustering needs three columns that vary");
  const auto on = [&](const Rows& some) { return by_column.part(some, rows).transposed(); };
  std::vector<TwoWay::Round> rounds;
  for (bool is_last = false;;) {
    const std::vector<int> sides = halves(space, by_column.part(columns, rows), seed);
    std::array<Rows, 2> groups;
    for (std::size_t k = 0; k < columns.size(); ++k) groups[sides[k]].push_back(columns[k]);
    TwoWay::Round& round = rounds.emplace_back(TwoWay::Round{groups[0], halves(space, on(columns), seed), NAN, {}});
    round.columns.insert(round.columns.end(), groups[1].begin(), groups[1].end());
    const Matrix ordered = on(round.columns);
    const std::vector<Point> axes = harmonic_axes(ordered.columns, 1);
    for (const std::uint32_t i : rows) round.points.push_back(along(axes, ordered[i]));
    if (is_last || groups[1].empty() || rounds.size() > most_rounds ||
        (rounds.size() > 1 && columns.size() <= few_columns))
      return rounds;

    // Of the two pairs of opposite cells, the one with more rows.
    std::vector<int> cells = halves(space, on(groups[0]), seed);
    const std::vector<int> other = halves(space, on(groups[1]), seed);
    const auto same =
        static_cast<std::size_t>(std::ranges::count_if(rows, [&](std::uint32_t i) { return cells[i] == other[i]; }));
    for (const std::uint32_t i : rows) cells[i] = (cells[i] == other[i]) == (2 * same >= rows.size()) ? cells[i] : -1;
    round.coverage = static_cast<double>(std::max(same, rows.size() - same)) / static_cast<double>(rows.size());
    if (!std::ranges::contains(cells, 0) || !std::ranges::contains(cells, 1)) return rounds;
    const Rows kept = most_telling(by_column, columns, cells);
    if (kept.size() < 3 || kept.size() == columns.size()) return rounds;
    columns = kept;
    is_last = round.coverage >= 0.9;
  }
}

/// From the counts of a table of two by two.
double adjusted_rand(const std::array<double, 4>& counts) {
  const auto pairs = [](double count) { return count * (count - 1) / 2; };
  const auto [a, b, c, d] = counts;
  const double across = pairs(a + b) + pairs(c + d);
  const double down = pairs(a + c) + pairs(b + d);
  const double expected = across * down / pairs(a + b + c + d);
  return across + down > 2 * expected
             ? (pairs(a) + pairs(b) + pairs(c) + pairs(d) - expected) / ((across + down) / 2 - expected)
             : 1;
}

}  // namespace

TwoWay two_way_clustering(const Matrix& table, std::size_t subsamples, std::uint64_t seed, const Resources& resources) {
  if (table.rows() < 5) throw InputError("two-way clustering needs five rows");
  TwoWay found{rounds_of(table, seed)};
  const std::vector<int>& split = found.rounds.back().split;
  std::vector<std::array<double, 2>> tallies(split.size());
  std::vector<double> indices(subsamples);
  std::mutex mutex;
  std::size_t done = 0;
  resources.progress("Subsamples", 0, subsamples);
  parallel_for(resources.threads, subsamples, [&](std::size_t index, int) {
    const Rows rows = Random(seed, Stream::subsample, index).indices(split.size(), 4 * split.size() / 5);
    const std::vector<int> own = rounds_of(table.part(rows, count_to(table.columns)), seed).back().split;
    std::array<double, 4> counts{};
    for (std::size_t i = 0; i < rows.size(); ++i) ++counts[2 * split[rows[i]] + own[i]];
    indices[index] = adjusted_rand(counts);
    const bool is_swapped = counts[0] + counts[3] < counts[1] + counts[2];
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < rows.size(); ++i) ++tallies[rows[i]][(own[i] != split[rows[i]]) == is_swapped ? 0 : 1];
    resources.progress("Subsamples", ++done, subsamples);
  });
  found.stability = std::accumulate(indices.begin(), indices.end(), 0.0) / static_cast<double>(subsamples);
  for (const auto& [agreed, differed] : tallies) found.agreement.push_back(agreed / (agreed + differed));
  return found;
}

}  // namespace metavox::projection
