#pragma once
// What is drawn over the points of a projection.

#include "host/projection/frame.hpp"

namespace metavox::projection {

struct Covariance {
  /// With the divisor `points.size() - lost`.
  static Covariance of(std::span<const Point> points, Point mean, std::size_t lost = 1);

  /// Of Cholesky's factor L: L p, and its inverse times p.
  [[nodiscard]] Point colour(Point white) const;
  [[nodiscard]] Point whiten(Point offset) const;

  /// Whether it is more than a line, as far as rounding can tell.
  [[nodiscard]] bool has_area() const { return xx * yy - xy * xy > 1e-12 * (xx + yy) * (xx + yy); }

  double xx, xy, yy;
};

Point mean_of(std::span<const Point> points);

struct PlaneMixture {
  struct Component {
    double weight;
    Point mean;
    Covariance covariance;
  };

  std::vector<Component> components;
  std::vector<double> bics;  ///< For 1, 2, ... components.
};

/// With the lowest BIC among 1 to `most` components. It has none if the points are too few or lie on a line.
PlaneMixture fit_plane_mixture(std::span<const Point> points, std::size_t most, std::uint64_t seed, int threads);

struct DensityContours {
  struct Segment {
    double percent;
    Point from, to;
  };

  std::vector<Segment> segments;
  double mass = 0;  ///< On the grid, which is 1 but for the kernels' tails.
};

/// Those that enclose 50, 75 and 95% of a density whose kernel has m^(-1/3) times the points' covariance.
DensityContours density_contours(std::span<const Point> points);

}  // namespace metavox::projection
