#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/cp_run.hpp"
#include "cli/inference_options.hpp"
#include "cli/row_input.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/factor/saved_loop.hpp"
#include "host/strings.hpp"
#include "io/results/factor_result.hpp"

namespace metavox {
namespace {

constexpr std::array<std::string_view, 4> titles{"SVD", "NMF", "ICA", "k-means"};

FactorOptions factor_options(const Arguments& arguments) {
  const FactorMethod method = arguments.chosen<FactorMethod>("method");
  const bool clusters = method == FactorMethod::kmeans;
  if (method != FactorMethod::svd) refuse_options(arguments, {"center"}, "svd");
  if (method != FactorMethod::nmf) refuse_options(arguments, {"loss", "hierarchy"}, "nmf");
  if (method != FactorMethod::ica) refuse_options(arguments, {"independent"}, "ica");
  if (method != FactorMethod::nmf && !clusters) refuse_options(arguments, {"restarts"}, "nmf, kmeans and cp");
  if (!arguments.is_set("ranks")) refuse_options(arguments, {"splits"}, "--ranks");
  refuse_tensor_options(arguments);
  const SolverOptions defaults;
  const FactorOptions options{
      method,
      {arguments.count("components"),
       arguments.is_set("iterations") ? arguments.count("iterations") : defaults.iterations,
       arguments.find<double>("tolerance").value_or(defaults.tolerance),
       static_cast<std::size_t>(arguments.find<std::int64_t>("restarts").value_or(clusters ? 10 : 0)),
       arguments.count("seed")},
      arguments.flag("center"),
      arguments.chosen<Loss>("loss"),
      arguments.chosen<Independent>("independent")};
  if (arguments.choice<Subject>("on") == Subject::both && options.centring() != Centring::none)
    throw InputError("--on both is for nmf, and for svd without --center");
  return options;
}

std::vector<std::size_t> ranks_of(const Arguments& arguments) {
  std::set<std::size_t> ranks;
  for (const double rank : arguments.find<std::vector<double>>("ranks").value_or(std::vector<double>())) {
    if (rank != std::floor(rank)) throw InputError("--ranks takes whole numbers, not {}", rank);
    ranks.insert(static_cast<std::size_t>(rank));
  }
  return {ranks.begin(), ranks.end()};
}

/// The input's rows, and the matrix that is made of them.
class Analysis {
 public:
  Analysis(const Workspace& space, const RowInput& input, const FactorOptions& options)
      : space_(space),
        input_(input),
        options_(options),
        loaded_(input.open(space, options.method == FactorMethod::nmf, options.centring())),
        matrix_(is_joint() ? joint(rows_, input.bag.values) : rows_) {}

  [[nodiscard]] Reported with_components(std::size_t count) const {
    FactorOptions options = options_;
    options.solver.components = count;
    Reported reported{factorize(space_, matrix_, options)};
    Factors& factors = reported.factors;
    factors.add_origin(loaded_.origin);
    if (is_joint()) {
      reported.placed = loadings_for(space_, rows_, factors.model);
      reported.word_scores = factors.loadings;
    } else if (input_.recipe.subject == Subject::words) {
      reported.word_scores = factors.model.components;
    } else if (!input_.bag.words.empty()) {
      reported.word_scores.count = count;
      for (std::size_t i = 0; i < count; ++i)
        std::ranges::copy(word_correlations(input_.bag.values, factors.loadings[i]),
                          std::back_inserter(reported.word_scores.values));
    }
    return reported;
  }

  [[nodiscard]] std::vector<RankQuality> survey(std::span<const std::size_t> ranks, std::size_t splits) const {
    const auto part = [&](const std::vector<ScaledRow>& units) {
      const Operator some = picked(space_, rows_, units);
      return is_joint() ? joint(some, picked(space_, sparse_operator(space_, input_.bag.values), units).entries())
                        : some;
    };
    return survey_ranks(space_, matrix_, part, input_.studies(), options_, ranks, splits);
  }

 private:
  [[nodiscard]] bool is_joint() const { return input_.recipe.subject == Subject::both; }

  [[nodiscard]] Operator joint(const Operator& voxels, const SparseRows& words) const {
    return mixed(space_, as_shares(words).transposed(), voxels);
  }

