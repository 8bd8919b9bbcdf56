#pragma once
// How a mixture's components relate to each other.

#include "host/factor/linkage.hpp"
#include "host/parcellation/features.hpp"

namespace metavox {

/// Joins components, two at a time, as if every row lay at its component's mean.
class Hierarchy {
 public:
  /// `labels` are by observation, and leave out no number.
  Hierarchy(const ProfileFeatures& features, std::span<const Slot> labels, Linkage linkage);

  /// By component: its parcel among so many, numbered from 0 by falling size.
  [[nodiscard]] std::vector<Slot> cut(std::size_t parcels) const;

  std::vector<Dendrogram::Merge> merges;

 private:
  std::vector<double> sizes_;
};

/// By component: the distance to the nearest other's mean, in standard deviations of the two along the direction that
/// parts them best. Equal slices of an even gradient lie 3.46 apart. NaN if it is the only one.
std::vector<double> separations(const Observations& observations, std::span<const Slot> labels);

}  // namespace metavox
