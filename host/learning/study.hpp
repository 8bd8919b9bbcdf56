#pragma once
// One method on one set of subjects: from their views to its accuracy and a model.

#include <array>

#include "host/inference/device.hpp"
#include "host/learning/classifier.hpp"
#include "host/learning/subgraphs.hpp"

namespace metavox::learning {

enum class MethodKind { svm, stm, dusk, clustering, subgraphs, fusion, multiview };
inline const std::vector<std::string> method_kind_names{"svm",       "stm",    "dusk",     "clustering",
                                                        "subgraphs", "fusion", "multiview"};

inline bool takes_networks(MethodKind method) {
  return method == MethodKind::clustering || method == MethodKind::subgraphs;
}

inline constexpr double max_subject_rank = 20;

/// What is done to each subject alone. It sees no label and no other subject, so it is done once, outside the folds.
struct Preparation {
  MethodKind method = MethodKind::svm;
  double samples = 1;            ///< For subgraphs: the edge that stands for certainty.
  std::vector<double> ranks{3};  ///< For dusk, which has a view for each.
  bool is_linear = false;        ///< For dusk.
};

/// Refuses views that the method cannot take.
std::vector<View> prepared(const Preparation& how, std::span<const View> views, const Resources& resources);

/// The lists are searched in the inner folds.
struct StudyOptions {
  Preparation preparation{};
  std::vector<double> costs{};     ///< If empty, a grid that suits the method's kernel.
  std::vector<double> features{};  ///< For svm: so many by their F, and not all.
  bool standardizes = true;        ///< For svm and the baseline.
  std::vector<double> sigmas{1}, p_values{0.05}, lambdas{1}, shares{0.5};
  SubgraphOptions subgraphs{};
  std::vector<double> supports{0.2}, patterns{100};
  std::vector<double> phis{};    ///< If empty, a grid that suits the score.
  std::vector<bool> gaussian{};  ///< For fusion, by view; linear past its end.
  bool linear_rule = true, product_rule = true, has_constant = true;
  std::size_t permutations = 100;
  std::uint64_t seed = 1;
};

struct Study {
  struct Entry {
    std::string name;
    Search search;
    Validation validation;
  };

  struct Feature {
    std::size_t view;
    Rows columns;           ///< One, or the edges of a subgraph.
    double weight = 0;      ///< In the final model, on the feature as scaled. NaN if it is not linear, or has several.
    double importance = 0;  ///< The greatest for any pair of classes.
    double chosen = 1;      ///< The share of the outer folds that used it.
    bool in_model = false;
  };

  std::vector<Entry> entries{};     ///< The method, the plain linear SVM, and then the method's own baselines.
  std::vector<double> null{};       ///< The method's balanced accuracy on permuted labels.
  std::size_t setting = 0;          ///< Of the final model,
  std::vector<Machine> machines{};  ///< which is trained on all subjects.
  std::vector<View> views{};        ///< As prepared.
  std::vector<Feature> features{};  ///< The most important first.
  bool selects = false;             ///< Whether the folds may differ in their features.
  DeviceChoice device{};
  double validation_seconds = 0, permutation_seconds = 0;
};

inline constexpr std::size_t max_learning_subjects = 10'000, max_classes = 50, max_listed_features = 20'000;

Study run_study(std::span<const View> views, const Design& design, const StudyOptions& options,
                const Resources& resources);

/// Applies a final model to other subjects' views, as prepared.
std::pair<Predictions, DeviceChoice> apply_machines(std::span<const Machine> machines, int classes,
                                                    std::span<const View> views, const Resources& resources);

}  // namespace metavox::learning
