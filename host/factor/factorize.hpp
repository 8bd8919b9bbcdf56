#pragma once

#include "host/factor/solvers.hpp"

namespace metavox {

enum class FactorMethod { svd, nmf, ica, kmeans };
enum class Loss { squares, kl };

/// Which factor's columns ICA makes independent.
enum class Independent { components, loadings };

struct FactorOptions {
  [[nodiscard]] Centring centring() const {
    if (method == FactorMethod::ica && independent == Independent::components) return Centring::row_means;
    return method == FactorMethod::ica || method == FactorMethod::kmeans || centre ? Centring::mean_row
                                                                                   : Centring::none;
  }

  FactorMethod method = FactorMethod::svd;
  SolverOptions solver{};
  bool centre = false;
  Loss loss = Loss::squares;
  Independent independent = Independent::components;
};

/// Some vectors of one length, one after another.
struct Vectors {
  [[nodiscard]] std::size_t length() const { return values.size() / count; }
  [[nodiscard]] std::span<const float> operator[](std::size_t i) const {
    return std::span(values).subspan(i * length(), length());
  }

  /// By element: the vector, from 1, whose value times its scale is furthest from zero; 0 where all are zero.
  [[nodiscard]] std::vector<std::uint32_t> winners(std::span<const double> scales = {}) const;

  std::size_t count = 0;
  std::vector<float> values{};
};

/// What places new rows.
struct FactorModel {
  [[nodiscard]] Centring centring() const {
    return !mean.empty() ? Centring::mean_row : method == FactorMethod::ica ? Centring::row_means : Centring::none;
  }

  /// Makes it the model of rows to each of which `origin` is added so many times.
  void shift(std::span<const float> origin, float times);

  FactorMethod method;
  Loss loss;
  Vectors components;       ///< Of unit length, with a positive largest entry; of k-means, the centres.
  std::vector<float> mean;  ///< If not empty, it is taken from rows and from centres.
};

/// matrix ~ mean + loadings x components, by falling strength.
struct Factors {
  /// Puts back the origin of a Loaded matrix.
  void add_origin(std::span<const float> origin);

  /// By column, the component that adds most to it.
  [[nodiscard]] std::vector<std::uint32_t> column_winners() const;

  /// How many rows a component rests on: those that share its squared loadings, if they did so equally.
  [[nodiscard]] double effective_rows(std::size_t component) const;

  FactorModel model;
  Vectors loadings;
  std::vector<double> strengths;  ///< The lengths of the loadings: of an SVD, the singular values.
  std::vector<float> distances;   ///< Of k-means: from each row to its centre.
  std::vector<float> row_means;   ///< If not empty, each was taken from its row.
  std::vector<double> errors;
  bool converged;
  std::size_t starts, start_iterations;
};

Factors factorize(const Workspace& space, const Operator& matrix, const FactorOptions& options);

/// The loadings of any rows over the model's columns.
Vectors loadings_for(const Workspace& space, const Operator& matrix, const FactorModel& model);

/// Roughly what a factorization takes beside its operator.
double factor_bytes(std::size_t rows, std::size_t columns, std::size_t components);

}  // namespace metavox
