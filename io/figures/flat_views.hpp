#pragma once
// Slices and projections.

#include "io/figures/subject.hpp"

namespace metavox::figures {

struct Cut {
  int axis;
  double mm;
};

/// Up to so many along an axis, rising: through the map's peaks, the foci, or else spread over the brain.
std::vector<Cut> cuts_through(const Subject& subject, int axis, std::size_t count);

Drawing slices(const Subject& subject, std::span<const Cut> cuts);

/// Three slices through one point, with crosshairs.
Drawing ortho(const Subject& subject, const Vec3& mm);

/// Projections of the left hemisphere, of all from behind and from above, and of the right hemisphere.
Drawing glass(const Subject& subject);

/// Three projections with axes in millimetres.
Drawing triplanar(const Subject& subject);

/// The glass brain above a row of axial slices.
Drawing overview(const Subject& subject);

struct Exhibit {
  std::string title, words;
  Map map;
};

/// Small glass brains, each on its own colour scale.
Drawing gallery(const Backdrop& backdrop, std::span<const Exhibit> exhibits);

}  // namespace metavox::figures
