#pragma once

#include <optional>

#include "host/parcellation/gaussian_prior.hpp"

namespace metavox {

/// Rows of standardized features, each of one subject.
struct Observations {
  [[nodiscard]] std::size_t rows() const { return subject_of.size(); }
  [[nodiscard]] Observations some(std::span<const std::uint32_t> chosen) const;

  int features = 0;
  std::size_t subjects = 1;
  std::vector<float> values{};  ///< By row.
  std::vector<std::uint32_t> subject_of{};
  std::vector<Int3> voxels{};  ///< If the rows have places; from 0 to 65534, and no two alike in a subject.
};

/// By row, those of its subject that share a face with it. One that is missing is the number of rows.
std::vector<Neighbours> neighbours_of(std::span<const Int3> voxels, std::span<const std::uint32_t> subject_of);

struct ModelOptions {
  GaussianPrior::Settings gaussians{};
  std::optional<double> concentration{};  ///< Without one, concentrations are sampled, under a Gamma(1, 1) prior.
  double spatial = 0;                     ///< The log of the prior's factor for each pair of neighbours in one cluster.
  std::size_t fixed_count = 0;            ///< If not 0, so many components with equal priors replace the process.
};

/// All that chains share.
struct MixtureModel {
  enum class Kind { dirichlet, hierarchical, finite };

  MixtureModel(const Observations& observations, const ModelOptions& how);

  /// Labels in the order of the observations.
  [[nodiscard]] std::vector<Slot> in_given_order(std::span<const Slot> labels) const;

  ModelOptions options;
  Kind kind;
  GaussianPrior prior;
  MixtureProblem problem;
  std::vector<std::uint32_t> origins;  ///< By row of the problem: its observation.
  std::vector<std::size_t> subject_sizes;
};

}  // namespace metavox
