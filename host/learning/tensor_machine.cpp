// The support tensor machine with a weight tensor of rank one. With all other modes' weights fixed, it is a linear SVM.

#include "host/learning/methods.hpp"
#include "host/learning/svm.hpp"

namespace metavox::learning {
namespace {

using Weights = std::vector<Values>;

std::vector<float> outer_product(std::span<const Values> weights) {
  std::vector<float> product{1};
  for (const Values& own : weights) {
    std::vector<float> longer;
    for (const float value : product) {
      for (const double weight : own) longer.push_back(static_cast<float>(value * weight));
    }
    product = std::move(longer);
  }
  return product;
}

float dot(const float* a, const float* b, std::size_t count) {
  std::array<float, 16> sums{};
  const std::size_t whole = count / sums.size() * sums.size();
  for (std::size_t first = 0; first < whole; first += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += a[first + i] * b[first + i];
  }
  for (std::size_t i = whole; i < count; ++i) sums[0] += a[i] * b[i];
  return std::reduce(sums.begin(), sums.end());
}

/// The rows' tensors times the weights of all modes but one.
View contracted(const View& view, const Rows& rows, const Weights& weights, std::size_t mode) {
  const std::vector<float> before = outer_product(std::span(weights).first(mode));
  const std::vector<float> after = outer_product(std::span(weights).subspan(mode + 1));
  const std::size_t side = weights[mode].size();
  View features{"", View::Kind::numbers, Tensor::zeros({rows.size(), side})};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* values = view.row(rows[i]);
    float* out = features.row(i);
    for (const float weight : before) {
      if (after.size() == 1) {
        for (std::size_t j = 0; j < side; ++j) out[j] += weight * values[j];
      } else {
        for (std::size_t j = 0; j < side; ++j)
          out[j] += weight * dot(values + j * after.size(), after.data(), after.size());
      }
      values += side * after.size();
    }
  }
  return features;
}

/// Replaces `unit` with the direction of `found`, if that has one, and returns its length.
double take_direction(const Values& found, Values& unit) {
  const double length = std::sqrt(std::inner_product(found.begin(), found.end(), found.begin(), 0.0));
  if (length > 0) std::ranges::transform(found, unit.begin(), [&](double value) { return value / length; });
  return length;
}

/// The best rank-one fit to the difference of the classes' means, by power iterations.
Weights start_for(const View& view, const Scaling& centring, const Split& split) {
  constexpr int iterations = 10;
  Values contrast;
  const std::array sizes{std::ranges::count(split.labels, 0), std::ranges::count(split.labels, 1)};
  for (const int label : split.labels) contrast.push_back((label == 1 ? 1.0 : -1.0) / sizes[label]);
  View difference{"", view.kind, Tensor::zeros({1, view.width()})};
  std::ranges::copy(weighted_sum(view, centring, split.train, contrast), difference.row(0));
  Weights weights;
  Random random(0, Stream::factor);
  for (const std::size_t side : view.shape()) {
    Values& own = weights.emplace_back(side);
    std::ranges::generate(own, [&] { return random.uniform(); });
    take_direction(own, own);
  }
  for (std::size_t step = 0; step < iterations * weights.size(); ++step) {
    const View next = contracted(difference, {0}, weights, step % weights.size());
    take_direction({next.row(0), next.row(1)}, weights[step % weights.size()]);
  }
  return weights;
}

/// One over the root of the mean variance of the values that vary.
double common_scale(const View& view, const Rows& train) {
  const Values scales = scaling_of(view, train, Scale::standardize).scales;
  double variances = 0;
  for (const double scale : scales) variances += 1 / (scale * scale);
  return variances > 0 ? std::sqrt(scales.size() / variances) : 0;
}

Machine alternate(const View& view, const Grams& grams, const Split& split, const Scaling& scaling, Weights weights,
                  double cost) {
  constexpr int most_passes = 50;
  const Rows places = count_to(split.train.size());
  const Values signs = signs_of(split);
  Machine machine;
  double length = 0;
  double before = INFINITY;
  for (int pass = 0; pass < most_passes; ++pass) {
    double objective = 0;
    for (std::size_t mode = 0; mode < weights.size(); ++mode) {
      const View features = contracted(view, split.train, weights, mode);
      Scaling own = scaling_of(features, places, Scale::centre);
      std::ranges::fill(own.scales, scaling.scales[0]);
      const Small kernel = grams.of(features, own, places);
      Svm svm(kernel.data(), kernel.cols(), places, signs);
      const Svm::Solution& solution = svm.solve(cost);
      length = take_direction(weighted_sum(features, own, places, solution.coefficients), weights[mode]);
      machine.bias = solution.bias;
      objective = solution.dual_sum() - length * length / 2;
    }
    if (std::exchange(before, objective) - objective < 1e-2 * objective) break;
  }
  Term& term = machine.terms.emplace_back(Term{0, scaling});
  for (const float weight : outer_product(weights)) term.weights.push_back(length * weight);
  return machine;
}

}  // namespace

Method tensor_machine(const View& view, const Grams& grams, const Values& costs) {
  const auto fit = [&view, &grams](const Split& split, const Search& grid, Wanted wanted) {
    // A scale for each value would undo the weights' structure.
    Scaling scaling = scaling_of(view, split.train, Scale::centre);
    std::ranges::fill(scaling.scales, common_scale(view, split.train));
    const Weights start = start_for(view, scaling, split);
    std::vector<Fitted> all;
    for (const double cost : grid["cost"]) {
      Machine machine = alternate(view, grams, split, scaling, start, cost);
      all.push_back({{decide(machine, {&view, 1}, split.test, grams)}});
      if (wanted == Wanted::machines) all.back().machines.push_back(std::move(machine));
    }
    return all;
  };
  return {"stm", {{{"cost", costs}}}, pair_by_pair(fit)};
}

}  // namespace metavox::learning
