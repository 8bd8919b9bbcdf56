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
std::vector<float> similarities(const Workspace& space, const Operator& rows, std::span<const std::uint32_t> chosen,
                                const Block& maps) {
  const Block picks = Block::zeros(rows.rows, maps.columns);
  for (std::size_t i = 0; i < chosen.size(); ++i) picks.row(chosen[i])[i] = 1;
  rows.apply(Side::transposed, space.algebra().put(picks), maps);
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
  return similarities(space, rows, std::array{static_cast<std::uint32_t>(row)}, space.zeros(rows.columns, 1));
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

void for_each_similarity(const Workspace& space, const Operator& rows, std::span<const std::uint32_t> chosen,
                         const std::function<void(std::uint32_t, std::span<const float>)>& take) {
  const Block maps = space.zeros(rows.columns, 64);
  for (std::size_t first = 0; first < chosen.size(); first += maps.columns) {
    space.resources.progress("Neighbours", first, chosen.size());
    const std::span batch = chosen.subspan(first, std::min(maps.columns, chosen.size() - first));
    const std::vector<float> cosines = similarities(space, rows, batch, maps);
    for (std::size_t i = 0; i < batch.size(); ++i) take(batch[i], std::span(cosines).subspan(i * rows.rows, rows.rows));
  }
  space.resources.progress("Neighbours", chosen.size(), chosen.size());
}

std::vector<Neighbour> neighbours(const Workspace& space, const Operator& rows, std::size_t each) {
  std::vector<std::uint32_t> filled;
  for (std::uint32_t row = 0; each > 0 && row < rows.rows; ++row) {
    if (rows.row_squares[row] > 0) filled.push_back(row);
  }
  std::vector<Neighbour> found;
  for_each_similarity(space, rows, filled, [&](std::uint32_t row, std::span<const float> own) {
    const auto counts = [&](std::size_t other) { return other != row && rows.row_squares[other] > 0; };
    for (std::uint32_t rank = 0; const std::uint32_t other : greatest(own, each, counts))
      found.push_back({row, ++rank, other, own[other]});
  });
  return found;
}

std::vector<std::uint32_t> greatest(std::span<const float> values, std::size_t count,
                                    const std::function<bool(std::size_t)>& takes_part) {
  const auto is_before = [&](std::uint32_t a, std::uint32_t b) {
    return values[a] != values[b] ? values[a] > values[b] : a < b;
  };
  std::vector<std::uint32_t> kept;  // A heap with the weakest on top.
  for (std::uint32_t i = 0; count > 0 && i < values.size(); ++i) {
    if ((kept.size() == count && !(values[i] > values[kept[0]])) || !takes_part(i)) continue;
    if (kept.size() == count) {
      std::ranges::pop_heap(kept, is_before);
      kept.pop_back();
    }
    kept.push_back(i);
    std::ranges::push_heap(kept, is_before);
  }
  std::ranges::sort(kept, is_before);
  return kept;
}

}  // namespace metavox
