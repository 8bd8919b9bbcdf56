#include "cli/main_effect_run.hpp"

#include <fmt/format.h>

#include "cli/session.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/meta/scale.hpp"
#include "host/strings.hpp"
#include "io/results/meta_result.hpp"

namespace metavox {
namespace {

using Work = Methods::Work;

/// The diagnostics that repeat the analysis.
class Reruns {
 public:
  Reruns(const Arguments& arguments, const InferenceOptions& options, std::size_t experiments)
      : leaves_out_(arguments.flag("leave-one-out")),
        most_noise_(arguments.count("fail-safe")),
        subsamples_(arguments.count("subsamples")),
        size_(arguments.find<std::int64_t>("subsample-size").value_or(17)) {
    if (options.permutations == 0 && !is_fdr(options.correction))
      refuse_options(arguments, {"leave-one-out", "fail-safe", "subsamples"},
                     "a corrected analysis, which needs permutations");
    if (subsamples_ == 0) refuse_options(arguments, {"subsample-size"}, "--subsamples");
    if (leaves_out_ && experiments < 2) throw InputError("--leave-one-out needs at least 2 experiments");
    if (subsamples_ > 0 && size_ >= experiments)
      throw InputError("--subsample-size is {}, but must be less than the {}", size_,
                       count_of(experiments, "experiment"));
  }

  /// Roughly, as whole analyses. The fail-safe N takes about a search for each of a few clusters.
  [[nodiscard]] double count(std::size_t experiments) const {
    return (leaves_out_ ? experiments : 0) + 4 * std::log2(1 + most_noise_) + (subsamples_ > 0 ? 1 : 0);
  }

  void run(const Analysed& analysis, const Resources& resources) {
    if (leaves_out_) left_out_ = leave_one_out(analysis, resources);
    if (most_noise_ > 0) fail_safe_ = fail_safe_n(analysis, most_noise_, resources);
    if (subsamples_ > 0) shares_ = subsample_shares(analysis, subsamples_, size_, resources);
  }

  void report(Result& result, Methods& methods, const FociSet& experiments) const {
    if (leaves_out_) {
      add_leave_one_out(result, left_out_, experiments);
      methods.add("The whole analysis, with its null, was repeated without each experiment in turn.");
    }
    if (most_noise_ > 0) {
      add_to_clusters(result, column<std::int64_t>("fail_safe_n", fail_safe_, std::identity()));
      methods.add(fmt::format("Each cluster's fail-safe N {} was found by repeating the analysis with up to {} added.",
                              methods.cite({Work::acar_2018}), count_of(most_noise_, "noise experiment")));
    }
    if (subsamples_ > 0) {
      result.add("stability", Volume::Meaning::statistic, [this](std::size_t voxel) { return shares_[voxel]; });
      methods.add(fmt::format("The analysis was repeated on {} of {} {}.", count_of(subsamples_, "random subsample"),
                              count_of(size_, "experiment"), methods.cite({Work::frahm_2023})));
    }
  }

  /// Their columns of the cluster table, for the summary.
  [[nodiscard]] std::string columns(const Result& result) const {
    std::vector<std::string_view> names{"cluster"};
    if (leaves_out_) names.emplace_back("leave_one_out");
    if (most_noise_ > 0) names.emplace_back("fail_safe_n");
    const Table& clusters = std::ranges::find(result.tables, "clusters", &std::pair<std::string, Table>::first)->second;
    return names.size() > 1 ? describe(clusters, names) : "";
  }

