#pragma once

#include "host/model/image.hpp"
#include "host/model/mask.hpp"
#include "host/model/volume.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

struct MaskReading {
  Space stated = Space::unstated;    ///< Overrides the header's space.
  Space fallback = Space::mni;       ///< For a header that names none.
  std::span<const double> labels{};  ///< If there are any, only these values count.
};

/// The voxels of a NIfTI-1 or NIfTI-2 volume that are neither zero nor NaN.
Mask read_mask(const Path& path, InputFiles& files, MaskReading how, int threads);

/// The same from the bytes of a single, unpacked file.
Mask parse_mask(std::string_view bytes, const std::string& name, MaskReading how, int threads);

/// The values of such a volume.
Image read_image(const Path& path, InputFiles& files, MaskReading how);
Image parse_image(std::string_view bytes, const std::string& name, MaskReading how);

/// The volumes of a file of three or four dimensions, each read when it is asked for: quickly if in order, and by one
/// thread at a time.
struct ImageSeries {
  Grid grid;
  std::size_t count;
  std::function<Image(std::size_t index)> image;
};
ImageSeries read_series(const Path& path, InputFiles& files, MaskReading how);

/// Writes a gzipped NIfTI-1 file in the orientation that the mask was stored in. Several volumes make its
/// fourth dimension.
void write_volumes(const Path& path, const Mask& mask, std::span<const Volume> volumes, int threads);

}  // namespace metavox
