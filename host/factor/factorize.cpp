#include "host/factor/factorize.hpp"

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/indices.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

/// Solvers take fourth powers in single precision, so extreme units are scaled away.
double balance_of(const Operator& matrix) {
  const double length = std::sqrt(matrix.total);
  return length > 1e-3 && length < 1e5 ? 1 : std::exp2(-std::round(std::log2(length)));
}

Fit solve(const Workspace& space, const Operator& matrix, const FactorOptions& options) {
  if (options.method == FactorMethod::svd) return svd(space, matrix, options.solver);
  if (options.method == FactorMethod::kmeans) return kmeans(space, matrix, options.solver);
  if (options.method == FactorMethod::nmf)
    return (options.loss == Loss::kl ? nmf_of_counts : nmf)(space, matrix, options.solver);
  if (options.independent == Independent::loadings) return ica(space, matrix, options.solver);
  Fit fit = ica(space, centred(space, transposed(matrix)), options.solver);
  std::swap(fit.left, fit.right);
  return fit;
}

/// Reorders the vectors, and multiplies each by its own factor.
Vectors arranged(const Workspace& space, const Block& block, std::span<const std::size_t> order,
                 const Vector& factors) {
  Small weights = Small::Zero(block.columns, block.columns);
  for (std::size_t i = 0; i < order.size(); ++i) weights(order[i], i) = factors[order[i]];
  return {block.columns, space.columns_of(space.combined(block, weights))};
}

void make_peaks_positive(Factors& factors) {
  for (std::size_t i = 0; i < factors.loadings.count; ++i) {
    const auto [least, most] = std::ranges::minmax(factors.model.components[i]);
    if (most >= -least) continue;
    for (Vectors* vectors : {&factors.model.components, &factors.loadings}) {
      for (float& value : std::span(vectors->values).subspan(i * vectors->length(), vectors->length()))
        value = 0 - value;
    }
  }
}

std::vector<float> distances_to_centres(const Workspace& space, const Operator& matrix, const Fit& fit,
                                        double balance) {
  const Block members = space.algebra().get(fit.left);
  const Block dots = space.algebra().get(matrix.times(space, fit.right));
  const Vector squares = space.dots(fit.right, fit.right);
  std::vector<float> distances;
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    const std::size_t own = std::max_element(members.row(row), members.row(row) + members.columns) - members.row(row);
    distances.push_back(static_cast<float>(
        std::sqrt(std::max(matrix.row_squares[row] - 2 * dots.row(row)[own] + squares[own], 0.0)) / balance));
  }
  return distances;
}

}  // namespace

std::vector<std::uint32_t> Vectors::winners(std::span<const double> scales) const {
  std::vector<std::uint32_t> best(length());
  std::vector<float> greatest(length());
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto scale = static_cast<float>(scales.empty() ? 1 : scales[i] / scales[0]);
    const float* own = (*this)[i].data();
    for (std::size_t j = 0; j < best.size(); ++j) {
      const float value = std::abs(own[j]) * scale;
      best[j] = value > greatest[j] ? i + 1 : best[j];
      greatest[j] = std::max(value, greatest[j]);
    }
  }
  return best;
}

void FactorModel::shift(std::span<const float> origin, float times) {
  if (origin.empty() || mean.empty()) return;
  for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += times * origin[i];
  for (std::size_t i = 0; method == FactorMethod::kmeans && i < components.values.size(); ++i)
    components.values[i] += times * origin[i % origin.size()];
}

void Factors::add_origin(std::span<const float> origin) {
  model.shift(origin, 1);
  for (std::size_t i = 0; i < row_means.size() && !origin.empty(); ++i) row_means[i] += origin[i];
}

std::vector<std::uint32_t> Factors::column_winners() const {
  return model.components.winners(model.method == FactorMethod::kmeans ? std::span<const double>() : strengths);
}

double Factors::effective_rows(std::size_t component) const {
  if (strengths[component] == 0) return 0;
  double sum = 0;
  for (const double loading : loadings[component]) sum += std::pow(std::pow(loading / strengths[component], 2), 2);
  return 1 / sum;
}

