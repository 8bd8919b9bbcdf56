#pragma once
// The kernel density estimate of one set of foci.

#include "host/density/bandwidth.hpp"
#include "host/density/features.hpp"
#include "host/inference/inference.hpp"
#include "host/model/region.hpp"

namespace metavox {

struct KdeOptions {
  BandwidthRule bandwidth{};
  Weights weights = Weights::experiment;
  std::vector<double> contours{5, 25, 50, 75, 95};
  std::vector<Vec3> places{};           ///< Where exact values are wanted.
  InferenceOptions inference{};         ///< The correction is always at the voxel level.
  const Mask* relocation = nullptr;     ///< Where the null puts foci: a part of the mask, or by default all of it.
  PointTest moves{};                    ///< Which foci it moves; by default all.
  const FociSet* background = nullptr;  ///< If given, the null draws experiments from these instead.
};

struct KdeResult {
  DensityMap density;
  double bandwidth_seconds;
  std::vector<Contour> contours;
  std::vector<Peak> peaks;
  std::vector<double> at_places;
  Inference inference{};
};

KdeResult kde(const FociSet& experiments, const Mask& mask, const KdeOptions& options, const Resources& resources);

}  // namespace metavox
