#pragma once
// Where two groups of experiments differ, by ALE or by MKDA's chi-square.

#include "host/inference/label_design.hpp"
#include "host/inference/tally_test.hpp"
#include "host/inference/two_by_two.hpp"
#include "host/meta/field.hpp"

namespace metavox {

struct GroupContrastOptions {
  enum class Test {
    permutation,  ///< Labels shuffled within blocks.
    gingerale,    ///< Labels shuffled freely, and no clusters formed: see within_main_effects.
    balanced,     ///< The mean difference of equal subsamples, against foci put anywhere.
  };

  KernelChoice kernel{};
  ShuffleOptions shuffles{};
  Test test = Test::permutation;
  std::size_t balanced_size = 0;
};

struct GroupContrast {
  /// For spheres.
  [[nodiscard]] TwoByTwo table(std::size_t voxel) const {
    const double a = fields[0].kernels.experiments();
    return {fields[0].values[voxel], fields[0].values[voxel] + fields[1].values[voxel], a,
            a + fields[1].kernels.experiments()};
  }

  /// For ALE: a less b.
  [[nodiscard]] double difference(std::size_t voxel) const {
    return one_minus_exp_neg(shares[0] * fields[0].values[voxel]) -
           one_minus_exp_neg(shares[1] * fields[1].values[voxel]);
  }

  std::array<FociField, 2> fields;
  std::array<float, 2> shares{1, 1};  ///< Of each group in a balanced subsample.
  std::string shortage{};             ///< As LabelDesign gives it.
  TallyResult test{};                 ///< Empty without permutations.
};

GroupContrast group_contrast(const FociSet& a, const FociSet& b, const Mask& mask, const GroupContrastOptions& options,
                             const Resources& resources);

/// The size that JALE gives the subsamples of groups whose smaller has this many experiments.
std::size_t default_balanced_size(std::size_t smaller);

/// Replaces a test's corrections by GingerALE's convention: each direction's uncorrected p, inside the main effect of
/// the group that it favours, in clusters of at least a given volume.
void within_main_effects(TallyResult& test, const std::array<Survivors, 2>& main_effects, const Mask& mask,
                         const InferenceOptions& options, double min_volume);

}  // namespace metavox
