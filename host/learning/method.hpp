#pragma once
// What the methods have in common.

#include "host/learning/classifier.hpp"
#include "host/learning/grams.hpp"

namespace metavox::learning {

/// What one setting gives, for each pair of classes.
struct Fitted {
  std::vector<std::vector<double>> decisions{};  ///< On the test rows.
  std::vector<Machine> machines{};               ///< Only if they are wanted.
};

enum class Wanted { decisions, machines };

struct Method {
  /// Gives one for each setting of the grid, in order.
  using Fit = std::function<std::vector<Fitted>(const Split&, const Search&, Wanted)>;

  /// It refers to this.
  [[nodiscard]] Learner learner() const;

  std::string name;
  Search search;
  Fit fit;
};

/// A fit for any number of classes, from one that is only given two, both present.
Method::Fit pair_by_pair(Method::Fit of_two);

/// 1 for the second of two classes, and -1 for the first.
std::vector<double> signs_of(const Split& split);

/// The terms for which a kernel stands, from an SVM's coefficient for each training row. A constant may be left out.
using TermsOf = std::function<std::vector<Term>(std::span<const double> coefficients)>;

/// Adds a fit for each cost, on a kernel over split.both().
struct KernelFits {
  void add(const Small& kernel, const TermsOf& terms);

  const Split& split;
  const std::vector<double>& costs;
  Wanted wanted;
  std::span<const View> views;
  const Grams& grams;
  std::vector<Fitted> all{};
};

/// For the linear kernel of these features, times a factor.
Term linear_term(const View& view, std::size_t index, Scaling scaling, const Rows& train,
                 std::span<const double> coefficients, double factor = 1);

/// For the Gaussian kernel, likewise.
Term gaussian_term(const View& view, Term shape, const Rows& train, std::span<const double> coefficients,
                   double factor = 1);

}  // namespace metavox::learning
