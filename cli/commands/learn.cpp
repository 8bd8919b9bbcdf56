#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/learn_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/learning_result.hpp"
#include "io/results/saved_classifier.hpp"

namespace metavox {
namespace {

using namespace learning;

Subjects subjects_of(Job& job, const SubjectReading& reading) {
  const auto& typed = job.arguments.get<std::vector<std::string>>("inputs");
  return read_subjects(std::vector<Path>(typed.begin(), typed.end()), reading, job.files, job.findings, job.resources);
}

void check_design(const Subjects& subjects) {
  const Design& design = subjects.design;
  if (design.labels.empty())
    throw InputError(
        "no input has a column of classes; give a table of them with --labels, or name the column with --target");
  if (design.classes == 1)
    throw InputError("all subjects are of the one class {}; it takes two to tell apart", quote(subjects.classes[0]));
  if (subjects.classes.size() > max_classes)
    throw InputError(
        "the labels have {} different values, such as {}, but the limit is {} classes; name another column with "
        "--target",
        subjects.classes.size(), quote(subjects.classes[0]), max_classes);
  if (design.labels.size() > max_learning_subjects)
    throw InputError("there are {}, but the limit is {}", count_of(design.labels.size(), "subject"),
                     max_learning_subjects);
  for (const Split& split : outer_splits(design)) {
    for (int label = 0; label < design.classes; ++label) {
      if (std::ranges::contains(split.labels, label)) continue;
      throw InputError("the class {} has {}, so one fold would train without it; leave it out with --classes",
                       quote(subjects.classes[label]),
                       std::ranges::count(design.labels, label) == 1 ? "only one subject"
                       : design.sites.empty()                        ? "all its subjects in one group"
                                                                     : "all its subjects at one site");
    }
  }
}

std::string methods_of(const Subjects& subjects, const StudyOptions& options, const Study& study) {
  constexpr std::array descriptions{
      "a linear support vector machine",
      "a support tensor machine with a weight tensor of rank one",
      "a support vector machine on the dual structure-preserving kernel of each subject's CP components (He et al., "
      "2014)",
      "a multi-kernel support vector machine on the clustering coefficients that passed a t-test (after Wee et al., "
      "2012)",
      "a linear support vector machine on discriminative subgraphs of uncertain graphs (after Kong et al., 2013)",
      "a support vector machine on a mixture of kernels weighted by a discriminant criterion (after Ye et al., 2008)",
      "tensor-based multi-view feature selection (after Cao et al., 2014)"};
  const Design& design = subjects.design;
  const Study::Entry& entry = study.entries[0];
  std::vector<std::string> grid;
  grid.reserve(entry.search.parameters.size());
  for (const Parameter& own : entry.search.parameters) {
    grid.push_back(own.name + " " +
                   (own.values.size() > 6 ? fmt::format("among {}", own.values.size())
                    : own.texts.empty()   ? fmt::format("{:g}", fmt::join(own.values, ", "))
                                          : join(own.texts, ", ")));
  }
  std::string text = fmt::format(
      "{} of {} classes were classified with metavox {} and LIBSVM by {}{}. Accuracy was measured in {} {}, with all "
      "scaling and selection "
      "fitted to each training set alone. {} ({}). A plain linear SVM (C = 1) on all {}features was run in the same "
      "folds.",
      count_of(subjects.ids.size(), "subject"), design.classes, METAVOX_VERSION,
      descriptions.at(static_cast<std::size_t>(options.preparation.method)),
      design.classes > 2 ? ", one class against another" : "", entry.validation.splits.size(),
      !design.sites.empty()   ? "folds that each left out a site"
      : design.groups.empty() ? "stratified folds"
                              : "stratified folds that kept groups together",
      entry.search.size() > 1
          ? fmt::format("Up to {} inner folds chose the settings by balanced accuracy", design.inner_folds)
          : "The settings were fixed",
      join(grid, "; "), options.standardizes ? "standardized " : "");
  if (options.permutations > 0)
    text += fmt::format(
        " The p-value comes from {} of the labels{} (seed {}), for each of which everything was run again.",
        count_of(options.permutations, "permutation"),
        design.groups.empty() && design.sites.empty() ? "" : " that respected the groups and sites", options.seed);
  return text + "\n";
}

std::string summary_of(const Result& result, const Subjects& subjects) {
  if (subjects.design.labels.empty()) return describe(result.tables.back().second, {"subject", "predicted"});
  std::string text = describe(result.tables[0].second,
                              {"method", "balanced_accuracy", "correct", "sensitivity", "specificity", "roc_area"});
  if (subjects.classes.size() == 2) text += fmt::format("The positive class is {}\n", quote(subjects.classes[1]));
  if (result.record.contains("p"))
    text += fmt::format("Against permuted labels, p = {:.3g}\n", result.record["p"].get<double>());
  return text;
}

void note_faults(Job& job, const Subjects& subjects, const StudyOptions& options, const Study& study) {
  if (options.permutations > 0 && options.permutations < 20)
    job.findings.remark(
        fmt::format("nothing can reach p < 0.05 with {}", count_of(options.permutations, "permutation")));
  if (options.preparation.method == MethodKind::subgraphs &&
      !std::ranges::contains(study.features, true, &Study::Feature::in_model))
    job.findings.remark("no subgraph that differs between subjects reaches --support; lower that, or check --samples");
  const auto is_unmoved = [&](std::size_t i) {
    return permuted_labels(subjects.design, options.seed, i) == subjects.design.labels;
  };
  if (options.permutations >= 20 && std::ranges::all_of(count_to(20), is_unmoved))
    job.findings.remark("labels are permuted within sites, and each site has one class, so the p-value means nothing");
}

void train(Job& job, const Destination& folder) {
  const MethodKind method = job.arguments.chosen<MethodKind>("method");
  SubjectReading reading =
      subject_reading(job, {.networks = takes_networks(method), .categories = method == MethodKind::fusion});
  Subjects subjects = subjects_of(job, reading);
  subjects.design.folds = job.arguments.count("folds");
  subjects.design.inner_folds = job.arguments.count("inner-folds");
  check_design(subjects);
  for (const View& view : subjects.views) require_finite(view, subjects.ids);
  const StudyOptions options = study_options(job.arguments, subjects);
  const Study study = run_study(subjects.views, subjects.design, options, job.resources);
  note_faults(job, subjects, options, study);

  std::optional<Mask> mask;
  if (const View* view = mapped_view(study))
    mask.emplace(*view->grid, [](int, int, std::span<std::uint8_t> inside) { std::ranges::fill(inside, 1); });
  const Json counts{{"subjects", subjects.ids.size()}, {"views", subjects.views.size()}};
  Result result = mask ? job.result(counts, *mask) : job.result(counts);
  add_device(result, study.device);
  add_study(result, subjects, study);
  reading.ignored.insert(reading.ignored.end(), {reading.groups, reading.sites});
  result.files.emplace_back(classifier_file, classifier_bytes({options.preparation, reading, subjects.classes,
                                                               subjects.views, study.machines}));
  result.methods = methods_of(subjects, options, study);
  const std::string details = summary_of(result, subjects);
  job.publish(folder, std::move(result),
              fmt::format("Cross-validation of {} in {}", count_of(subjects.ids.size(), "subject"),
                          count_of(study.entries[0].validation.splits.size(), "fold")),
              details);
}

void apply_model(Job& job, const Destination& folder) {
  const auto path = job.arguments.find<std::string>("model");
  if (!path) throw InputError("apply needs --model, a result of metavox learn");
  const SavedClassifier model = read_classifier(*path, job.files);
  Subjects subjects = subjects_of(job, subject_reading(job, model.reading));
  model.conform(subjects);
  for (const View& view : subjects.views) require_finite(view, subjects.ids);
  const std::vector<View> views = prepared(model.preparation, subjects.views, job.resources);
  model.require_fit(views);
  const auto [predictions, device] = apply_machines(model.machines, subjects.design.classes, views, job.resources);

  const std::string& name = method_kind_names.at(static_cast<std::size_t>(model.preparation.method));
  Result result = job.result({{"subjects", subjects.ids.size()}, {"views", subjects.views.size()}});
  add_device(result, device);
  add_predictions(result, subjects, std::array{NamedPredictions{name, &predictions}});
  const std::string details = summary_of(result, subjects);
  job.publish(folder, std::move(result),
              fmt::format("A saved {} model on {}", name, count_of(subjects.ids.size(), "subject")), details);
}

void run(const Invocation& invocation) {
  Job job(invocation);
  refuse_other_methods(job.arguments);
  const Destination folder = job.destination(Destination::Kind::folder);
  require_device(job.resources);
  job.arguments.get<std::string>("method") == "apply" ? apply_model(job, folder) : train(job, folder);
}

}  // namespace

Command learn_command() {
  Option method = options::one_of("method", method_kind_names, "The classifier, or apply for a saved one");
  method.choices.emplace_back("apply");
  method.required = method.leads = true;
  const Option views{.name = "inputs",
                     .type = Option::Type::inputs,
                     .value_name = "VIEW...",
                     .help =
                         "Tables, .npy or HDF5 arrays, or images, with a row or a volume for each subject; or folders "
                         "with a file for each",
                     .required = true};
  Option seed = options::seed();
  seed.help = "Of the permutations; the folds need none";
  return {"learn", "Classify subjects, with nested cross-validation",
          Options{method, views} + options::result_folder() + options::learning() + Options{seed, options::device()} +
              options::threads(),
          run};
}

}  // namespace metavox
