#pragma once
// Connectivity from a literature: how often the experiments that report a voxel also report each other place.

#include "host/model/findings.hpp"
#include "host/model/foci_set.hpp"
#include "host/model/mask.hpp"
#include "host/parcellation/profiles.hpp"
#include "host/resources.hpp"

namespace metavox {

struct CoactivationOptions {
  double radius = 6;                 ///< An experiment reports a seed voxel if it has a focus so near.
  double target_size = 24;           ///< Targets are cubes with corners at multiples of this.
  double margin = 20;                ///< Foci so near to the region report no target.
  std::size_t min_experiments = 20;  ///< A voxel that fewer report gets an empty row.
  double min_target_share = 0.049;   ///< A cube that a smaller share of all experiments reports is no target.
};

/// A row for each voxel of the region, whose axes are at right angles. Targets are named by their centres.
Profiles coactivation_profiles(const FociSet& experiments, const Mask& region, const CoactivationOptions& options,
                               const Resources& resources, Findings& findings);

}  // namespace metavox
