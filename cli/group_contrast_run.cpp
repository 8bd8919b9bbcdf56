#include "cli/contrast_run.hpp"
#include "cli/inference_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/inference/normal.hpp"
#include "host/meta/conjunction.hpp"
#include "host/strings.hpp"
#include "io/results/meta_result.hpp"

namespace metavox {
namespace {

using Work = Methods::Work;
using Test = GroupContrastOptions::Test;

Test test_of(const Arguments& arguments, Method method) {
  const auto& name = arguments.get<std::string>("test");
  if (name == "local") throw InputError("--test local is for --method kde");
  if (name != "permutation" && method != Method::ale) throw InputError("--test {} is for --method ale", name);
  if (name == "balanced" && arguments.find<std::string>("correction").value_or("voxel") != "voxel")
    throw InputError("--test balanced is corrected at the voxel level");
  if (name == "gingerale" && arguments.count("permutations") == 0)
    throw InputError("--test gingerale needs permutations");
  return name == "gingerale" ? Test::gingerale : name == "balanced" ? Test::balanced : Test::permutation;
}

/// Each group's own analysis, as `ale` or `mkda` would make it.
struct MainEffects {
  MainEffects(const FociSet& a, const FociSet& b, const ContrastRun& run, const KernelChoice& kernel)
      : options{kernel, run.shuffles.inference, true} {
    options.inference.cluster_forming_p = InferenceOptions().cluster_forming_p;
    for (int i = 0; i < 2; ++i) {
      MainEffect effect = main_effect(i == 0 ? a : b, run.region.mask(), options, run.job.resources);
      survivors[i] = std::move(effect.inference.survivors.value());
      z[i].resize(run.region.mask().size());
      for (std::size_t voxel = 0; voxel < z[i].size(); ++voxel)
        z[i][voxel] = survivors[i].labels[voxel] > 0 ? static_cast<float>(z_of_log_p(effect.model.log_p(voxel))) : 0;
    }
  }

  MainEffectOptions options;
  std::array<Survivors, 2> survivors;
  std::vector<std::vector<float>> z{2};  ///< Thresholded.
};

class GroupContrastRun {
 public:
  GroupContrastRun(const Invocation& invocation, const KernelChoice& kernel, Test test)
      : run_(invocation, false, kernel.needs_subjects(),
             test == Test::balanced ? Correction::voxel : Correction::cluster_size),
        options_{kernel, run_.shuffles, test},
        min_volume_(invocation.arguments.find<double>("min-volume").value_or(0)) {
    // There the correction is that of the main effects.
    if (test == Test::gingerale) options_.shuffles.inference.correction = Correction::voxel;
    const std::size_t smaller = std::min(run_.groups[0].size(), run_.groups[1].size());
    options_.balanced_size =
        invocation.arguments.find<std::int64_t>("subsample-size").value_or(default_balanced_size(smaller));
    if (options_.balanced_size > smaller)
      throw InputError("--subsample-size is {}, but the smaller group has {}", options_.balanced_size,
                       count_of(smaller, "experiment"));
  }

  void run() {
    const Mask& mask = run_.region.mask();
    std::optional<MainEffects> effects;
    const GroupContrast contrast = analyse(run_.groups[0], run_.groups[1], effects);
    if (!effects && run_.job.arguments.flag("conjunction"))
      effects.emplace(run_.groups[0], run_.groups[1], run_, options_.kernel);
    run_.add_stability([&](const FociSet& a, const FociSet& b) {
      std::optional<MainEffects> own;
      return analyse(a, b, own).test.inference.survivors.value();
    });

    const Inference& inference = contrast.test.inference;
    if (!contrast.shortage.empty()) run_.job.findings.remark(contrast.shortage);
    for (int i = 0; i < 2; ++i) {
      if (std::ranges::max(contrast.fields[i].values) == 0)
        run_.job.findings.remark(fmt::format("--{}: no focus lies in or near the mask", "ab"[i]));
    }
    run_.job.note_if_too_few(contrast.test, run_.shuffles.inference);
    Result result = run_.result();
    add_group_contrast(result, contrast, run_.job.arguments.get<double>("prior"), run_.layout);
    if (inference.survivors) {
      const auto own = [&](int i) {
        return GroupContributions{
            run_.groups[i],
            contributions(run_.groups[i], contrast.fields[i], *inference.survivors, mask, run_.job.resources.threads)};
      };
      add_contributions(result, {own(0), own(1)}, *inference.survivors);
    }
    Methods methods = methods_of(inference);
    std::string details = summary(contrast);
    std::optional<Conjunction> conjunction;
    if (effects) {
      conjunction.emplace(effects->z, mask, run_.shuffles.inference.connectivity);
      add_conjunction(result, effects->z, *conjunction, run_.layout);
      details += describe(conjunction->survivors, "in both main effects", run_.layout,
                          [&](std::size_t voxel) { return conjunction->values[voxel]; });
      methods.main_effects(effects->options.inference);
      methods.add(fmt::format("The conjunction was the minimum of these main effects' thresholded maps {}.",
                              methods.cite({Work::nichols_2005})));
    }
    run_.publish(std::move(result), methods, details);
  }

