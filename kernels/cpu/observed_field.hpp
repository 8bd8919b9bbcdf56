#pragma once
// The field of the foci where they were reported. It is computed by the code that computes the nulls, so a
// permutation that ties with the data ties to the last bit.

#include <span>
#include <vector>

#include "kernels/domain.hpp"
#include "kernels/focus_kernels.hpp"

namespace metavox {

/// The hazard, or the count of spheres, at every voxel of the domain, in voxel order.
std::vector<float> observed_field(const Domain& domain, const FocusKernels& kernels, int threads);

/// For each part of the foci alone, the share of the domain's voxels whose value is 0, step, 2 step, ...
/// A value is split between its two neighbours so as to keep the mean. Part i is foci starts[i] ... starts[i + 1] - 1.
std::vector<std::vector<double>> field_histograms(const Domain& domain, const FocusKernels& kernels,
                                                  std::span<const std::uint32_t> starts, double step, int threads);

}  // namespace metavox
