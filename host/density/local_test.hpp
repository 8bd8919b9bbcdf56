#pragma once
// Duong's local chi-square test with Hochberg's step, as kde.local.test of R's ks has it. It takes foci to
// be independent.

#include "host/density/bandwidth.hpp"
#include "host/density/gridded.hpp"
#include "host/inference/survivors.hpp"

namespace metavox {

struct LocalTestOptions {
  std::array<BandwidthRule, 2> bandwidths{};
  Weights weights = Weights::focus;
  double alpha = 0.05;
  Connectivity connectivity = Connectivity::faces;
};

struct LocalTestResult {
  /// From two densities: the root of the chi-square statistic, negative where b is the denser.
  [[nodiscard]] double z(double a, double b) const {
    return a + b > 0 ? (a - b) / std::sqrt(a * variances[0] + b * variances[1]) : 0;
  }
  [[nodiscard]] double z(std::size_t voxel) const { return z(densities[0].values[voxel], densities[1].values[voxel]); }

  std::array<DensityMap, 2> densities;
  std::array<double, 2> variances{};   ///< Of each estimate, where it is 1.
  std::size_t tests = 0;               ///< The voxels near enough to a focus to count.
  std::optional<double> critical_z{};  ///< The least that is significant, if any is.

  Survivors survivors{};
  double seconds = 0;
};

LocalTestResult local_test(const FociSet& a, const FociSet& b, const Mask& mask, const LocalTestOptions& options,
                           const Resources& resources);

}  // namespace metavox
