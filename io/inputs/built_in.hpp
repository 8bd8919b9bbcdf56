#pragma once

#include "host/model/image.hpp"
#include "host/model/mask.hpp"

namespace metavox {

/// The MNI152NLin6Asym brain. At 2 mm and 1 mm in MNI space it is the template's own mask; any other
/// size or space is sampled from the one at 1 mm.
Mask built_in_mask(double voxel_size, const SpaceConversion& conversion, int threads);

/// The 21 NIDM pain experiments, as Sleuth text.
std::string_view example_foci();

/// The most probable label of the Harvard-Oxford atlases, at 2 mm.
Atlas built_in_atlas();

}  // namespace metavox
