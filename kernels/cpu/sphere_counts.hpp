#pragma once

#include <functional>

#include "kernels/cpu/slab_index.hpp"
#include "kernels/cpu/tile_counts.hpp"

namespace metavox {

/// The field of spheres, for one thread. It takes one column of tiles along z at a time, which fits the first cache.
class SphereCounts {
 public:
  /// Gets a brick's flat index and counts, and returns a count that later bricks must exceed to be visited.
  using Visit = std::function<float(std::uint32_t flat, const BrickValues& counts, float max)>;

  struct Focus {
    std::uint32_t first_word;  ///< In the first tile that it reaches along z, were that at x = y = 0.
    std::uint32_t experiment;
    std::uint16_t first_tile, tiles;
  };

  SphereCounts(const SphereStamps& stamps, const Domain& domain, const FocusKernels& kernels);

  /// Counts for foci at these voxels of the domain.
  void scan(std::span<const Int3> voxels, const Visit& visit);

 private:
  void place(std::span<const Int3> voxels);

  const SphereStamps& stamps_;
  const Domain& domain_;
  const FocusKernels& kernels_;
  SlabIndex columns_;
  std::vector<Focus> foci_;
  std::vector<std::uint32_t> nearby_;
  std::vector<TileCounts> column_;
};

}  // namespace metavox