 private:
  bool leaves_out_;
  std::size_t most_noise_, subsamples_, size_;
  LeaveOneOut left_out_;
  std::vector<std::size_t> fail_safe_;
  std::vector<float> shares_;
};

}  // namespace

Options options::main_effect(const Options& own, bool with_reruns) {
  using Type = Option::Type;
  const Options test{correction(),
                     alpha(),
                     {"cluster-forming", Type::number, "P", "The uncorrected p at which clusters form",
                      fmt::to_string(InferenceOptions().cluster_forming_p), 1e-12, 0.5}};
  const Options reruns{
      {"leave-one-out", Type::flag, "", "Repeat the whole analysis without each experiment"},
      {"fail-safe", Type::integer, "N", "Find how many noise experiments each cluster survives, up to this many", "0",
       0, 1e5},
      {"subsamples", Type::integer, "N", "Repeat the analysis on this many random subsamples", "0", 0, 1e6},
      {"subsample-size", Type::integer, "N", "Their number of experiments; by default 17", "", 1, 1e6}};
  return inputs() + result_folder() + own + test + clusters() + (with_reruns ? reruns : Options()) + permutations() +
         analysis() + choice("positive") + threads();
}

MainEffectRun::MainEffectRun(const Invocation& invocation, Method method)
    : job(invocation),
      options{kernel_choice(job.arguments, method), inference_options(job.arguments)},
      folder(job.destination(Destination::Kind::folder)),
      mask(job.mask()),
      layout_{mask, options.inference, job.atlas(), job.conversion} {}

Choice MainEffectRun::choice() const {
  Choice choice = job.choice();
  choice.needs_subjects = options.kernel.needs_subjects();
  return choice;
}

Methods MainEffectRun::start_methods(const Gathered& input, const std::string& chosen) const {
  Methods methods(job, input.census, &mask);
  if (!chosen.empty())
    methods.add(fmt::format("For a coactivation analysis {}, {}.", methods.cite({Work::laird_2009}), chosen));
  methods.kernel("A total of " + describe(input.experiments), options.kernel, std::array{&input.experiments});
  return methods;
}

void MainEffectRun::against_relocation(const Gathered& input, const std::string& chosen) {
  Reruns reruns(job.arguments, options.inference, input.experiments.size());
  if (job.session.rehearsal) job.session.rehearsal->repeats = 1 + reruns.count(input.experiments.size());
  const MainEffect effect = main_effect(input.experiments, mask, options, job.resources);
  const std::optional<Survivors>& survivors = effect.inference.survivors;
  if (survivors) reruns.run({input.experiments, mask, options, *survivors}, job.resources);

  job.note_if_too_few(effect.inference, options.inference);
  Result result = job.result(input_counts(input, job.findings), mask);
  add_main_effect(result, effect, layout_);
  add_foci(result, input.experiments);
  Methods methods = start_methods(input, chosen);
  methods.relocation_null(options.kernel, options.inference);
  methods.correction(effect.inference, layout_);
  if (survivors) {
    add_contributions(
        result,
        {{input.experiments, contributions(input.experiments, effect.model, *survivors, mask, job.resources.threads)}},
        *survivors);
    reruns.report(result, methods, input.experiments);
  }
  result.methods = methods.text();
  const std::string diagnostics = survivors && !survivors->clusters.empty() ? reruns.columns(result) : "";
  constexpr std::array<std::string_view, 3> names{"ALE", "MKDA", "KDA"};
  job.publish(folder, std::move(result),
              fmt::format("{} of {} on {}", names.at(static_cast<std::size_t>(options.kernel.method)),
                          describe(input.experiments), describe(mask)),
              describe(effect.inference, layout_, [&](std::size_t voxel) { return effect.model.statistic(voxel); }) +
                  diagnostics);
}

void MainEffectRun::against_background(const Gathered& input, const FociSet& background, const std::string& chosen) {
  refuse_options(job.arguments, {"leave-one-out", "fail-safe", "subsamples", "subsample-size"},
                 "ALE and MKDA, not SCALE");
  if (count_foci(background) <= count_foci(input.experiments))
    throw InputError("SCALE needs a background with more foci than the {} analysed", count_foci(input.experiments));
  const ScaleResult analysis = scale(input.experiments, background, mask, options, job.resources);
  const Inference& inference = analysis.test.inference;

  job.note_if_too_few(analysis.test, options.inference);
  Json counts = input_counts(input, job.findings);
  counts["background"] = {{"experiments", background.size()}, {"foci_used", count_foci(background)}};
  Result result = job.result(counts, mask);
  const TestMaps maps{[&](std::size_t voxel) { return analysis.field.statistic(voxel); }};
  add_device(result, {}, 0);
  add_tally(result, analysis.test, maps, layout_);
  add_foci(result, input.experiments);
  Methods methods = start_methods(input, chosen);
  if (inference.survivors) {
    methods.add(
        fmt::format("Each voxel had its own null {}, from {} (seed {}) in which every focus was replaced by one drawn "
                    "from a background of {}.",
                    methods.cite({Work::langner_2014}), count_of(options.inference.permutations, "permutation"),
                    options.inference.seed, describe(background)));
    methods.voxel_thresholds(options.inference, true);
    add_contributions(result,
                      {{input.experiments, contributions(input.experiments, analysis.field, *inference.survivors, mask,
                                                         job.resources.threads)}},
                      *inference.survivors);
  }
  methods.correction(inference, layout_);
  result.methods = methods.text();
  job.publish(folder, std::move(result), fmt::format("SCALE of {} on {}", describe(input.experiments), describe(mask)),
              describe(inference, layout_, maps.stat));
}

}  // namespace metavox
