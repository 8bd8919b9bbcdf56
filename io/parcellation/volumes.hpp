#pragma once

#include "host/parcellation/parcellate.hpp"
#include "io/results/result.hpp"

namespace metavox {

/// The voxels of all subjects, if they share a grid.
std::optional<Mask> group_mask(const Profiles& profiles);

/// Adds the group's volumes, on the result's mask, which is that one.
void add_group_volumes(Result& result, const Parcellation& found, const Profiles& profiles);

/// Writes the volumes of each of several subjects, on its own grid, and lists them in the result.
void write_subject_volumes(const Path& folder, const Parcellation& found, const Profiles& profiles, Result& result,
                           int threads);

}  // namespace metavox
