#pragma once
// What is read off a density: its contours and its peaks.

#include "host/density/gridded.hpp"
#include "host/model/peaks.hpp"

namespace metavox {

/// The voxels whose density is at least a level.
struct Contour {
  enum class Holds { foci, mass };

  Holds holds;
  double percent;
  double level;
  double volume_mm3 = 0;
  double mass = 0;  ///< The integral of the density over them.
};

/// For each percentage, the contour that holds that share of the foci; then those that hold that share of
/// the mass in the mask.
std::vector<Contour> contours_of(const DensityMap& map, const Sample& sample, std::span<const double> percents,
                                 double voxel_volume, int threads);

/// The voxels above all their 26 neighbours and above 1% of the maximum, highest first.
std::vector<Peak> peaks_of(std::span<const float> values, const Mask& mask);

}  // namespace metavox
