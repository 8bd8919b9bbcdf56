#pragma once
// Where one group's foci are denser than another's: a permutation test over whole experiments.

#include "host/density/bandwidth.hpp"
#include "host/density/gridded.hpp"
#include "host/inference/label_design.hpp"
#include "host/inference/tally_test.hpp"

namespace metavox {

struct ContrastOptions {
  BandwidthRule bandwidth{BandwidthRule::Kind::normal};  ///< Chosen from both groups' foci, without their labels.
  Weights weights = Weights::experiment;
  ShuffleOptions shuffles{};
};

struct ContrastResult {
  std::array<DensityMap, 2> densities;
  TallyResult test{};  ///< Empty without permutations.
};

ContrastResult density_contrast(const FociSet& a, const FociSet& b, const Mask& mask, const ContrastOptions& options,
                                const Resources& resources);

}  // namespace metavox
