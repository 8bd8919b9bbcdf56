#pragma once

#include "cli/job.hpp"
#include "io/projection/saved_plane.hpp"

namespace metavox {

namespace options {

/// The input of `project`, and those that say how it is read.
Options frame();

}  // namespace options

/// A table, a matrix or a factorization's loadings, with every cell filled.
struct FrameInput {
  /// With `saved`, the columns and their treatment are its own.
  FrameInput(Job& job, const SavedPlane* saved);

  projection::Frame frame;
  CellRecipe recipe;
  std::vector<std::size_t> filled;  ///< The places of the cells that were missing.
  Rows numbers;                     ///< Of the rows in the input, from 0.
  std::vector<bool> is_held_out;    ///< By row, from --split; empty without it.
  std::vector<int> groups;          ///< Likewise, from --groups.
};

}  // namespace metavox
