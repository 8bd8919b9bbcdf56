#include "host/learning/classifier.hpp"

#include "host/learning/grams.hpp"

namespace metavox::learning {
namespace {

std::vector<double> linear_values(const Term& term, const View& view, const Rows& rows) {
  const View source = term.patterns.empty() ? view : pattern_products(view, term.patterns);
  std::vector<double> values(rows.size(), term.offset);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* row = source.row(rows[i]);
    for (std::size_t j = 0; j < term.weights.size(); ++j) values[i] += term.weights[j] * term.scaling.of(row, j);
  }
  return values;
}

std::vector<double> gaussian_values(const Term& term, const View& view, const Rows& rows, const Grams& grams) {
  const std::size_t supports = term.weights.size();
  const std::size_t batch = std::max<std::size_t>(supports, 64);
  std::vector<double> values(rows.size(), term.offset);
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const std::size_t count = std::min(batch, rows.size() - first);
    const View both{view.name, view.kind, Tensor::zeros({supports + count, view.width()})};
    std::ranges::copy(term.support, both.row(0));
    for (std::size_t i = 0; i < count; ++i)
      std::copy_n(view.row(rows[first + i]), view.width(), both.row(supports + i));
    const Small gram = grams.of(in_parts(both, term.parts), term.scaling, count_to(both.subjects() * term.parts));
    const Small kernel = gaussian_kernel(squared_distances(gram), term.gamma, count_to(both.subjects()), term.parts);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < supports; ++j) values[first + i] += term.weights[j] * kernel(supports + i, j);
    }
  }
  return values;
}

}  // namespace

std::vector<std::array<int, 2>> class_pairs(int classes) {
  std::vector<std::array<int, 2>> pairs;
  for (int a = 0; a < classes; ++a) {
    for (int b = a + 1; b < classes; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

std::vector<double> decide(const Machine& machine, std::span<const View> views, const Rows& rows, const Grams& grams) {
  std::vector<double> decisions(rows.size(), machine.multiplies ? 1 : 0);
  for (const Term& term : machine.terms) {
    const std::vector<double> own = term.is_linear() ? linear_values(term, views[term.view], rows)
                                                     : gaussian_values(term, views[term.view], rows, grams);
    for (std::size_t i = 0; i < rows.size(); ++i)
      decisions[i] = machine.multiplies ? decisions[i] * own[i] : decisions[i] + own[i];
  }
  for (double& decision : decisions) decision += machine.bias;
  return decisions;
}

Predictions vote(std::span<const std::vector<double>> decisions, int classes) {
  const auto pairs = class_pairs(classes);
  Predictions found;
  for (std::size_t row = 0; row < decisions[0].size(); ++row) {
    std::vector<double> votes(classes);
    std::vector<double> sums(classes);
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const double decision = decisions[pair][row];
      ++votes[pairs[pair][decision > 0 ? 1 : 0]];
      sums[pairs[pair][0]] -= decision;
      sums[pairs[pair][1]] += decision;
    }
    found.classes.push_back(static_cast<int>(std::ranges::max_element(votes) - votes.begin()));
    for (int label = 0; label < classes; ++label)
      found.scores.push_back(classes == 2 ? sums[label]
                                          : votes[label] + sums[label] / (3 * (std::abs(sums[label]) + 1)));
  }
  return found;
}

}  // namespace metavox::learning
