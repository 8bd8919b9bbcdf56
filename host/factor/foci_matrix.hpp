#pragma once
// The matrix of experiments by voxels: each focus is a Gaussian that sums to its weight over an unbounded grid.

#include "host/density/sample.hpp"
#include "host/factor/operator.hpp"
#include "host/model/mask.hpp"

namespace metavox {

inline constexpr double min_blur_fwhm = 1, max_blur_fwhm = 200;

struct Blur {
  double fwhm = 10;
  Weights weights = Weights::experiment;
};

/// An experiment that puts almost nothing into the mask is an empty row.
Operator foci_operator(const Workspace& space, const FociSet& experiments, const Blur& blur, const Mask& mask);

/// Roughly its Operator::work, for choosing a device.
double foci_work(const FociSet& experiments, const Mask& mask);

/// Calls take(first, rows) with all the rows themselves, some at a time.
void for_each_rows(const FociSet& experiments, const Blur& blur, const Mask& mask, const Resources& resources,
                   const std::function<void(std::size_t, std::span<const float>)>& take);

}  // namespace metavox
