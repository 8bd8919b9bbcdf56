#pragma once

#include "host/density/matrix.hpp"
#include "host/model/foci_set.hpp"
#include "kernels/cpu/point_sums.hpp"

namespace metavox {

/// What counts the same: each experiment, each paper (and within it each experiment), or each focus.
enum class Weights { experiment, paper, focus };
inline const std::vector<std::string> weights_names{"experiment", "paper", "focus"};

/// Weighted foci, a study at a time.
struct Sample {
  struct Point {
    Vec3 mm;
    double weight;
    std::uint32_t study;  ///< Counted from 0, and never falling.
    std::uint32_t unit;   ///< Likewise: what is resampled whole. A paper under paper weights, else an experiment.
    std::uint32_t experiment, focus;  ///< Where it is in the FociSet.
  };

  Sample() = default;
  Sample(const FociSet& experiments, Weights weights);

  /// Its studies and units come after these.
  void append(const Sample& other);

  [[nodiscard]] std::size_t units() const { return points.back().unit + 1; }
  [[nodiscard]] std::size_t studies() const { return points.back().study + 1; }
  [[nodiscard]] double total_weight() const;

  /// The points, transformed, with weights that add up to 1.
  [[nodiscard]] PointColumns columns(const Matrix3& transform) const;

  /// The exact log density at some places, whose coordinates are in mm.
  [[nodiscard]] std::vector<double> log_density(const Matrix3& bandwidth, std::vector<PointQuery> queries,
                                                int threads) const;

  /// Evenly spaced indices of the points: all of them, unless each meeting all would exceed `max_pairs`.
  [[nodiscard]] std::vector<std::size_t> spread(double max_pairs) const;

  std::vector<Point> points;
};

}  // namespace metavox
