#pragma once

#include <optional>

#include "host/factor/tensor.hpp"
#include "host/model/findings.hpp"
#include "host/model/grid.hpp"
#include "host/resources.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

struct StoredTensor {
  /// Refuses NaN and infinity.
  void require_finite(const std::string& name) const;

  /// Of an image, whose last mode counts its volumes: voxels that are NaN in them all lie outside the brain.
  void zero_background(const std::string& name, Findings& findings) const;

  Tensor tensor;               ///< An image's modes are x, y and z of its grid, and its volumes.
  std::optional<Grid> grid{};  ///< Of an image.
};

/// Whether it is NIfTI, .npy or HDF5.
bool is_tensor_file(const Path& typed);

/// From such a file, or FILE.h5:/DATASET. An HDF5 file with one dataset needs no name for it.
StoredTensor read_tensor(const Path& typed, InputFiles& files, const Resources& resources);

/// Rows of numbers, with or without names above and beside them.
Tensor parse_text_matrix(std::string bytes, const std::string& name);

}  // namespace metavox
