#pragma once
// A permutation test in which every voxel has a null of its own: contrasts and SCALE.

#include "host/inference/inference.hpp"

namespace metavox {

/// A test's fields on some of the mask's voxels.
struct TallyFields {
  std::shared_ptr<const void> owner;  ///< Of all that the next two refer to.
  const Domain& domain;
  decltype(TallyNull::fields) fields;
  double greatest;     ///< No statistic is greater.
  double focus_value;  ///< The statistic's change under one typical focus.
};

struct TallyPlan {
  using Make = std::function<TallyFields(std::span<const VoxelRun>)>;

  Make fields;
  Make floor{};  ///< A second null, whose maxima of the statistic a voxel must pass too.
  int sides = 2;
  bool negated = false;       ///< Whether low values of the fields are the first direction.
  bool standardized = false;  ///< Whether the voxel level compares z, not the statistic.
  bool forms_clusters = true;
};

struct TallyResult {
  TallyResult() = default;
  TallyResult(TallyResult&&) = default;
  TallyResult& operator=(TallyResult&&) = default;

  /// The one-sided p of the more extreme direction: negative if that is the second.
  [[nodiscard]] double signed_p(std::size_t voxel) const {
    return signed_counts[voxel] / (1.0 + static_cast<double>(permutations));
  }

  /// Over all directions.
  [[nodiscard]] double p(std::size_t voxel) const { return std::min(1.0, sides * std::abs(signed_p(voxel))); }
  [[nodiscard]] double z(std::size_t voxel) const;

  std::size_t permutations = 0;
  int sides = 0;
  std::vector<std::int32_t> signed_counts;
  std::array<std::vector<float>, 2> values;  ///< By direction: what the null's maxima are compared with.
  Inference inference;                       ///< It refers to `values`, so a result cannot be copied.
};

TallyResult tally_test(const TallyPlan& plan, const Mask& mask, const InferenceOptions& options,
                       const Resources& resources);

/// In bytes.
double tally_memory(const Mask& mask, const InferenceOptions& options, const Resources& resources);

}  // namespace metavox
