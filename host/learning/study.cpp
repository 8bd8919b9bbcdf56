#include "host/learning/study.hpp"

#include <map>

#include "host/errors.hpp"
#include "host/learning/methods.hpp"
#include "host/learning/modes.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox::learning {
namespace {

using Kind = View::Kind;

void require_short_sides(const View& view) {
  const std::span<const std::size_t> shape = view.shape();
  if (view.kind == Kind::tensor && std::ranges::max(shape) > max_decomposed_side)
    throw InputError("{}: a subject is {}, but this method takes sides of up to {}", view.name, shape_text(shape),
                     max_decomposed_side);
}

View tensors_of(const View& view, const std::string& method) {
  View tensors = view.kind == Kind::edges ? as_matrices(view) : view;
  if (tensors.kind != Kind::tensor || tensors.shape().size() > 4)
    throw InputError(
        "{}: {} needs a matrix or an image of up to 4 modes for each subject; if its rows are the upper triangles of "
        "networks, give --networks",
        view.name, method);
  return tensors;
}

std::vector<View> dusk_views(const Preparation& how, const View& tensors, const Resources& resources) {
  if (tensors.shape().size() > 2 || std::ranges::min(tensors.shape()) > max_decomposed_side)
    require_short_sides(tensors);
  std::vector<View> views;
  for (const double rank : how.ranks) {
    resources.require_memory(16 * std::pow(rank * tensors.subjects(), 2) * how.ranks.size(), "DuSK",
                             "use fewer subjects, features or --threads");
    View& own = views.emplace_back(subject_components(tensors, static_cast<std::size_t>(rank), resources.threads));
    if (!how.is_linear) continue;
    own = reconstructions(own, tensors.shape());
    own.grid = tensors.grid;
  }
  return views;
}

Values costs_for(const StudyOptions& options) {
  if (!options.costs.empty()) return options.costs;
  // These kernels have a diagonal near 1, and the others one near the number of features.
  const MethodKind kind = options.preparation.method;
  if (kind == MethodKind::dusk || kind == MethodKind::clustering || kind == MethodKind::fusion)
    return {0.1, 1, 10, 100};
  return {0.001, 0.01, 0.1, 1};
}

Values phis_for(const StudyOptions& options) {
  if (!options.phis.empty()) return options.phis;
  const std::array<Values, 4> by_score{{{0.01, 0.04, 0.09}, {0.6, 0.7, 0.8}, {0.25, 0.5, 1}, {2, 4, 8}}};
  return by_score.at(static_cast<std::size_t>(options.subgraphs.score));
}

/// The method, and then its own baselines.
std::vector<Method> methods_for(Views views, const Grams& grams, const StudyOptions& options) {
  const Values costs = costs_for(options);
  const Preparation& how = options.preparation;
  if (how.method == MethodKind::fusion) {
    FusionGrid grid{std::vector(views.size(), Kernel::linear), options.sigmas, options.lambdas};
    for (std::size_t v = 0; v < options.gaussian.size(); ++v)
      grid.kernels.at(v) = options.gaussian[v] ? Kernel::gaussian : Kernel::linear;
    return {fusion(views, grams, grid, costs), fusion(views, grams, {grid.kernels, grid.sigmas, {}}, costs)};
  }
  if (how.method == MethodKind::multiview) {
    MultiviewGrid grid{options.shares, {}, options.has_constant};
    if (options.linear_rule) grid.rules.push_back(FinalRule::linear);
    if (options.product_rule) grid.rules.push_back(FinalRule::product);
    return {multiview(views, grams, Elimination::rank_one, grid, costs),
            multiview(views, grams, Elimination::vector, grid, costs),
            multiview(views, grams, Elimination::tensor, grid, costs)};
  }
  switch (how.method) {
    case MethodKind::stm: return {tensor_machine(views[0], grams, costs)};
    case MethodKind::dusk:
      return {dusk(views, grams, how.ranks, how.is_linear ? Kernel::linear : Kernel::gaussian, options.sigmas, costs)};
    case MethodKind::clustering: return {multi_kernel_svm(views, grams, options.p_values, costs)};
    case MethodKind::subgraphs:
      return {subgraph_svm(views[0], grams, {options.subgraphs, options.supports, phis_for(options), options.patterns},
                           costs)};
    default:
      return {
          linear_svm(views, grams, costs, options.standardizes ? Scale::standardize : Scale::centre, options.features)};
  }
}

using FeatureKey = std::pair<std::size_t, Rows>;

/// Those of a model, or of each of its terms the most important ones.
std::map<FeatureKey, Study::Feature> features_of(std::span<const Machine> machines, std::size_t most) {
  std::map<FeatureKey, Study::Feature> features;
  for (const Machine& machine : machines) {
    for (const Term& term : machine.terms) {
      Values importance = term.importance;
      if (importance.empty() && term.is_linear())
        std::ranges::transform(term.weights, std::back_inserter(importance),
                               [](double weight) { return std::abs(weight); });
      for (const std::uint32_t i : highest(importance, most)) {
        const std::uint32_t column = term.scaling.columns[i];
        const Rows columns = term.patterns.empty() ? Rows{column} : term.patterns[column];
        const Study::Feature found{
            term.view,     columns, term.is_linear() && machines.size() == 1 ? term.weights[i] : NAN,
            importance[i], 1,       true};
        Study::Feature& own = features.try_emplace({term.view, columns}, found).first->second;
        own.importance = std::max(own.importance, importance[i]);
      }
    }
  }
  return features;
}

std::vector<Study::Feature> ranked_features(const Study& study, const Method& method, int threads) {
  auto features = features_of(study.machines, max_listed_features);
  if (study.selects) {
    const Validation& folds = study.entries[0].validation;
    std::vector<std::map<FeatureKey, Study::Feature>> used(folds.splits.size());
    parallel_for(threads, used.size(), [&](std::size_t fold, int) {
      const Search setting = method.search.narrowed(folds.settings[fold]);
      used[fold] = features_of(method.fit(folds.splits[fold], setting, Wanted::machines)[0].machines, SIZE_MAX);
    });
    for (const auto& own : used) {
      for (const auto& entry : own)
        features.try_emplace(entry.first, Study::Feature{entry.first.first, entry.first.second});
    }
    for (auto& entry : features)
      entry.second.chosen =
          1.0 * std::ranges::count_if(used, [&](const auto& own) { return own.contains(entry.first); }) / used.size();
  }
  std::vector<Study::Feature> ranked;
  ranked.reserve(features.size());
  for (auto& entry : features) ranked.push_back(std::move(entry.second));
  std::ranges::stable_sort(ranked, std::greater(), [](const Study::Feature& own) {
    return std::tuple(own.in_model, own.importance, own.chosen);
  });
  if (ranked.size() > max_listed_features) ranked.erase(ranked.begin() + max_listed_features, ranked.end());
  return ranked;
}

/// The multiplications of one Gram matrix of them all, as far as a GPU would spare them. It gets its features from the
/// host, which for few subjects takes as long as the CPU's product.
double gram_work(Views views) {
  constexpr double least_for_gain = 400;
  double width = 0;
  for (const View& view : views) width += view.width();
  return views[0].subjects() < least_for_gain ? 0 : width * views[0].subjects() * views[0].subjects() / 2;
}

}  // namespace

