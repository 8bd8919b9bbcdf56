#pragma once
// What the models of classes of foci add to a result.

#include "host/density/mixture.hpp"
#include "host/density/outliers.hpp"
#include "io/results/result.hpp"

namespace metavox {

/// `fits` and `priors` are by class.
void add_mixtures(Result& result, const std::vector<FociClass>& classes, const std::vector<MixtureFit>& fits,
                  const std::vector<double>& priors, const Mask& mask);

void add_outliers(Result& result, const Outliers& outliers);

}  // namespace metavox
