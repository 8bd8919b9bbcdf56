#pragma once
// Tables with a row for each seed: CSV, TSV and xlsx with a header, or bare numbers such as probtrackx's text matrix.

#include "io/parcellation/unplaced.hpp"

namespace metavox {

/// Patterns of names, in which * stands for anything.
struct ColumnChoice {
  std::vector<std::string> only{}, ignored{};
};

/// Nothing if the bytes hold foci. Without a column of subjects, the profiles have no subject yet.
std::optional<Unplaced> parse_profile_table(std::string bytes, const std::string& file, const ColumnChoice& choice,
                                            Findings& findings);

}  // namespace metavox
