#pragma once
// Matrices in HDF5: anyone's, and those of voxelize.

#include <optional>

#include "host/factor/foci_matrix.hpp"
#include "host/factor/stored_matrix.hpp"
#include "io/formats/array_view.hpp"
#include "io/formats/input_files.hpp"

namespace metavox {

struct DatasetPath {
  /// "file.h5:/group/name". A path that exists as it stands names no dataset.
  static DatasetPath of(const Path& typed);

  Path file;
  std::optional<std::string> dataset;
};

/// A user's matrix, with what its files say of its rows and columns.
struct UserMatrix {
  MatrixSource source;
  std::vector<std::string> row_names{};
  std::optional<Mask> mask{};
};

/// Whether it names a dataset, or is an HDF5 file other than a corpus.
bool is_matrix_file(const Path& typed);

/// A dataset of two dimensions; or a group with `data`, `indices` and `indptr`, as SciPy has them.
UserMatrix open_matrix(const Path& typed, int threads);

/// Its checksum goes to `files`.
UserMatrix open_array(const ArrayView& array, const std::string& name, InputFiles& files);

void write_foci_matrix(const Path& path, const FociSet& experiments, const Blur& blur, const Mask& mask,
                       const Resources& resources);

}  // namespace metavox
