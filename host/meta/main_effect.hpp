#pragma once
// Where one set of experiments converges: ALE, MKDA and KDA against foci put anywhere in the mask.

#include "host/inference/inference.hpp"
#include "host/inference/sum_null.hpp"
#include "host/meta/field.hpp"

namespace metavox {

struct MainEffectOptions {
  KernelChoice kernel{};
  InferenceOptions inference{};
  bool may_miss_mask = false;  ///< For a part of the user's experiments, having no focus near the mask is no error.
};

/// All that follows from the foci alone. A null of any length can be drawn from it.
struct MainEffectModel : FociField {
  MainEffectModel(const FociSet& experiments, const Mask& mask, const MainEffectOptions& options, int threads);

  [[nodiscard]] RelocationNull null(std::uint64_t seed) const {
    return {domain, rounded_kernels ? *rounded_kernels : kernels, rule, seed, true, heights};
  }

  [[nodiscard]] Observed observed(const Mask& mask) const {
    return {mask, domain, rule, values, values, heights, values};
  }

  [[nodiscard]] double log_p_of(float value) const;
  [[nodiscard]] double log_p(std::size_t voxel) const { return log_p_of(values[voxel]); }

  /// What survives, given the null's summaries. FDR needs none.
  [[nodiscard]] Inference infer(NullRun run, const Mask& mask, const InferenceOptions& options, int threads) const;

  SumNull voxel_null;
  ClusterRule rule;
  std::vector<float> heights;                   ///< For TFCE.
  std::optional<FocusKernels> rounded_kernels;  ///< For the null, if exact offsets need too many tables.
};

struct MainEffect {
  MainEffectModel model;
  Inference inference{};
};

MainEffect main_effect(const FociSet& experiments, const Mask& mask, const MainEffectOptions& options,
                       const Resources& resources);

}  // namespace metavox
