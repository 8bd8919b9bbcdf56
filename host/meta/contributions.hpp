#pragma once

#include "host/inference/survivors.hpp"
#include "host/meta/field.hpp"

namespace metavox {

struct Contribution {
  std::uint32_t cluster, experiment;  ///< Indices.
  std::uint32_t foci = 0;             ///< Those whose nearest voxel is in the cluster.
  double fall = 0;                    ///< The mean relative fall of the cluster's statistic without the experiment.
};

/// By cluster, then by falling contribution. Experiments that do not reach a cluster are left out.
std::vector<Contribution> contributions(const FociSet& experiments, const FociField& field, const Survivors& survivors,
                                        const Mask& mask, int threads);

}  // namespace metavox
