#pragma once
// How alike rows are. Each function takes a matrix whose rows have unit length, or are empty.

#include "host/factor/operator.hpp"

namespace metavox {

/// The cosine of each row with a map over the columns.
std::vector<float> similarity_to_map(const Workspace& space, const Operator& rows, std::span<const float> map);
std::vector<float> similarity_to_row(const Workspace& space, const Operator& rows, std::size_t row);

/// 1 less each row's cosine with the sum of all the others.
std::vector<float> novelty(const Workspace& space, const Operator& rows);

struct Neighbour {
  std::uint32_t row, rank, other;
  float similarity;
};

/// Calls take(row, its cosine with every row) for some rows, in order.
void for_each_similarity(const Workspace& space, const Operator& rows, std::span<const std::uint32_t> chosen,
                         const std::function<void(std::uint32_t, std::span<const float>)>& take);

/// The nearest few for each row that is not empty.
std::vector<Neighbour> neighbours(const Workspace& space, const Operator& rows, std::size_t each);

/// The indices of the greatest few, by falling value, among those that pass a test.
std::vector<std::uint32_t> greatest(std::span<const float> values, std::size_t count,
                                    const std::function<bool(std::size_t)>& takes_part);

}  // namespace metavox
