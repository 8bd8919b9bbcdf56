#pragma once
// A permutation keeps only its greatest value, cluster size and cluster mass. Each true cluster lies inside a cluster
// of the bound, so the field is computed only in those that could still beat what has been found.

#include "kernels/backend.hpp"
#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/cluster_forest.hpp"
#include "kernels/cpu/spline_bound.hpp"

namespace metavox {

/// For one thread.
class PrunedSearch {
 public:
  PrunedSearch(const RelocationNull& null, const SplinePlan& plan);

  /// Of foci at these voxels of the domain.
  NullSummary summarize(std::span<const Int3> voxels);

 private:
  /// The size and the mass of some voxels, by the bound.
  struct Extent {
    std::uint32_t size = 0;
    double mass = 0;
  };

  /// Voxels of one brick.
  struct Candidate {
    std::uint32_t brick;
    BrickBits voxels;
    float peak;  ///< No value of theirs that is still unknown is greater.
    double mass = 0;
    std::uint32_t next = no_piece;  ///< In its cluster.
  };

  struct Cluster {
    Extent extent;
    std::uint32_t first = no_piece;
  };

  /// Calls visit(brick, bound, voxels, peak) for each brick in whose part of the mask the bound exceeds `cut`.
  template <class Visit>
  void for_each_above(float cut, Visit visit);

  void cluster_the_bound();
  void measure(const Cluster& cluster);
  void raise_maximum();
  bool evaluate(std::uint32_t brick, BrickBits voxels);
  [[nodiscard]] bool may_win(const Extent& extent) const;

  const Domain& domain_;
  ClusterRule rule_, unweighed_;
  FocusIndex index_;
  SplineBound bound_;
  BrickField field_;
  ClusterForest forest_;
  std::vector<Piece> pieces_;
  std::vector<Candidate> candidates_;
  std::vector<Cluster> clusters_;
  std::vector<std::uint32_t> order_;
  NullSummary best_;
};

}  // namespace metavox
