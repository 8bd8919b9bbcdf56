#include "host/learning/method.hpp"

#include "host/learning/svm.hpp"

namespace metavox::learning {
namespace {

/// The places, among the training rows, of those of two classes.
Rows places_of(const Split& split, const std::array<int, 2>& pair) {
  Rows places;
  for (std::uint32_t i = 0; i < split.train.size(); ++i) {
    if (split.labels[i] == pair[0] || split.labels[i] == pair[1]) places.push_back(i);
  }
  return places;
}

}  // namespace

Learner Method::learner() const {
  return {search, [this](const Split& split, const Search& grid) {
            std::vector<Predictions> all;
            for (const Fitted& own : fit(split, grid, Wanted::decisions))
              all.push_back(vote(own.decisions, split.classes));
            return all;
          }};
}

Method::Fit pair_by_pair(Method::Fit of_two) {
  return [of_two = std::move(of_two)](const Split& split, const Search& search, Wanted wanted) {
    std::vector<Fitted> all(search.size());
    for (const std::array<int, 2>& pair : class_pairs(split.classes)) {
      Split two{{}, split.test};
      for (const std::uint32_t place : places_of(split, pair)) {
        two.train.push_back(split.train[place]);
        two.labels.push_back(split.labels[place] == pair[1] ? 1 : 0);
      }
      const auto positives = std::ranges::count(two.labels, 1);
      const double constant = positives > 0 ? 1 : -1;
      std::vector<Fitted> own =
          positives > 0 && positives < std::ssize(two.labels)
              ? of_two(two, search, wanted)
              : std::vector(all.size(), Fitted{{std::vector(split.test.size(), constant)}, {{{}, constant}}});
      for (std::size_t i = 0; i < all.size(); ++i) {
        all[i].decisions.push_back(std::move(own.at(i).decisions[0]));
        if (wanted == Wanted::machines) all[i].machines.push_back(std::move(own[i].machines[0]));
      }
    }
    return all;
  };
}

std::vector<double> signs_of(const Split& split) {
  std::vector<double> signs;
  signs.reserve(split.labels.size());
  for (const int label : split.labels) signs.push_back(label == 1 ? 1 : -1);
  return signs;
}

void KernelFits::add(const Small& kernel, const TermsOf& terms) {
  const std::size_t first = all.size();
  const std::size_t count = split.train.size();
  all.resize(first + costs.size());
  for (const std::array<int, 2>& pair : class_pairs(split.classes)) {
    const Rows places = places_of(split, pair);
    std::vector<double> signs;
    for (const std::uint32_t place : places) signs.push_back(split.labels[place] == pair[1] ? 1 : -1);
    Svm svm(kernel.data(), kernel.cols(), places, std::move(signs));
    for (std::size_t i = 0; i < costs.size(); ++i) {
      const Svm::Solution& solution = svm.solve(costs[i]);
      std::vector<double> coefficients(count);
      for (std::size_t j = 0; j < places.size(); ++j) coefficients[places[j]] = solution.coefficients[j];
      const auto decision = [&](std::size_t row) {
        return std::inner_product(coefficients.begin(), coefficients.end(), &kernel(row, 0), solution.bias);
      };
      std::vector<double>& decisions = all[first + i].decisions.emplace_back();
      for (std::size_t j = 0; j < split.test.size(); ++j) decisions.push_back(decision(count + j));
      if (wanted == Wanted::decisions) continue;
      // Centring a kernel adds a constant to all decisions, which one row shows.
      Machine machine{terms(coefficients)};
      machine.bias = decision(0) - decide(machine, views, {split.train[0]}, grams)[0];
      all[first + i].machines.push_back(std::move(machine));
    }
  }
}

Term linear_term(const View& view, std::size_t index, Scaling scaling, const Rows& train,
                 std::span<const double> coefficients, double factor) {
  std::vector<double> weights = weighted_sum(view, scaling, train, coefficients);
  for (double& weight : weights) weight *= factor;
  return {index, std::move(scaling), std::move(weights)};
}

Term gaussian_term(const View& view, Term shape, const Rows& train, std::span<const double> coefficients,
                   double factor) {
  for (std::size_t i = 0; i < train.size(); ++i) {
    if (coefficients[i] == 0) continue;
    shape.weights.push_back(factor * coefficients[i]);
    shape.support.insert(shape.support.end(), view.row(train[i]), view.row(train[i]) + view.width());
  }
  return shape;
}

}  // namespace metavox::learning
