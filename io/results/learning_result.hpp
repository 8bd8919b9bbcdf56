#pragma once

#include "host/learning/study.hpp"
#include "io/inputs/subjects.hpp"
#include "io/results/result.hpp"

namespace metavox {

struct NamedPredictions {
  std::string name;
  const learning::Predictions* predictions;
};

/// The tables `performance`, `confusion`, `classes` and `roc`, if the subjects have labels, and then `predictions`. The
/// first entry is the method's, and `null` its permutations.
void add_predictions(Result& result, const Subjects& subjects, std::span<const NamedPredictions> entries,
                     std::span<const double> null = {});

/// Those, and what the folds and the final model chose.
void add_study(Result& result, const Subjects& subjects, const learning::Study& study);

/// The view on whose grid the final model has a map of weights, if there is one. add_study draws it on the result's
/// mask.
const learning::View* mapped_view(const learning::Study& study);

}  // namespace metavox
