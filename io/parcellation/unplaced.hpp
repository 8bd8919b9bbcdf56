#pragma once
// Profiles as a file gives them, and the step from there to voxels of a grid.

#include "host/model/findings.hpp"
#include "host/model/mask.hpp"
#include "host/parcellation/profiles.hpp"

namespace metavox {

/// How rows without coordinates run through a mask: with the file's first axis fastest; so, but from right to left, as
/// FSL turns every image; or with its last axis fastest.
enum class RowOrder { x, fsl, numpy };

struct Unplaced {
  enum class Places { none, indices, mm };

  std::string file;
  Profiles profiles{};
  Places kind = Places::none;
  std::vector<Vec3> places{};        ///< By row. Indices are those of a file's array, from 0.
  RowOrder usual = RowOrder::numpy;  ///< For this format, if it has no places.
};

/// "91 x 109 x 91 voxels of 2 x 2 x 2 mm from (90, -126, -72)"
std::string describe(const Grid& grid);

/// Puts the rows on a mask's voxels. Without places or a stated order, they take the format's usual order, unless
/// another makes neighbours clearly more alike.
void place_on(const Mask& mask, const std::string& mask_name, std::optional<RowOrder> order, Unplaced& input,
              Findings& findings);

/// Puts the rows of all inputs on the one grid that their places imply, if there is any.
void place_on_own_grid(std::span<Unplaced> inputs, Space space, Findings& findings);

}  // namespace metavox
