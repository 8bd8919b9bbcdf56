#include "host/parcellation/model.hpp"

#include <algorithm>

namespace metavox {

Observations Observations::some(std::span<const std::uint32_t> chosen) const {
  Observations part{features, subjects};
  for (const std::size_t row : chosen) {
    std::copy_n(&values[row * features], features, std::back_inserter(part.values));
    part.subject_of.push_back(subject_of[row]);
    if (!voxels.empty()) part.voxels.push_back(voxels[row]);
  }
  return part;
}

std::vector<Neighbours> neighbours_of(std::span<const Int3> voxels, std::span<const std::uint32_t> subject_of) {
  constexpr int axis_bits = 16;
  const auto count = static_cast<std::uint32_t>(voxels.size());
  std::vector<std::pair<std::uint64_t, std::uint32_t>> keys;
  for (std::uint32_t row = 0; row < count; ++row) {
    std::uint64_t key = subject_of[row];
    for (int axis = 2; axis >= 0; --axis) key = key << axis_bits | static_cast<std::uint64_t>(voxels[row][axis]);
    keys.emplace_back(key, row);
  }
  std::ranges::sort(keys);
  std::vector<Neighbours> all(count, {count, count, count, count, count, count});
  for (int axis = 0; axis < 3; ++axis) {
    auto next = keys.begin();
    for (const auto& [key, row] : keys) {
      const std::uint64_t wanted = key + (std::uint64_t{1} << (axis_bits * axis));
      while (next != keys.end() && next->first < wanted) ++next;
      if (next == keys.end() || next->first != wanted) continue;
      all[row][2 * axis] = next->second;
      all[next->second][2 * axis + 1] = row;
    }
  }
  return all;
}

MixtureModel::MixtureModel(const Observations& observations, const ModelOptions& how)
    : options(how),
      kind(how.fixed_count > 0         ? Kind::finite
           : observations.subjects > 1 ? Kind::hierarchical
                                       : Kind::dirichlet),
      prior(observations.features, observations.rows(), how.gaussians),
      origins(observations.rows()),
      subject_sizes(observations.subjects) {
  const bool is_spatial = how.spatial != 0;
  const auto segment_of = [&](std::uint32_t row) {
    const Int3 at = is_spatial ? observations.voxels[row] : Int3{};
    return std::pair(static_cast<std::uint32_t>(at[0] + at[1] + at[2]) % 2, observations.subject_of[row]);
  };
  std::iota(origins.begin(), origins.end(), 0);
  std::ranges::stable_sort(origins, {}, segment_of);
  Observations sorted = observations.some(origins);
  for (float& value : sorted.values) value = static_cast<float>(std::nearbyint(value / feature_step) * feature_step);
  problem = {sorted.features, sorted.subjects, std::move(sorted.values), std::move(sorted.subject_of)};
  if (is_spatial) problem.neighbours = neighbours_of(sorted.voxels, problem.subject_of);
  for (std::uint32_t row = 0; row < origins.size(); ++row) {
    const auto [colour, subject] = segment_of(origins[row]);
    if (row == 0 || segment_of(origins[row - 1]) != std::pair(colour, subject))
      problem.segments.push_back({row, row, subject, colour});
    ++problem.segments.back().end;
    ++subject_sizes[subject];
  }
}

std::vector<Slot> MixtureModel::in_given_order(std::span<const Slot> labels) const {
  std::vector<Slot> given(origins.size());
  for (std::size_t row = 0; row < origins.size(); ++row) given[origins[row]] = labels[row];
  return given;
}

}  // namespace metavox