 private:
  GroupContrast analyse(const FociSet& a, const FociSet& b, std::optional<MainEffects>& effects) const {
    GroupContrast contrast = group_contrast(a, b, run_.region.mask(), options_, run_.job.resources);
    if (options_.test == Test::gingerale)
      within_main_effects(contrast.test, effects.emplace(a, b, run_, options_.kernel).survivors, run_.region.mask(),
                          run_.shuffles.inference, min_volume_);
    return contrast;
  }

  [[nodiscard]] std::string summary(const GroupContrast& contrast) const {
    const Inference& inference = contrast.test.inference;
    const VoxelValue stat = [&](std::size_t voxel) {
      return options_.kernel.method == Method::ale ? contrast.difference(voxel)
                                                   : std::pow(contrast.table(voxel).z(), 2);
    };
    if (options_.test != Test::gingerale) return describe(inference, run_.layout, stat);
    return describe(inference.run, contrast.test.permutations) +
           describe(
               inference.survivors.value(),
               fmt::format("at uncorrected p < {} inside the main effects", run_.shuffles.inference.cluster_forming_p),
               run_.layout, stat);
  }

  [[nodiscard]] Methods methods_of(const Inference& inference) const {
    const InferenceOptions& options = run_.shuffles.inference;
    Methods methods = run_.methods();
    methods.kernel(run_.both(), options_.kernel, std::array{&run_.groups[0], &run_.groups[1]});
    if (options_.test == Test::balanced) {
      methods.add(
          fmt::format("The groups' ALE maps, averaged over all subsamples of {}, were subtracted {}; in each of {} "
                      "(seed {}) every focus was moved to a random voxel of the mask.",
                      count_of(options_.balanced_size, "experiment"), methods.cite({Work::frahm_2023}),
                      count_of(options.permutations, "permutation"), options.seed));
    } else {
      methods.add(
          options_.kernel.method == Method::ale
              ? fmt::format("The groups' ALE maps were subtracted {}.", methods.cite({Work::laird_2005}))
              : fmt::format("The groups' shares of such experiments were compared by the chi-square statistic {}.",
                            methods.cite({Work::yarkoni_2011})));
      methods.shuffles(options, options_.test == Test::gingerale ? 0 : run_.shuffles.block_size);
    }
    if (options_.test == Test::permutation) methods.voxel_thresholds(options, true);
    if (options_.test != Test::gingerale) {
      methods.correction(inference, run_.layout);
      return methods;
    }
    methods.add(fmt::format(
        "Differences at an uncorrected, one-sided p < {} were kept inside the favoured group's own main effect{}.",
        options.cluster_forming_p,
        min_volume_ > 0 ? fmt::format(", in clusters of at least {:g} mm3", min_volume_) : ""));
    methods.labels();
    return methods;
  }

  ContrastRun run_;
  GroupContrastOptions options_;
  double min_volume_;
};

}  // namespace

void run_group_contrast(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const Method method = arguments.get<std::string>("method") == "ale" ? Method::ale : Method::mkda;
  refuse_options(arguments, {"bandwidth", "bandwidth-b", "weights", "at"}, "--method kde");
  GroupContrastRun(invocation, kernel_choice(arguments, method), test_of(arguments, method)).run();
}

}  // namespace metavox
