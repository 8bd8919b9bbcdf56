#pragma once
// Interrelated two-way clustering: columns and rows are split in turn, each guiding the other, without labels.

#include "host/projection/frame.hpp"
#include "host/resources.hpp"

namespace metavox::projection {

struct TwoWay {
  struct Round {
    Rows columns;               ///< Those that it started from: one of their two groups, and then the other.
    std::vector<int> split;     ///< Of the rows on those columns, with the first row in 0.
    double coverage;            ///< The share of the rows on which the two groups' own splits agree; NaN in the last.
    std::vector<Point> points;  ///< The first harmonic of those columns, standardized.
  };

  std::vector<Round> rounds{};      ///< The last has the columns that are left, and the final split.
  std::vector<double> agreement{};  ///< By row: the share of the subsamples with it that put it on the same side.
  double stability = 0;             ///< The subsamples' mean adjusted Rand index with the final split.
};

/// Each subsample has four fifths of the rows, and goes through all rounds.
TwoWay two_way_clustering(const Matrix& table, std::size_t subsamples, std::uint64_t seed, const Resources& resources);

}  // namespace metavox::projection
