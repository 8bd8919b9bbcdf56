#pragma once

#include "host/resources.hpp"
#include "io/formats/nifti.hpp"
#include "io/parcellation/profile_table.hpp"

namespace metavox {

struct ProfileReading {
  std::vector<Path> masks{};  ///< None, one for all inputs, or one for each.
  Space space = Space::unstated;
  ColumnChoice columns{};
  std::optional<RowOrder> order{};

  /// By default probtrackx's values are counts, and so are any others that are all whole and not negative.
  std::optional<Profiles::Values> values{};
};

/// Each input is a subject, unless a table names its own; the target volumes of one folder are one input. Nothing if
/// the first input holds foci.
std::optional<Profiles> open_profiles(std::span<const Path> paths, const ProfileReading& how, InputFiles& files,
                                      Findings& findings, const Resources& resources);

}  // namespace metavox
