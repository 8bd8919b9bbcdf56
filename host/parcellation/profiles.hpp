#pragma once

#include <string>

#include "host/model/grid.hpp"
#include "kernels/sparse_rows.hpp"

namespace metavox {

/// The connections of seed voxels, or of a table's rows, to targets.
struct Profiles {
  enum class Values {
    counts,  ///< Their logarithms are modelled.
    plain,
    coactivation  ///< Shares of studies. They are plain too, but neighbours share most of their studies.
  };

  struct Subject {
    std::string name;
    std::optional<Grid> grid{};  ///< That of its voxels, if rows have any.
  };

  [[nodiscard]] std::size_t rows() const { return values.rows(); }

  /// "row 12", or its name or place; with its subject, if there are several.
  [[nodiscard]] std::string row_name(std::size_t row) const;

  /// Adds the subjects of another input, whose targets are matched by name. Refuses other targets.
  void append(Profiles more);

  Values kind = Values::plain;
  std::vector<std::string> targets{};
  SparseRows values{};  ///< Without zeros, so a row without entries is empty.
  std::vector<Subject> subjects{};
  std::vector<std::uint32_t> subject_of{};
  std::vector<Int3> voxels{};            ///< Empty if rows have no places.
  std::vector<std::string> row_names{};  ///< Likewise.
};

/// "1", "2", ...
std::vector<std::string> numbered_targets(std::size_t count);

}  // namespace metavox
