#pragma once
// Nested cross-validation of any classifier. A learner is shown only the labels of the rows that it trains on.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/indices.hpp"
#include "host/resources.hpp"

namespace metavox::learning {

struct Split {
  /// The training rows, and then the others.
  [[nodiscard]] Rows both() const;

  Rows train{}, test{};
  std::vector<int> labels{};  ///< Of the training rows, from 0. A class may be absent.
  int classes = 2;
};

/// Something that the inner folds choose. Of values that do equally well, the first is taken.
struct Parameter {
  std::string name;
  std::vector<double> values;
  std::vector<std::string> texts{};  ///< If the values are only codes.
};

/// A grid of settings, in which the last parameter runs fastest.
struct Search {
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const std::vector<double>& operator[](std::string_view name) const;

  /// The grid with only that setting.
  [[nodiscard]] Search narrowed(std::size_t setting) const;

  /// "cost 0.1, rank 3"
  [[nodiscard]] std::string text(std::size_t setting) const;

  std::vector<Parameter> parameters{};
};

struct Predictions {
  std::vector<int> classes{};
  std::vector<double> scores{};  ///< For each row, one for each class; higher is likelier.
};

struct Learner {
  Search search;

  /// Trains with every setting of a grid, in order, so that they can share work, and predicts the test rows with each.
  /// Several threads call it at once.
  std::function<std::vector<Predictions>(const Split&, const Search&)> predict;
};

struct Design {
  /// Trains on some rows.
  [[nodiscard]] Split split(Rows train, Rows test) const;

  std::vector<int> labels;
  int classes = 2;
  std::vector<int> groups{};  ///< Rows of one group stay in one fold. Empty if there are none.
  std::vector<int> sites{};   ///< Each site is an outer fold. A group must lie within one.
  std::size_t folds = 10, inner_folds = 5;
};

/// Stratified and without random numbers: where there are no groups, a class's ith row is in fold i mod `folds`.
std::vector<Split> outer_splits(const Design& design);

struct Validation {
  Predictions predictions{};            ///< Of every row, from the fold that left it out.
  std::vector<Split> splits{};          ///< The outer folds,
  std::vector<std::size_t> settings{};  ///< and what each chose.
};

Validation cross_validate(const Learner& learner, const Design& design, const Resources& resources);

/// What inner folds over all rows choose, for a final model.
std::size_t best_setting(const Learner& learner, const Design& design, const Resources& resources);

/// Labels move only within sites. Groups that each have one label swap it as wholes; otherwise labels stay within their
/// group.
std::vector<int> permuted_labels(const Design& design, std::uint64_t seed, std::size_t index);

/// The balanced accuracies of the whole procedure, folds included, on permuted labels.
std::vector<double> permutation_null(const Learner& learner, const Design& design, std::size_t count,
                                     std::uint64_t seed, const Resources& resources);

double permutation_p(std::span<const double> null, double observed);

}  // namespace metavox::learning
