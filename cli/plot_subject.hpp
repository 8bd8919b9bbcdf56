#pragma once

#include "cli/job.hpp"
#include "io/figures/solid_views.hpp"

namespace metavox {

namespace options {

/// Those that say how a map, foci and surfaces are read and coloured.
Options plot_subject();

}  // namespace options

/// From the inputs: at most one NIfTI map, and files of foci, of which each becomes a layer.
figures::Subject subject_of(Job& job);

/// From --surface and --inflated.
std::vector<figures::Cortex> cortices_of(Job& job);

}  // namespace metavox
