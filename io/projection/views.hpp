#pragma once
// What a projection's figures are drawn from. It goes into result.h5, so that they need no input.

#include "host/projection/plane.hpp"
#include "host/projection/two_way.hpp"
#include "io/results/result.hpp"

namespace metavox {

struct Projected {
  const projection::Frame& frame;
  const projection::Plane& plane;
  std::span<const projection::Point> points;
  const std::vector<bool>& is_held_out;  ///< It may be empty.
  std::span<const std::size_t> filled;   ///< The cells that were missing, rising.
};

struct ViewOptions {
  std::size_t columns;  ///< The most for the heat map, the parallel coordinates and the tour.
  Linkage linkage;
  std::size_t components;
  std::uint64_t seed;
  int threads;
};

/// A sample of the rows with their features, the dendrograms, the mixture, the contours and the tour.
void add_views(Result& result, const Projected& projected, const ViewOptions& options);

void add_two_way(Result& result, const projection::TwoWay& found, const projection::Frame& frame);

}  // namespace metavox
