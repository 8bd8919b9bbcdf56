#include "host/factor/related.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"

namespace metavox {
namespace {

/// The lattice's error can take a cosine past its limits.
std::vector<float> as_cosines(std::vector<float> values) {
  for (float& value : values) value = std::clamp(value, -1.0F, 1.0F);
  return values;
}

/// For each of some rows, its cosine with every row.
std::vector<float> similarities(const Workspace& space, const Operator& rows, std::size_t first, const Block& maps) {
  const auto is_own = [&](std::size_t row, std::size_t i) { return row == first + i; };
  rows.apply(Side::transposed, space.block_of(rows.rows, maps.columns, is_own), maps);
  return as_cosines(space.columns_of(rows.times(space, maps)));
}

}  // namespace

std::vector<float> similarity_to_map(const Workspace& space, const Operator& rows, std::span<const float> map) {
  const auto value = [&](std::size_t i) { return std::isfinite(map[i]) ? map[i] : 0.0; };
  double square = 0;
  for (std::size_t i = 0; i < map.size(); ++i) square += value(i) * value(i);
  if (square == 0)
    throw InputError("the map is zero or missing all over the mask; check that both are in the same space");
  const Block unit =
      space.block_of(map.size(), 1, [&](std::size_t i, std::size_t) { return value(i) / std::sqrt(square); });
  return as_cosines(space.columns_of(rows.times(space, unit)));
}

std::vector<float> similarity_to_row(const Workspace& space, const Operator& rows, std::size_t row) {
  return similarities(space, rows, row, space.zeros(rows.columns, 1));
}

std::vector<float> novelty(const Workspace& space, const Operator& rows) {
  const Block sum = rows.times(space, space.filled(rows.rows, 1), Side::transposed);
  const double square = space.dots(sum, sum)[0];
  std::vector<float> scores = space.columns_of(rows.times(space, sum));
  for (float& score : scores)
    score =
        static_cast<float>(1 - std::clamp((score - 1) / std::sqrt(std::max(square - 2 * score + 1, 1e-3)), -1.0, 1.0));
  return scores;
}

std::vector<Neighbour> neighbours(const Workspace& space, const Operator& rows, std::size_t each) {
  std::vector<Neighbour> found;
  if (each == 0) return found;
  const Block maps = space.zeros(rows.columns, 64);
  for (std::size_t first = 0; first < rows.rows; first += maps.columns) {
    space.resources.progress("Neighbours", first, rows.rows);
    const std::vector<float> cosines = similarities(space, rows, first, maps);
    for (std::uint32_t row = first; row < std::min(first + maps.columns, rows.rows); ++row) {
      const std::span own = std::span(cosines).subspan((row - first) * rows.rows, rows.rows);
      const auto counts = [&](std::size_t other) {
        return other != row && rows.row_squares[other] * rows.row_squares[row] > 0;
      };
      for (std::uint32_t rank = 0; const std::uint32_t other : greatest(own, each, counts))
        found.push_back({row, ++rank, other, own[other]});
    }
  }
  return found;
}

std::vector<std::uint32_t> greatest(std::span<const float> values, std::size_t count,
                                    const std::function<bool(std::size_t)>& takes_part) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t i = 0; i < values.size(); ++i) {
    if (takes_part(i)) order.push_back(i);
  }
  count = std::min(count, order.size());
  std::ranges::partial_sort(order, order.begin() + count, {},
                            [&](std::uint32_t i) { return std::pair(-values[i], i); });
  order.resize(count);
  return order;
}

}  // namespace metavox
