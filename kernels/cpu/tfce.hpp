#pragma once

#include <span>
#include <vector>

#include "kernels/common/tfce.hpp"
#include "kernels/domain.hpp"

namespace metavox {

/// `heights` rise, and none is negative.
BrickLevels levels_of(const BrickValues& values, std::span<const float> heights);

/// One pass over the voxels from the highest level down, for one thread. Each voxel joins a neighbour's cluster
/// or starts one, so the union-find has a node for each local maximum, not for each voxel.
class TfceScan {
 public:
  TfceScan(const Int3& bricks, Connectivity connectivity, std::size_t levels);

  /// Each brick may be added once before each take.
  void add(std::uint32_t flat, const BrickLevels& levels);

  std::uint64_t take_maximum();

  /// In the domain's voxel order, and in plain units.
  std::vector<float> take_map(const Domain& domain);

 private:
  struct Node {
    std::uint32_t size = 0;
    std::uint32_t merged_into = 0;
    std::uint64_t sum = 0;       ///< Its terms while it was a cluster of its own.
    std::uint64_t best = 0;      ///< The greatest total of a voxel under it.
    std::uint64_t at_merge = 0;  ///< The other's sum when it merged.
  };

  /// Calls joined(cell, node) for each voxel.
  template <int Neighbours, class Joined>
  void scan(Joined joined);
  template <class Joined>
  void scan_any(Joined joined);

  std::uint32_t root(std::uint32_t node);
  std::uint32_t unite(std::uint32_t a, std::uint32_t b);
  [[nodiscard]] int cell_of(const Int3& voxel) const {
    return flat_index({voxel[0] + 1, voxel[1] + 1, voxel[2] + 1}, size_);
  }

  Int3 bricks_, size_;
  std::vector<int> steps_;                         ///< From a cell to its neighbours.
  std::vector<std::uint32_t> node_of_cell_;        ///< The box, with an empty cell on every side. Node 0 is none.
  std::vector<std::vector<std::uint32_t>> cells_;  ///< By level.
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> up_, roots_, merged_;
};

/// The enhancement of a map, whose values are compared with `heights`.
std::vector<float> tfce_map(const Domain& domain, std::span<const float> values, std::span<const float> heights,
                            Connectivity connectivity);

}  // namespace metavox
