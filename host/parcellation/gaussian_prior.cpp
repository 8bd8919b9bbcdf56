#include "host/parcellation/gaussian_prior.hpp"

#include <numbers>

#include "host/parcellation/draws.hpp"

// The algebra is on packed triangles of side 11 or so, some thousand times a second: too small for a library to pay.

namespace metavox {
namespace {

double log_determinant_of(const std::vector<double>& factor, int side) {
  double product = 1;  // Each entry is under 2^13, so there is room for all.
  for (int i = 0; i < side; ++i) product *= factor[triangle(i) + i];
  return 2 * std::log(product);
}

/// Of a lower triangle.
std::vector<double> inverse_of(const std::vector<double>& lower, int side) {
  std::vector<double> inverse(lower.size());
  for (int i = 0; i < side; ++i) {
    double* row = &inverse[triangle(i)];
    const double scale = row[i] = 1 / lower[triangle(i) + i];
    for (int k = 0; k < i; ++k) {
      const double weight = -scale * lower[triangle(i) + k];
      for (int j = 0; j <= k; ++j) row[j] += weight * inverse[triangle(k) + j];
    }
  }
  return inverse;
}

}  // namespace

GaussianPrior::GaussianPrior(int features, std::size_t rows, const Settings& settings)
    : features_(features), settings_(settings) {
  constants_.reserve(rows + 2);
  constants_.push_back(freedom(0) / 2 * (std::log(settings.mean_weight) + features * std::log(settings.scatter)));
  for (std::size_t size = 0; size <= rows; ++size) {
    const double weight = settings.mean_weight + static_cast<double>(size);
    const double nu = freedom(size);
    constants_.push_back(constants_.back() + (nu - features) / 2 * std::log1p(1 / weight) + std::log(weight + 1) / 2 -
                         features * std::log(std::numbers::pi) / 2 + log_gamma((nu + 1) / 2) -
                         log_gamma((nu + 1 - features) / 2));
  }
}

std::vector<double> GaussianPrior::factor(const Moments& moments) const {
  std::vector<double> lower = moments;
  std::array<double, max_features + 1> scales{};
  for (int i = 0; i <= features_; ++i) {
    double* row = &lower[triangle(i)];
    row[i] += i == 0 ? settings_.mean_weight : settings_.scatter;
    for (int j = 0; j <= i; ++j) {
      const double* above = &lower[triangle(j)];
      double rest = row[j];
      for (int k = 0; k < j; ++k) rest -= row[k] * above[k];
      row[j] = j < i ? rest * scales[j] : std::sqrt(rest);
    }
    scales[i] = 1 / row[i];
  }
  return lower;
}

double GaussianPrior::log_marginal(const Moments& moments) const {
  return log_marginal(static_cast<std::size_t>(moments[0]), log_determinant_of(factor(moments), features_ + 1));
}

double GaussianPrior::log_marginal(std::size_t size, double log_determinant) const {
  return constants_[size] - freedom(size) / 2 * log_determinant;
}

double GaussianPrior::invert(const Moments& moments, InverseMoments& inverse) const {
  const std::vector<double> lower = factor(moments);
  const std::vector<double> root = inverse_of(lower, features_ + 1);
  std::vector<double> square(root.size());
  for (int k = 0; k <= features_; ++k) {
    const double* row = &root[triangle(k)];
    for (int i = 0; i <= k; ++i) {
      for (int j = 0; j <= i; ++j) square[triangle(i) + j] += row[i] * row[j];
    }
  }
  inverse.set(square.data());
  return log_determinant_of(lower, features_ + 1);
}

// With A = L L', the rows of inverse(L) after the first whiten x about the posterior mean, and the first is the mean's
// standard error. Bartlett's triangle on their left draws the precision, and its first column draws the mean.
double GaussianPrior::draw(const Moments& moments, Random& random, float* component) const {
  const std::vector<double> root = inverse_of(factor(moments), features_ + 1);
  const double nu = freedom(static_cast<std::size_t>(moments[0]));
  const double to_cost = std::sqrt(std::numbers::log2e / 2);
  double cost = 0;
  for (int i = 1; i <= features_; ++i) {
    std::array<double, max_features + 1> row{};
    for (int k = 0; k <= i; ++k) {
      const double weight = k < i ? random.normal() : std::sqrt(2 * draw_gamma((nu - features_ + i) / 2, random));
      for (int j = 0; j <= k; ++j) row[j] += weight * root[triangle(k) + j];
    }
    cost -= std::log2(row[i]);
    for (int j = 0; j <= i; ++j) component[triangle(i) + j] = static_cast<float>(to_cost * row[j]);
  }
  return cost;
}

}  // namespace metavox
