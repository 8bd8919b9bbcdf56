#include "io/results/learning_result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "host/learning/metrics.hpp"

namespace metavox {
namespace {

using namespace learning;
using Texts = std::vector<std::string>;

/// One entry's accuracy. With more than two classes, the rates are means over each class against the rest.
struct Scores {
  Scores(const Design& design, const Predictions& found) : confusion(design.classes, design.labels, found.classes) {
    for (int label = 0; label < design.classes; ++label) {
      std::size_t wrongly = 0;
      for (int other = 0; other < design.classes; ++other)
        wrongly += other == label ? 0 : confusion.count(other, label);
      const std::size_t others = design.labels.size() - confusion.size(label);
      sensitivities.push_back(confusion.recall(label));
      specificities.push_back(others > 0 ? 1 - 1.0 * wrongly / others : NAN);
      areas.push_back(curves.emplace_back(design.labels, found.scores, label).area);
    }
  }

  static double overall(std::vector<double> by_class) {
    if (by_class.size() == 2) return by_class[1];
    std::erase_if(by_class, [](double value) { return std::isnan(value); });
    return by_class.empty() ? NAN : std::reduce(by_class.begin(), by_class.end()) / by_class.size();
  }

  Confusion confusion;
  std::vector<double> sensitivities, specificities, areas;
  std::vector<Roc> curves;
};

Table performance_table(const Design& design, std::span<const NamedPredictions> entries,
                        const std::vector<Scores>& scores, double p) {
  const auto subjects = static_cast<double>(design.labels.size());
  std::size_t majority = 0;
  for (int label = 0; label < design.classes; ++label) majority = std::max(majority, scores[0].confusion.size(label));
  Table table{{column<std::string>("method", entries, &NamedPredictions::name)}};
  const auto add = [&](const char* name, auto get) { table.columns.push_back(column<double>(name, scores, get)); };
  add("balanced_accuracy", [](const Scores& own) { return own.confusion.balanced_accuracy(); });
  add("accuracy", [&](const Scores& own) { return own.confusion.correct() / subjects; });
  add("correct", [](const Scores& own) { return own.confusion.correct(); });
  add("sensitivity", [](const Scores& own) { return Scores::overall(own.sensitivities); });
  add("specificity", [](const Scores& own) { return Scores::overall(own.specificities); });
  add("roc_area", [](const Scores& own) { return Scores::overall(own.areas); });
  add("majority_rate", [&](const Scores&) { return majority / subjects; });
  add("p", [&](const Scores& own) { return &own == scores.data() ? p : NAN; });
  return table;
}

Table confusion_table(const Texts& classes, const Confusion& confusion) {
  const Rows cells = count_to(classes.size() * classes.size());
  const auto count = static_cast<int>(classes.size());
  return {
      {column<std::string>("label", cells, [&](int cell) { return classes[cell / count]; }),
       column<std::string>("predicted", cells, [&](int cell) { return classes[cell % count]; }),
       column<std::int64_t>("subjects", cells, [&](int cell) { return confusion.count(cell / count, cell % count); })}};
}

/// Of two classes, a curve for each entry; of more, the method's for each class.
Table roc_table(const Texts& classes, std::span<const NamedPredictions> entries, const std::vector<Scores>& scores) {
  const bool is_binary = classes.size() == 2;
  Texts names;
  std::vector<double> false_rates;
  std::vector<double> true_rates;
  for (std::size_t i = 0; i < (is_binary ? entries.size() : classes.size()); ++i) {
    const Roc& roc = is_binary ? scores[i].curves[1] : scores[0].curves[i];
    names.insert(names.end(), roc.false_rates.size(), is_binary ? entries[i].name : classes[i]);
    false_rates.insert(false_rates.end(), roc.false_rates.begin(), roc.false_rates.end());
    true_rates.insert(true_rates.end(), roc.true_rates.begin(), roc.true_rates.end());
  }
  return {{{"curve", names}, {"false_positive_rate", false_rates}, {"true_positive_rate", true_rates}}};
}

Table predictions_table(const Subjects& subjects, std::span<const NamedPredictions> entries) {
  const auto named = [&](int label) { return subjects.classes[label]; };
  const std::size_t classes = subjects.classes.size();
  const Predictions& found = *entries[0].predictions;
  Table table{{{"subject", subjects.ids}}};
  if (!subjects.design.labels.empty())
    table.columns.push_back(column<std::string>("label", subjects.design.labels, named));
  table.columns.push_back(column<std::string>("predicted", found.classes, named));
  for (std::size_t label = classes == 2 ? 1 : 0; label < classes; ++label)
    table.columns.push_back(column<double>(classes == 2 ? "score" : fmt::format("score_{}", label + 1),
                                           count_to(subjects.ids.size()),
                                           [&](std::size_t row) { return found.scores[row * classes + label]; }));
  if (entries.size() > 1)
    table.columns.push_back(column<std::string>("baseline", entries[1].predictions->classes, named));
  return table;
}

void add_folds(Result& result, const Study::Entry& entry) {
  const std::vector<Split>& splits = entry.validation.splits;
  std::vector<std::int64_t> folds(entry.validation.predictions.classes.size());
  for (std::size_t fold = 0; fold < splits.size(); ++fold) {
    for (const std::uint32_t row : splits[fold].test) folds[row] = static_cast<std::int64_t>(fold) + 1;
  }
  result.tables.back().second.columns.push_back({"fold", folds});
  result.tables.emplace_back(
      "folds", Table{{numbering("fold", splits.size()),
                      column<std::int64_t>("subjects", splits, [](const Split& own) { return own.test.size(); }),
                      column<std::string>("setting", entry.validation.settings,
                                          [&](std::size_t own) { return entry.search.text(own); })}});
}

Table features_table(const Study& study) {
  using Feature = Study::Feature;
  const auto& features = study.features;
  const auto joined = [](const Feature& own, std::string_view separator, auto text) {
    Texts parts;
    std::ranges::transform(own.columns, std::back_inserter(parts), text);
    return fmt::to_string(fmt::join(parts, separator));
  };
  Table table{{column<std::string>("view", features, [&](const Feature& own) { return study.views[own.view].name; }),
               column<std::string>("feature", features,
                                   [&](const Feature& own) {
                                     return joined(own, "; ", [&](std::size_t i) {
                                       return study.views[own.view].feature_name(i);
                                     });
                                   }),
               column<std::string>("columns", features,
                                   [&](const Feature& own) {
                                     return joined(own, " ", [](std::size_t i) { return std::to_string(i + 1); });
                                   }),
               column<double>("importance", features, &Feature::importance),
               column<double>("weight", features, &Feature::weight)}};
  if (study.selects)
    table.columns.insert(table.columns.end(), {column<std::int64_t>("in_model", features, &Feature::in_model),
                                               column<double>("share_of_folds", features, &Feature::chosen)});
  return table;
}

Table kernels_table(const Study& study) {
  std::vector<double> weights(study.views.size());
  for (const Machine& machine : study.machines) {
    for (const Term& term : machine.terms) weights[term.view] += term.share / study.machines.size();
  }
  return {{column<std::string>("view", study.views, &View::name), {"weight", weights}}};
}

const Term* mapped_term(const Study& study) {
  for (const Term& term : study.machines[0].terms) {
    if (study.machines.size() == 1 && term.is_linear() && study.views[term.view].grid) return &term;
  }
  return nullptr;
}

}  // namespace

void add_predictions(Result& result, const Subjects& subjects, std::span<const NamedPredictions> entries,
                     std::span<const double> null) {
  const Texts& classes = subjects.classes;
  result.record["classes"] = classes;
  if (!subjects.design.labels.empty()) {
    std::vector<Scores> scores;
    for (const NamedPredictions& entry : entries) scores.emplace_back(subjects.design, *entry.predictions);
    const Scores& own = scores[0];
    const double p = null.empty() ? NAN : permutation_p(null, own.confusion.balanced_accuracy());
    result.tables.emplace_back("performance", performance_table(subjects.design, entries, scores, p));
    result.tables.emplace_back("confusion", confusion_table(classes, own.confusion));
    result.tables.emplace_back("classes",
                               Table{{{"class", classes},
                                      column<std::int64_t>("subjects", count_to(classes.size()),
                                                           [&](int label) { return own.confusion.size(label); }),
                                      {"sensitivity", own.sensitivities},
                                      {"specificity", own.specificities},
                                      {"roc_area", own.areas}}});
    result.tables.emplace_back("roc", roc_table(classes, entries, scores));
    result.record["balanced_accuracy"] = own.confusion.balanced_accuracy();
    if (!null.empty()) result.record["p"] = p;
  }
  result.tables.emplace_back("predictions", predictions_table(subjects, entries));
}

const View* mapped_view(const Study& study) {
  const Term* term = mapped_term(study);
  return term != nullptr ? &study.views[term->view] : nullptr;
}

void add_study(Result& result, const Subjects& subjects, const Study& study) {
  std::vector<NamedPredictions> entries;
  entries.reserve(study.entries.size());
  for (const Study::Entry& entry : study.entries) entries.push_back({entry.name, &entry.validation.predictions});
  add_predictions(result, subjects, entries, study.null);
  add_folds(result, study.entries[0]);
  if (!study.features.empty()) result.tables.emplace_back("features", features_table(study));
  if (entries[0].name == "fusion" || entries[0].name == "clustering")
    result.tables.emplace_back("kernels", kernels_table(study));
  if (!study.null.empty()) result.arrays.emplace_back("null", Table{{{"balanced_accuracy", study.null}}});
  if (const Term* term = mapped_term(study)) {
    std::vector<float> weights(study.views[term->view].width());
    for (std::size_t i = 0; i < term->weights.size(); ++i)
      weights[term->scaling.columns[i]] = static_cast<float>(term->weights[i]);
    result.add("weights", Volume::Meaning::statistic, [weights](std::size_t voxel) { return weights[voxel]; });
  }
  result.record["setting"] = study.entries[0].search.text(study.setting);
  result.record["seconds"]["validation"] = study.validation_seconds;
  result.record["seconds"]["permutations"] = study.permutation_seconds;
}

}  // namespace metavox
