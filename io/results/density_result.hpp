#pragma once
// What the density methods add to a result. `places` are where exact values are wanted.

#include "host/density/contrast.hpp"
#include "host/density/kde.hpp"
#include "host/density/local_test.hpp"
#include "io/results/inference_result.hpp"

namespace metavox {

/// Both groups' exact densities at some places.
struct PairValues {
  std::vector<Vec3> places;
  std::array<std::vector<double>, 2> densities;
};

void add_kde(Result& result, const KdeResult& kde, const KdeOptions& options, const Layout& layout);
void add_contrast(Result& result, const ContrastResult& contrast, const PairValues& values, const Layout& layout);
void add_local_test(Result& result, const LocalTestResult& test, const PairValues& values, const Layout& layout);

}  // namespace metavox