  const Workspace& space_;
  const RowInput& input_;
  const FactorOptions& options_;
  Loaded loaded_;
  const Operator& rows_ = loaded_.matrix;
  Operator matrix_;
};

std::string methods_of(const RowInput& input, const FactorOptions& options, const Factors& factors, bool is_labelled) {
  Methods methods = input.methods();
  if (input.recipe.subject == Subject::both) {
    methods.add(fmt::format(
        "Each paper's words were scaled to sum to 1, and multiplied with its row into a matrix of words by voxels {}.",
        methods.cite({Methods::Work::nielsen_2004})));
  }
  if (options.centring() != Centring::none)
    methods.add(options.centring() == Centring::mean_row ? "The mean of all rows was taken from each."
                                                         : "Each row's own mean was taken from it.");
  const std::string starts = fmt::format("the best of {}", count_of(factors.starts, "start"));
  const std::array<std::string, 4> how{
      options.centre ? "principal component analysis" : "singular value decomposition",
      fmt::format("non-negative matrix factorization with the {} loss, as {}, the first from singular vectors",
                  options.loss == Loss::kl ? "Kullback-Leibler" : "squared", starts),
      fmt::format("FastICA with the log cosh contrast, for independent {}",
                  options.independent == Independent::loadings ? "loadings" : "components"),
      fmt::format("k-means, as {} by k-means++", starts)};
  methods.add(fmt::format(
      "{} found by {} (seed {}), which {} {}.", count_of(options.solver.components, "component was", "components were"),
      how.at(static_cast<std::size_t>(options.method)), options.solver.seed,
      factors.converged ? "converged in" : "had not converged after", count_of(factors.errors.size(), "iteration")));
  if (is_labelled) methods.labels();
  return methods.text();
}

/// A row with few foci is long, and least squares gives it a component of its own.
void note_narrow_components(Job& job, const Factors& factors, const RowRecipe& recipe) {
  constexpr double few = 3;
  const std::size_t count = factors.strengths.size();
  if (recipe.subject != Subject::voxels || recipe.unit_rows || factors.loadings.length() < 4 * few * count) return;
  std::size_t narrow = 0;
  for (std::size_t i = 0; i < count; ++i) narrow += factors.effective_rows(i) < few ? 1 : 0;
  if (narrow > 0)
    job.findings.remark(fmt::format("{} on fewer than {} experiments; --unit-rows gives all experiments the same pull",
                                    count_of(narrow, "component rests", "components rest"), few));
}

void note_faults(Job& job, const Factors& factors, bool others_converged) {
  if (!factors.converged)
    job.findings.remark(
        fmt::format("it did not converge in {}; raise --iterations{}", count_of(factors.errors.size(), "iteration"),
                    factors.model.method == FactorMethod::ica ? ", or lower --components: some may be Gaussian" : ""));
  if (!others_converged)
    job.findings.remark("it did not converge for some other numbers of components; raise --iterations");
  if (const std::size_t unused = std::ranges::count(factors.strengths, 0); unused > 0)
    job.findings.remark(fmt::format("{} empty; lower --components, or raise --restarts",
                                    count_of(unused, "component is", "components are")));
}

std::string summary_of(const Result& result, const Reported& reported, bool has_voxels) {
  const Factors& factors = reported.factors;
  std::vector<std::string_view> shown{"component", "strength", "rows"};
  if (has_voxels) shown.insert(shown.end(), {"x", "y", "z"});
  if (has_voxels || reported.word_scores.count > 0)
    shown.emplace_back(reported.word_scores.count > 0 ? "terms" : "label");
  return fmt::format("{} {:.5g} after {}\n", factors.model.loss == Loss::kl ? "Divergence" : "Relative error",
                     factors.errors.back(), count_of(factors.errors.size(), "iteration")) +
         describe(result.tables[0].second, shown);
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  if (arguments.get<std::string>("method") == "cp") return run_cp(job);
  const FactorOptions options = factor_options(arguments);
  const std::size_t count = options.solver.components;
  const std::vector<std::size_t> ranks = ranks_of(arguments);
  const Destination folder = job.destination(Destination::Kind::folder);
  const RowInput input(
      job, {arguments.chosen<Subject>("on"), blur_of(arguments), arguments.flag("unit-rows"), word_choice(job)}, true);
  if (options.loss == Loss::kl && input.mask && input.recipe.subject != Subject::matrix)
    throw InputError("--loss kl is for counts: --on words, or a matrix");
  if (!input.mask) refuse_options(arguments, {"atlas", "atlas-labels", "atlas-space"}, "components over voxels");
  std::optional<Layout> layout;
  const bool is_labelled = input.mask && (input.mask->grid().space != Space::unknown || arguments.is_set("atlas"));
  if (input.mask) layout.emplace(Layout{*input.mask, {}, is_labelled ? job.atlas() : Atlas(), job.conversion});
  if (options.centring() == Centring::row_means && input.rows() > input.columns() && !input.mask)
    job.findings.remark("the columns are ICA's samples; if the rows are, give --independent loadings");
  job.resources.require_memory(factor_bytes(std::max(input.rows(), input.bag.words.size()), input.columns(),
                                            ranks.empty() ? count : std::max(count, ranks.back())),
                               count_of(count, "component"));

  const Stopwatch watch;
  constexpr double typical_products = 100;
  const Workspace space(job.resources, typical_products * input.work() * padded(count) * (1 + 2 * ranks.size()));
  const Analysis analysis(space, input, options);
  const double preparation = watch.seconds();
  const Reported reported = analysis.with_components(count);
  const double factorization = watch.seconds() - preparation;
  const std::vector<RankQuality> survey = analysis.survey(ranks, ranks.empty() ? 0 : arguments.count("splits"));
  bool others_converged = std::ranges::all_of(survey, &RankQuality::converged);
  std::vector<Vectors> levels;
  std::vector<Vectors> level_words;
  for (std::size_t level = 1; arguments.flag("hierarchy") && level <= count; ++level) {
    const WorkRecord own = remembered(space, fmt::format("level-{}", level), [&] {
      const Reported& fit = level < count ? analysis.with_components(level) : reported;
      WorkRecord record = WorkRecord::of({fit.factors.converged ? 1.0 : 0.0});
      record.put<float>("loadings", fit.loadings().values);
      record.put<float>("words", fit.word_scores.values);
      return record;
    });
    others_converged &= own.get<double>("values").at(0) != 0 || level == count;
    levels.push_back({level, own.get<float>("loadings")});
    level_words.push_back({reported.word_scores.count > 0 ? level : 0, own.get<float>("words")});
  }
  note_faults(job, reported.factors, others_converged);
  note_narrow_components(job, reported.factors, input.recipe);

  Result result = input.result(space);
  result.record["seconds"] = {{"matrix", preparation}, {"factors", factorization}};
  add_factors(result, reported,
              {input.names, input.titles, input.bag.words, input.recipe.subject == Subject::words,
               layout ? &*layout : nullptr, arguments.count("top")});
  std::string details = summary_of(result, reported, layout.has_value());
  if (!levels.empty()) add_hierarchy(result, levels, level_words, input.bag.words);
  if (!survey.empty()) {
    const bool halved = arguments.count("splits") > 0;
    const Table& table = result.tables.emplace_back("ranks", ranks_table(survey, halved)).second;
    details += describe(table, {"components", "error", halved ? "stability" : "converged"});
  }
  result.methods = methods_of(input, options, reported.factors, is_labelled);
  const auto make = [&](hdf5::Writer& file) {
    write_factors(file, reported.factors.model, input.recipe, input.mask, input.bag.words);
    return std::move(result);
  };
  job.publish(folder, make,
              fmt::format("{} of {}", titles.at(static_cast<std::size_t>(options.method)), input.description()),
              details);
}

}  // namespace

Command factor_command() {
  using Type = Option::Type;
  Option method = options::one_of("method", method_names, "The factorization");
  method.choices.emplace_back("cp");
  Options rows = options::rows();
  rows[0].help += ". For cp: NIfTI images, a .npy file or a dataset, of 3 or 4 modes";
  method.required = method.leads = true;
  Option seed = options::seed();
  seed.help = "The same seed gives the same result with one device and number of ranks";
  const Options own{
      {.name = "components",
       .type = Type::integer,
       .value_name = "K",
       .help = "How many",
       .min = 1,
       .max = max_components,
       .letter = 'k',
       .required = true},
      options::one_of("on", {subject_names.begin(), subject_names.end() - 1},
                      "Experiments by voxels, papers by words, or words by voxels", "voxels"),
      {"unit-rows", Type::flag, "", "Scale each row to unit length"},
      {"center", Type::flag, "", "For svd: take the mean row from every row, which makes it PCA"},
      options::one_of("loss", loss_names, "For nmf: squared error, or Kullback-Leibler divergence for counts",
                      "squares"),
      options::one_of("independent", {"components", "loadings"}, "For ica: which are the sources", "components"),
      {"hierarchy", Type::flag, "", "For nmf: also fit 1, 2, ... components, and link them as a cluster bush"},
      options::numbers("ranks", "K...", "Also give the error and the split-half stability of so many components", 1,
                       max_components),
      {"splits", Type::integer, "N", "Random halvings of the studies for --ranks", "3", 0, 1000},
      {"iterations", Type::integer, "N", "The most for one fit; by default 1000, and 500 for cp", "", 1, 1e6},
      {"tolerance", Type::number, "T", "Smaller runs longer; by default 1e-4, and 1e-6 for cp", "", 0, 0.1},
      {"restarts", Type::integer, "N",
       "Keep the best of so many starts; by default 10 for kmeans, 5 for cp, and for nmf from 8 down to 1 as the "
       "matrix grows",
       "", 1, 1e4},
      {"top", Type::integer, "N", "Rows and terms to list for each component", "10", 1, 1e6},
      options::memory(),
      seed,
      options::device()};
  return {"factor", "Factorize a literature, a matrix, images or a tensor",
          Options{method} + rows + options::result_folder() + own + options::tensors() + options::checkpoints() +
              options::blur() + options::words() + options::atlas() + options::analysis() +
              options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