std::vector<View> prepared(const Preparation& how, std::span<const View> views, const Resources& resources) {
  const std::string& name = method_kind_names.at(static_cast<std::size_t>(how.method));
  const bool takes_one =
      how.method == MethodKind::stm || how.method == MethodKind::dusk || how.method == MethodKind::subgraphs;
  if (takes_one && views.size() > 1) throw InputError("{} takes one view, not {}", name, views.size());
  if ((how.method == MethodKind::fusion || how.method == MethodKind::multiview) && views.size() < 2)
    throw InputError("{} joins two or more views; give a file for each", name);
  std::vector<View> own(views.begin(), views.end());
  for (View& view : own) {
    if (how.method == MethodKind::fusion) require_short_sides(view);
    if (how.method == MethodKind::stm || how.method == MethodKind::dusk) view = tensors_of(view, name);
    if (how.method == MethodKind::clustering) view = clustering_coefficients(view, resources.threads);
    if (how.method == MethodKind::subgraphs) view = edge_probabilities(view, how.samples);
  }
  return how.method == MethodKind::dusk ? dusk_views(how, own[0], resources) : own;
}

Study run_study(std::span<const View> views, const Design& design, const StudyOptions& options,
                const Resources& resources) {
  const MethodKind kind = options.preparation.method;
  const auto subjects = static_cast<double>(design.labels.size());
  double bytes = 0;
  for (const View& view : views) bytes += (3 * subjects * sizeof(float) + 40.0 * resources.threads) * view.width();
  resources.require_memory(bytes + subjects * subjects * (48 + 16.0 * views.size()) * resources.threads,
                           count_of(design.labels.size(), "subject"), "use fewer subjects, features or --threads");
  Study study{.views = prepared(options.preparation, views, resources)};
  const Workspace space(resources,
                        gram_work(views) * design.folds * (design.inner_folds + 1.0) * (options.permutations + 1.0));
  study.device = space.choice;
  const Grams grams(space);
  std::vector<Method> methods = methods_for(study.views, grams, options);
  methods.insert(methods.begin() + 1,
                 linear_svm(views, grams, {1}, options.standardizes ? Scale::standardize : Scale::centre));
  methods[1].name = "plain linear SVM";

  const Stopwatch watch;
  for (const Method& method : methods) {
    study.entries.push_back({method.name, method.search, cross_validate(method.learner(), design, resources)});
    if (study.entries.size() == 1) study.validation_seconds = watch.seconds();
  }
  const Method& method = methods[0];
  study.setting = best_setting(method.learner(), design, resources);
  study.machines = method
                       .fit(design.split(count_to(design.labels.size()), {}), method.search.narrowed(study.setting),
                            Wanted::machines)[0]
                       .machines;
  study.selects = kind == MethodKind::clustering || kind == MethodKind::subgraphs || kind == MethodKind::multiview ||
                  !options.features.empty();
  study.features = ranked_features(study, method, resources.threads);
  const Stopwatch permuting;
  study.null = permutation_null(method.learner(), design, options.permutations, options.seed, resources);
  study.permutation_seconds = permuting.seconds();
  return study;
}

std::pair<Predictions, DeviceChoice> apply_machines(std::span<const Machine> machines, int classes,
                                                    std::span<const View> views, const Resources& resources) {
  const Workspace space(resources, 0);
  const Grams grams(space);
  std::vector<std::vector<double>> decisions;
  for (const Machine& machine : machines)
    decisions.push_back(decide(machine, views, count_to(views[0].subjects()), grams));
  return {vote(decisions, classes), space.choice};
}

}  // namespace metavox::learning
