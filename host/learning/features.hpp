#pragma once
// What training rows say of a view's columns.

#include "host/learning/view.hpp"

namespace metavox::learning {

/// Feature i is (column columns[i] - centres[i]) x scales[i].
struct Scaling {
  /// Only these features, by their places here.
  [[nodiscard]] Scaling with(const Rows& features) const;

  [[nodiscard]] double of(const float* row, std::size_t feature) const {
    return (row[columns[feature]] - centres[feature]) * scales[feature];
  }

  Rows columns{};
  std::vector<double> centres{}, scales{};
};

enum class Scale { standardize, centre };

/// With the means and the deviations (divisor n) of the rows. Columns that do not vary there are left out if they would
/// be divided by zero. Categories are only centred.
Scaling scaling_of(const View& view, const Rows& rows, Scale how);

/// The one-way analysis of variance of each column, which for two classes is the square of Student's t.
struct Anova {
  Anova(const View& view, const Split& split, const Scaling& scaling);

  [[nodiscard]] double p(std::size_t feature) const;

  /// The features with the largest F, in their own order.
  [[nodiscard]] Rows best(std::size_t count) const;

  std::vector<double> f;
  double between_df = 0, within_df = 0;
};

/// The places of the largest scores, in rising order of place. Of equal ones the first wins.
Rows highest(std::span<const double> scores, std::size_t count);

/// Rising places among ranges that lie end to end, as places within each.
std::vector<Rows> in_ranges(const Rows& places, std::span<const std::size_t> widths);

/// The sum of the rows' features, each row with a weight.
std::vector<double> weighted_sum(const View& view, const Scaling& scaling, const Rows& rows,
                                 std::span<const double> weights);

}  // namespace metavox::learning
