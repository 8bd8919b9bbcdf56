#include "cli/learn_options.hpp"

#include "cli/inference_options.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/text.hpp"

namespace metavox {
namespace {

using namespace learning;
using Type = Option::Type;
using Texts = std::vector<std::string>;

struct MethodOption {
  Texts methods;
  Option option;
};

std::vector<MethodOption> method_options() {
  const Texts& all = method_kind_names;
  const Texts subgraphs{"subgraphs"};
  using options::numbers;
  using options::one_of;
  return {
      {{"apply"}, {"model", Type::path, "DIR", "the result that holds the model, or its model.h5"}},
      {all,
       {"positive", Type::text, "CLASS",
        "Which of two classes sensitivity is about; by default the last, unless it names controls"}},
      {all, {"groups", Type::text, "COLUMN", "Keep rows with one value, such as a subject's scans, in one fold"}},
      {all, {"sites", Type::text, "COLUMN", "Leave out each site, or each run, in turn"}},
      {all, {"folds", Type::integer, "K", "The outer folds, which measure", "10", 2, max_learning_subjects}},
      {all,
       {"inner-folds", Type::integer, "K", "The inner folds, which choose among listed values", "5", 2,
        max_learning_subjects}},
      {all, {"permutations", Type::integer, "N", "Runs of it all on permuted labels, for a p-value", "100", 0, 1e6}},
      {all,
       numbers("cost", "C...", "The SVM's costs; by default 0.001 to 1, or 0.1 to 100 for dusk, clustering and fusion",
               1e-9, 1e6)},
      {all, {"networks", Type::flag, "", "The views are networks: symmetric matrices, or their upper triangles"}},
      {all, {"regions", Type::path, "FILE", "The names of a network's regions, one to a line"}},
      {all, {"no-scaling", Type::flag, "", "Give the linear SVM the features as they are, and not standardized"}},
      {{"svm"}, numbers("features", "N...", "keep so many features, by their F", 1, 1e9)},
      {{"dusk"}, numbers("rank", "R...", "the CP components of each subject; by default 3", 1, max_subject_rank)},
      {{"dusk", "fusion"},
       {"kernel", Type::texts, "linear|gaussian...",
        "by default gaussian for dusk; for fusion linear, or one for each input"}},
      {{"dusk", "fusion"},
       numbers("sigma", "S...", "a Gaussian kernel's sharpness, over the median squared distance; by default 1", 1e-6,
               1e6)},
      {{"clustering"},
       numbers("p-value", "P...", "keep regions whose t-test is under this; by default 0.05", 1e-12, 1)},
      {subgraphs, one_of("score", {"gap", "confidence", "ratio", "g-test"}, "what tells the classes apart", "gap")},
      {subgraphs, one_of("measure", {"expectation", "median", "mode", "phi"},
                         "what is taken of the score's distribution", "expectation")},
      {subgraphs,
       numbers("phi", "X...", "with --measure phi, the score to reach; by default three that suit it", 0, 1e6)},
      {subgraphs, numbers("support", "S...", "the least mean probability of a subgraph; by default 0.2", 1e-6, 1)},
      {subgraphs, numbers("patterns", "N...", "how many to keep; by default 100", 1, max_listed_features)},
      {subgraphs, {"max-edges", Type::integer, "N", "the most edges in one", "4", 1, max_subgraph_edges}},
      {subgraphs,
       {"samples", Type::number, "N", "the edge weight that stands for a probability of 1", "1", 1e-9, 1e12}},
      {{"fusion"},
       numbers("lambda", "X...", "the ridge of the criterion that weighs the kernels; by default 1", 1e-4, 1e6)},
      {{"multiview"},
       numbers("keep", "SHARE...", "the share of each view's features to keep; by default 0.5", 1e-6, 1)},
      {{"multiview"}, one_of("classifier", {"linear", "product"}, "the final one; by default the inner folds choose")},
      {{"multiview"},
       {"no-constant", Type::flag, "", "add no constant to the views, so that only their joint effects count"}}};
}

/// Rising and without repeats. It is left as it is if the option is not given.
void take_list(const Arguments& arguments, const std::string& name, std::vector<double>& values,
               bool are_whole = false) {
  const auto given = arguments.find<std::vector<double>>(name);
  if (!given) return;
  const std::set<double> sorted(given->begin(), given->end());
  values.assign(sorted.begin(), sorted.end());
  for (const double value : values) {
    if (are_whole && value != std::floor(value)) throw InputError("--{} takes whole numbers, not {}", name, value);
  }
}

void take_kernels(const Arguments& arguments, const Subjects& subjects, StudyOptions& options) {
  const Texts kernels = arguments.find<Texts>("kernel").value_or(Texts());
  const std::size_t inputs = subjects.inputs.back() + 1;
  if (kernels.size() > 1 && kernels.size() != inputs)
    throw InputError("--kernel takes one word, or one for each of the {}", count_of(inputs, "input"));
  for (const std::string& kernel : kernels) {
    if (lower(kernel) != "linear" && lower(kernel) != "gaussian")
      throw InputError("--kernel is linear or gaussian, not {}", quote(kernel));
  }
  for (std::size_t v = 0; v < subjects.views.size() && !kernels.empty(); ++v) {
    const View& view = subjects.views[v];
    const bool is_gaussian = lower(kernels[kernels.size() > 1 ? subjects.inputs[v] : 0]) == "gaussian";
    if (is_gaussian && kernels.size() > 1 && view.kind == View::Kind::tensor)
      throw InputError("{}: fusion gives images and matrices a linear kernel", view.name);
    options.gaussian.push_back(is_gaussian && view.kind != View::Kind::tensor && view.kind != View::Kind::categories);
  }
  const bool is_dusk = options.preparation.method == MethodKind::dusk;
  options.preparation.is_linear = is_dusk && !kernels.empty() && lower(kernels[0]) == "linear";
  if (is_dusk ? options.preparation.is_linear : !std::ranges::contains(options.gaussian, true))
    refuse_options(arguments, {"sigma"}, "a Gaussian kernel");
}

}  // namespace

Options options::learning() {
  Options all{{"labels", Type::path, "TABLE",
               "A row for each subject, with its class; by default the first input that has one"},
              {"target", Type::text, "COLUMN", "The column of classes; by default label, class, diagnosis or group"},
              {"id", Type::text, "COLUMN", "The column of ids; by default participant_id, subject, sample or the like"},
              {"ignore", Type::texts, "COLUMN...", "Columns that are no features"},
              {"classes", Type::texts, "CLASS...", "Use only the subjects of these classes"}};
  for (auto& [methods, option] : method_options()) {
    if (methods != method_kind_names) option.help = "For " + join(methods, " and ") + ": " + option.help;
    all.push_back(option);
  }
  return all;
}

void refuse_other_methods(const Arguments& arguments) {
  for (const auto& [methods, option] : method_options()) {
    if (!std::ranges::contains(methods, arguments.get<std::string>("method")))
      refuse_options(arguments, {option.name},
                     methods == method_kind_names ? "training a model" : join(methods, " and "));
  }
  if (arguments.get<std::string>("measure") != "phi") refuse_options(arguments, {"phi"}, "--measure phi");
  if (arguments.is_set("sites"))
    refuse_options(arguments, {"folds"}, "designs without --sites, where each site is a fold");
}

SubjectReading subject_reading(Job& job, SubjectReading reading) {
  const Arguments& arguments = job.arguments;
  if (const auto labels = arguments.find<std::string>("labels")) reading.labels = *labels;
  for (const auto& [name, value] : {std::pair("id", &reading.id),
                                    {"target", &reading.target},
                                    {"groups", &reading.groups},
                                    {"sites", &reading.sites},
                                    {"positive", &reading.positive}})
    *value = arguments.find<std::string>(name).value_or(*value);
  reading.required = arguments.find<Texts>("ignore").value_or(Texts());
  std::ranges::copy(reading.required, std::back_inserter(reading.ignored));
  for (const char* name : {"id", "target"}) {
    if (arguments.is_set(name)) reading.required.push_back(arguments.get<std::string>(name));
  }
  reading.only_classes = arguments.find<Texts>("classes").value_or(Texts());
  reading.networks |= arguments.flag("networks");
  if (!reading.networks) refuse_options(arguments, {"regions"}, "--networks");
  if (const auto path = arguments.find<std::string>("regions")) {
    for_each_line(job.files.read_text(*path), [&](unsigned, std::string_view line) {
      if (!trim(line).empty()) reading.regions.emplace_back(trim(line));
    });
  }
  return reading;
}

StudyOptions study_options(const Arguments& arguments, const Subjects& subjects) {
  StudyOptions options{{arguments.chosen<MethodKind>("method"), arguments.get<double>("samples")}};
  take_list(arguments, "rank", options.preparation.ranks, true);
  take_list(arguments, "features", options.features, true);
  take_list(arguments, "patterns", options.patterns, true);
  for (const auto& [name, values] : {std::pair("cost", &options.costs),
                                     {"sigma", &options.sigmas},
                                     {"p-value", &options.p_values},
                                     {"lambda", &options.lambdas},
                                     {"keep", &options.shares},
                                     {"support", &options.supports},
                                     {"phi", &options.phis}})
    take_list(arguments, name, *values);
  take_kernels(arguments, subjects, options);
  options.standardizes = !arguments.flag("no-scaling");
  options.subgraphs = {.score = arguments.chosen<SubgraphScore>("score"),
                       .measure = arguments.chosen<SubgraphMeasure>("measure"),
                       .max_edges = arguments.count("max-edges")};
  options.linear_rule = arguments.find<std::string>("classifier") != "product";
  options.product_rule = arguments.find<std::string>("classifier") != "linear";
  options.has_constant = !arguments.flag("no-constant");
  options.permutations = arguments.count("permutations");
  options.seed = arguments.count("seed");
  return options;
}

}  // namespace metavox
