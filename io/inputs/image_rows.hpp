#pragma once
// NIfTI volumes as the rows of a matrix.

#include "host/model/findings.hpp"
#include "io/formats/nifti.hpp"
#include "io/inputs/matrix_file.hpp"

namespace metavox {

/// By its extension.
bool is_image_file(const Path& path);

/// The columns are the voxels of `mask`. Without one, the images share a grid, and the columns are its voxels that are
/// missing in no image and are not zero in all.
UserMatrix open_images(const std::vector<Path>& paths, const std::optional<Mask>& mask, MaskReading how,
                       const SpaceConversion& conversion, InputFiles& files, Findings& findings, int threads);

}  // namespace metavox
