#pragma once

#include <span>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/common/factor.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {

struct PointMove {
  std::uint32_t point;
  float to;
};

/// Points of few dimensions, stored so that vectors run across points: one pass compares them with all centres.
class PointTiles {
 public:
  static constexpr std::size_t tile = 64;

  /// A point to a row. The team must outlive this.
  PointTiles(const Block& points, Team& team);

  /// The points, in order, for which assign_row would choose another cluster than their own. Each cluster's sum is a
  /// row of `sums`.
  [[nodiscard]] std::vector<PointMove> moves(const Block& sums, std::span<const ClusterCost> costs,
                                             std::span<const float> own) const;

  /// Row i of `out` gets the lesser of `distances` and the squared distances from candidate i, where those under
  /// `negligible` count as 0. Returns each row's sum.
  [[nodiscard]] std::vector<double> shortened(const Block& candidates, const float* distances, float negligible,
                                              const Block& out) const;

  /// The length of every array over points: theirs, rounded up to whole tiles. Its labels are floats.
  [[nodiscard]] std::size_t length() const { return squares_.size(); }

 private:
  std::size_t count_, dimensions_;
  Block tiles_;  ///< For each tile, a row for each dimension.
  std::vector<float> squares_;
  Team& team_;
};

}  // namespace metavox
