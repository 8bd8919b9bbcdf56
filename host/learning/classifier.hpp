#pragma once
// A trained classifier, in the one form that all methods share and that is saved.

#include "host/learning/features.hpp"

namespace metavox::learning {

class Grams;

/// A function of one view: linear in its scaled features, or a sum of Gaussians around support vectors.
struct Term {
  [[nodiscard]] bool is_linear() const { return support.empty(); }

  std::size_t view = 0;
  Scaling scaling{};              ///< Of a subject's values, or of one of their parts.
  std::vector<double> weights{};  ///< For each feature, or each support vector.
  std::vector<Rows> patterns{};   ///< If there are any, the columns are their products.
  double offset = 0;

  std::vector<float> support{};  ///< Whole rows of the view.
  std::size_t parts = 1;         ///< Each part of a row is compared with each part of another.
  double gamma = 0;

  double share = 1;                  ///< Its kernel's weight among others. This and the next are only reported.
  std::vector<double> importance{};  ///< Of each feature. If empty, the size of a linear weight stands for it.
};

/// Decides between two classes: above zero for the later.
struct Machine {
  std::vector<Term> terms{};
  double bias = 0;
  bool multiplies = false;  ///< Whether the terms are multiplied, and not added.
};

/// (0, 1), (0, 2), ..., (1, 2), ...
std::vector<std::array<int, 2>> class_pairs(int classes);

std::vector<double> decide(const Machine& machine, std::span<const View> views, const Rows& rows, const Grams& grams);

/// From the decisions of each pair of classes. The most votes win, and the first class on a tie. Of two classes the
/// scores are the decision; of more, the votes, with the summed decisions to order equal ones.
Predictions vote(std::span<const std::vector<double>> decisions, int classes);

}  // namespace metavox::learning
