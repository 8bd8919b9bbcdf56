#include "host/inference/inference.hpp"

#include <cmath>

#include "host/inference/fdr.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {

void Inference::add_survivors(Survivors own) {
  survivors ? survivors->add_negative(own) : void(survivors = std::move(own));
}

void Inference::add_side(std::vector<NullSummary> summaries, const Observed& observed, const InferenceOptions& options,
                         int side_count) {
  const FweResult& fwe = sides.emplace_back(std::move(summaries), observed, side_count);
  if (is_fdr(options.correction)) return;
  if (options.correction == Correction::voxel || options.correction == Correction::tfce) {
    const bool enhanced = options.correction == Correction::tfce;
    const MaxNull<float>& null = enhanced ? fwe.max_tfce : fwe.max_value;
    return add_survivors(observed.above(enhanced ? fwe.tfce : observed.values,
                                        null.critical(options.alpha).value_or(std::numeric_limits<float>::infinity()),
                                        [&](float score) { return null.p(score); }));
  }
  const std::vector<double>& p =
      options.correction == Correction::cluster_size ? fwe.size_p_of_label : fwe.mass_p_of_label;
  Survivors own(
      fwe.formed, observed.mask, observed.values,
      [&](std::size_t voxel) { return observed.rule.statistic(observed.values[voxel]); }, p, options.alpha);
  own.min_p = std::ranges::min(p);
  add_survivors(std::move(own));
}

void Inference::add_null(NullRun made, const Observed& observed, const InferenceOptions& options) {
  add_side(std::move(made.summaries), observed, options, 1);
  run = {{}, made.device, made.seconds};
}

void Inference::adjust(const Mask& mask, const std::function<double(std::size_t)>& log_p,
                       const InferenceOptions& options, int threads) {
  if (!is_fdr(options.correction)) return;
  fdr_log_p.resize(mask.size());
  parallel_for(threads, mask.runs().size(), [&](std::size_t i, int) {
    const VoxelRun& own = mask.runs()[i];
    for (std::size_t voxel = own.first; voxel < own.first + own.length; ++voxel)
      fdr_log_p[voxel] = static_cast<float>(log_p(voxel));
  });
  adjust_for_fdr(fdr_log_p, mask.size(), options.correction == Correction::fdr_dependent);
}

void Inference::add_discoveries(const Observed& observed, const InferenceOptions& options,
                                const std::function<bool(std::size_t)>& is_own) {
  if (fdr_log_p.empty()) return;
  std::vector<float> scores(fdr_log_p.size());
  for (std::size_t voxel = 0; voxel < scores.size(); ++voxel) scores[voxel] = is_own(voxel) ? -fdr_log_p[voxel] : 0;
  Survivors own = observed.above(scores, static_cast<float>(-std::log(options.alpha)),
                                 [](float score) { return std::exp(-static_cast<double>(score)); });
  own.control = Survivors::Control::fdr;
  add_survivors(std::move(own));
}

}  // namespace metavox
