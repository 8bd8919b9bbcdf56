#pragma once
// Sammon's mapping: places in the plane whose distances are near those of the rows, the short ones most.

#include "host/inference/device.hpp"
#include "host/projection/frame.hpp"

namespace metavox::projection {

struct SammonOptions {
  std::size_t iterations = 1000;
  double tolerance = 1e-6;  ///< Of the stress's relative fall in a step, on average over the last five.
};

struct SammonFit {
  std::vector<Point> points{};
  std::vector<double> stresses{};  ///< At the start, and after each step.
  std::size_t evaluations = 0;     ///< Passes over all pairs.
  double seconds_adding = 0;       ///< In those.
  std::size_t duplicates = 0;      ///< Rows that share an earlier one's place, and count once.
  bool converged = false;
  DeviceChoice device{};
};

/// By L-BFGS.
SammonFit sammon(const Matrix& rows, std::span<const Point> start, const SammonOptions& options,
                 const Resources& resources);

/// Each row goes where its own stress against the anchors is least, from the place of the nearest.
std::vector<Point> place_among(const Matrix& rows, const Matrix& anchors, std::span<const Point> places,
                               const Resources& resources);

}  // namespace metavox::projection
