#include "host/meta/main_effect.hpp"

#include <fmt/format.h>

#include <cmath>

#include "host/inference/normal.hpp"
#include "host/strings.hpp"
#include "kernels/common/tfce.hpp"
#include "kernels/cpu/observed_field.hpp"

namespace metavox {
namespace {

SumNull voxel_null_of(const FociField& field, int threads) {
  // A few experiments make a lumpy distribution, which finer bins follow more closely.
  const FocusKernels& kernels = field.kernels;
  const double step =
      kernels.are_spheres() ? kernels.sphere_unit : kernels.peak_value / std::max(500U, 4000 / kernels.experiments());
  return {field_histograms(field.domain, kernels, field.starts, step, threads), step, std::ranges::max(field.values),
          kernels.are_spheres(), threads};
}

/// The greatest float from 0 to 2^24 that passes a test which, once failed, fails for all greater ones.
template <class Passes>
float greatest_passing(Passes passes) {
  std::uint32_t low = 0;
  for (std::uint32_t end = bits_of_float(0x1p24F) + 1; end - low > 1;) {
    const std::uint32_t middle = low + (end - low) / 2;
    (passes(float_from_bits(middle)) ? low : end) = middle;
  }
  return float_from_bits(low);
}

ClusterRule rule_of(const MainEffectModel& model, const InferenceOptions& options) {
  if (model.kernels.are_spheres()) {
    const float unit = model.kernels.sphere_unit;
    const float top =
        greatest_passing([&](float value) { return model.log_p_of(value) >= std::log(options.cluster_forming_p); });
    // No unit is finer than this, and subsamples that pool their nulls need one scale.
    return {std::floor(top / unit) * unit, 0x1p11, FieldKind::plain, options.connectivity};
  }
  // The whole mask's mass fits in 62 bits.
  return {static_cast<float>(model.voxel_null.value_at(options.cluster_forming_p)),
          std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(model.domain.voxels))), FieldKind::hazard,
          options.connectivity};
}

/// Up to the data's highest z, and to one that no permutation will reach.
std::vector<float> tfce_heights(const MainEffectModel& model) {
  const auto z_of = [&](float value) { return z_of_log_p(model.log_p_of(value)); };
  const double top = std::max(10.0, z_of(std::ranges::max(model.values)));
  std::vector<float> heights;
  for (int level = 1; level * tfce_step <= top && level <= max_tfce_levels; ++level)
    heights.push_back(greatest_passing([&](float value) { return z_of(value) <= level * tfce_step; }));
  return heights;
}

/// More would fall out of the caches. A sphere has a word for each place relative to a tile.
bool has_too_many_tables(const FocusKernels& kernels) {
  if (!kernels.are_spheres()) return kernels.axes.size() > 4096;
  double bytes = sizeof(std::uint64_t);
  for (const std::uint32_t axis : kernels.foci[0].axis) bytes *= 2 * (kernels.shapes[axis].width + brick_side);
  return bytes * static_cast<double>(kernels.distinct_kernels()) > 4.8e7;
}

double memory_needed(const FociSet& experiments, const Mask& mask, const MainEffectOptions& options, int threads) {
  const InferenceOptions& inference = options.inference;
  const auto foci = static_cast<double>(count_foci(experiments));
  double each = (inference.permutations == 0 ? 4.5 : 12.5) + 0.2 * threads;
  if (inference.correction == Correction::tfce) each += 35 + 12 * threads;
  if (is_fdr(inference.correction)) each += 20;
  return mask.size() * each + foci * (150 + 80.0 * threads) + 4e3 * static_cast<double>(experiments.size()) +
         100 * static_cast<double>(inference.permutations);
}

}  // namespace

MainEffectModel::MainEffectModel(const FociSet& experiments, const Mask& mask, const MainEffectOptions& options,
                                 int threads)
    : FociField(experiments, mask, options.kernel, threads),
      voxel_null(voxel_null_of(*this, threads)),
      rule(rule_of(*this, options.inference)) {
  if (options.inference.correction == Correction::tfce) heights = tfce_heights(*this);
  for (int steps = 8; steps >= (kernels.are_spheres() ? 1 : 8) && has_too_many_tables(null(0).kernels); steps /= 2)
    rounded_kernels = PlacedKernels(experiments, mask.grid(), mask.runs(), options.kernel, steps).kernels;
}

double MainEffectModel::log_p_of(float value) const {
  if (!kernels.are_spheres()) return voxel_null.log_p(value);
  return voxel_null.log_p_of_whole(std::floor(value / kernels.sphere_unit) * kernels.sphere_unit);
}

Inference MainEffectModel::infer(NullRun run, const Mask& mask, const InferenceOptions& options, int threads) const {
  Inference inference;
  if (!run.summaries.empty()) inference.add_null(std::move(run), observed(mask), options);
  inference.adjust(mask, [&](std::size_t voxel) { return log_p(voxel); }, options, threads);
  inference.add_discoveries(observed(mask), options);
  return inference;
}

MainEffect main_effect(const FociSet& experiments, const Mask& mask, const MainEffectOptions& options,
                       const Resources& resources) {
  resources.require_memory(memory_needed(experiments, mask, options, resources.threads),
                           fmt::format("an analysis of {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  MainEffect result{MainEffectModel(experiments, mask, options, resources.threads)};
  // The null would put every focus inside the mask, and the data have put none within reach of it.
  if (!options.may_miss_mask) result.model.require_reach();
  const InferenceOptions& inference = options.inference;
  NullRun run = inference.permutations > 0
                    ? run_null(result.model.null(inference.seed), inference.permutations, resources)
                    : NullRun();
  result.inference = result.model.infer(std::move(run), mask, inference, resources.threads);
  return result;
}

}  // namespace metavox
