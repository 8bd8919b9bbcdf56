#pragma once
// Splits a region by its connections, with a Dirichlet process mixture of Gaussians (Jbabdi et al., 2009).

#include "host/parcellation/consensus.hpp"
#include "host/parcellation/convergence.hpp"
#include "host/parcellation/hierarchy.hpp"

namespace metavox {

inline constexpr std::size_t max_parcellated_subjects = 2000;

struct ParcellationOptions {
  FeatureOptions features{};
  ModelOptions model{};
  SamplingOptions sampling{};
  Linkage linkage = Linkage::ward;
  std::size_t parcels = 0;  ///< If not 0, the components are joined into so many.
};

struct Parcellation {
  /// The joined ones if they were asked for, else the components.
  [[nodiscard]] const Labelling& parcels() const { return joined ? *joined : components; }

  ProfileFeatures features;
  Posterior posterior;
  Convergence convergence;
  Labelling components;  ///< By observation.
  Hierarchy hierarchy;
  std::vector<double> separations;
  std::optional<Labelling> joined{};

  /// The spatial prior lowers the number of components. This is the number of large ones from one chain without it.
  std::optional<std::size_t> without_spatial{};
};

/// Notes what it leaves out, and what a reader could get wrong.
Parcellation parcellate(const Profiles& profiles, const ParcellationOptions& options, const Resources& resources,
                        Findings& findings);

}  // namespace metavox
