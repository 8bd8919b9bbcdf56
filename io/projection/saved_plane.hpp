#pragma once
// The group /map of a projection's result.h5, from which new rows are placed.

#include "host/projection/plane.hpp"
#include "io/formats/files.hpp"

namespace metavox {

namespace hdf5 {
class Writer;
}

/// What is done to a table's cells before any plane sees them.
struct CellRecipe {
  std::vector<double> limits;  ///< Two, or none.
  bool takes_logs = false;
  std::vector<double> means;  ///< By column, for missing cells.
};

struct SavedPlane {
  projection::Plane plane;
  CellRecipe recipe;
  std::vector<std::string> column_names;
};

/// Only the columns that the plane uses are kept.
void write_plane(hdf5::Writer& file, const projection::Plane& plane, const CellRecipe& recipe,
                 std::span<const std::string> column_names);

SavedPlane read_plane(const Path& path);

}  // namespace metavox
