#pragma once

#include "host/inference/survivors.hpp"

namespace metavox {

/// The least of some thresholded maps, where all have one sign, and its clusters.
struct Conjunction {
  Conjunction(const std::vector<std::vector<float>>& maps, const Mask& mask, Connectivity connectivity);

  std::vector<float> values;
  Survivors survivors;
};

}  // namespace metavox