Factors factorize(const Workspace& space, const Operator& matrix, const FactorOptions& options) {
  const std::size_t count = options.solver.components;
  const bool clusters = options.method == FactorMethod::kmeans;
  const bool centres = options.centring() == Centring::mean_row;
  if (options.centring() == Centring::row_means && count >= matrix.columns) {
    throw InputError(
        "ICA's samples are the columns, of which there are only {}; if they are the rows, give --independent loadings",
        matrix.columns);
  }
  if (count > matrix.rows || (count > matrix.columns && !clusters)) {
    throw InputError("{} asked for, but the matrix has only {} and {}; lower --components",
                     count_of(count, "component is", "components are"), count_of(matrix.rows, "row"),
                     count_of(matrix.columns, "column"));
  }
  if (matrix.total == 0)
    throw InputError("every row is {}, so there is nothing to factorize", centres ? "the same"
                                                                          : options.centring() == Centring::none
                                                                              ? "empty"
                                                                              : "constant");
  const double balance = balance_of(matrix);
  Operator prepared = balance == 1 ? matrix : scaled(space, matrix, balance);
  if (centres) prepared = centred(space, prepared);
  Fit fit = solve(space, prepared, options);

  const Vector lengths =
      clusters ? Vector::Ones(count) : Vector(space.dots(fit.right, fit.right).cwiseSqrt() / balance);
  const Vector strengths = space.dots(fit.left, fit.left).cwiseSqrt().cwiseProduct(lengths);
  std::vector<std::size_t> order = count_to<std::size_t>(count);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return strengths[i]; });
  Factors factors{{options.method, options.loss, {}, {}},
                  arranged(space, fit.left, order, lengths),
                  {},
                  {},
                  {},
                  std::move(fit.errors),
                  fit.converged,
                  fit.starts,
                  fit.start_iterations};
  for (const std::size_t i : order) factors.strengths.push_back(strengths[i]);
  if (options.centring() == Centring::row_means)
    factors.row_means = space.columns_of(mean_row(space, transposed(matrix)));
  if (centres) factors.model.mean = space.columns_of(mean_row(space, matrix));
  if (clusters) {
    factors.distances = distances_to_centres(space, prepared, fit, balance);
    // From the rows themselves, so that a centre is zero where all its rows are.
    fit.right = matrix.times(space, space.scaled(fit.left, inverses(strengths.cwiseAbs2())), Side::transposed);
  }
  factors.model.components =
      arranged(space, fit.right, order, clusters ? lengths : Vector(inverses(lengths) / balance));
  if (!clusters) make_peaks_positive(factors);
  return factors;
}

Vectors loadings_for(const Workspace& space, const Operator& matrix, const FactorModel& model) {
  const std::size_t count = model.components.count;
  const Block right = space.from_columns(model.components.values, count);
  if (model.method == FactorMethod::nmf)
    return {count, space.columns_of((model.loss == Loss::kl ? nmf_left_of_counts : nmf_left)(space, matrix, right))};

  Operator from_mean = matrix;
  if (!model.mean.empty()) {
    const Block mean = space.from_columns(model.mean, 1);
    from_mean.apply = [&, mean](Side side, const Block& in, const Block& out) {
      matrix.apply(side, in, out);
      space.combine(space.filled(matrix.rows, 1), -space.cross(mean, in), out, Output::add);
    };
    if (model.method == FactorMethod::kmeans) {
      space.combine(mean, -Small::Ones(1, count), right, Output::add);
      return {count, space.columns_of(nearest_centres(space, from_mean, right))};
    }
  }
  const auto [squares, axes] = space.axes_of(space.cross(right, right));
  return {count, space.columns_of(space.combined(from_mean.times(space, right),
                                                 axes * inverses(squares).asDiagonal() * axes.transpose()))};
}

double factor_bytes(std::size_t rows, std::size_t columns, std::size_t components) {
  const auto [shorter, longer] = std::minmax(rows, columns);
  return 4.0 * padded(components + 6) * (12.0 * shorter + 4.0 * longer);
}

}  // namespace metavox
