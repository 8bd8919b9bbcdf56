#pragma once

#include "io/formats/nifti.hpp"

namespace metavox {

/// The volumes of a file, as host/model/preview.hpp makes them. No volume is ever whole in memory. p-values become
/// their -log10.
struct Previews {
  Grid grid;
  std::size_t count;
  bool are_labels, are_p_values;
  std::function<Image(std::size_t index, std::size_t most_voxels)> image;  ///< For one thread at a time.
};
Previews read_previews(const Path& path, MaskReading how);

/// From the header of an unpacked file.
Grid parse_grid(std::string_view bytes, const std::string& name);

}  // namespace metavox
