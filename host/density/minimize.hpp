#pragma once

#include "host/density/matrix.hpp"

namespace metavox {

/// A criterion at a bandwidth, and its derivative by each of the nine entries.
struct Evaluation {
  double value;
  Matrix3 gradient;
};

struct Minimum {
  Matrix3 bandwidth;
  double value;
};

/// Minimizes over H = B B, B symmetric, by BFGS from H = start² I. Each step is cut so that B stays
/// definite, for which liblbfgs has no means.
Minimum minimize_over_bandwidths(const std::function<Evaluation(const Matrix3&)>& criterion, double start);

}  // namespace metavox
