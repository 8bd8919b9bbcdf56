#pragma once
// A sphere covers a few dozen bricks, each by one 64-bit word that depends only on the sphere's offset and its
// voxel's place in a brick. Adding it to a volume of counts is one masked vector addition for each word.

#include <functional>

#include "kernels/cpu/aligned.hpp"
#include "kernels/domain.hpp"
#include "kernels/focus_kernels.hpp"

namespace metavox {

/// What all permutations and threads share.
struct SphereStamps {
  SphereStamps(const Domain& domain, const FocusKernels& kernels, int threads);

  /// In the padded box.
  [[nodiscard]] int place_of(const Int3& brick) const {
    return flat_index({brick[0] + margin[0], brick[1] + margin[1], brick[2] + margin[2]}, padded);
  }

  /// Words come in whole blocks, which spares the loops over them most mispredicted exits.
  static constexpr int block = 8;
  struct Block {
    std::array<BrickBits, block> voxels;
    std::array<std::int32_t, block> steps;  ///< From the focus's brick to that of each word.
  };

  Int3 margin{}, padded{};  ///< In bricks: enough that no stamp needs clipping.
  std::vector<Block> blocks;
  std::vector<std::uint32_t> starts;    ///< Each stamp's first block: by kernel, then element of the brick.
  std::vector<std::uint32_t> first_of;  ///< By focus: its kernel's first stamp.
  std::vector<std::uint32_t> live, live_places;
};

/// The field of spheres, for one thread.
class SphereCounts {
 public:
  /// Gets a brick's flat index and counts, and returns a count that later bricks must exceed to be visited.
  using Visit = std::function<float(std::uint32_t flat, const BrickValues& counts, float max)>;

  SphereCounts(const SphereStamps& stamps, const Domain& domain, const FocusKernels& kernels);

  /// Counts for foci at these voxels of the domain. Returns false, with the visits void, if a count was too great
  /// for the counters. They are then wider.
  bool scan(std::span<const Int3> voxels, const Visit& visit);

  struct State {
    const SphereStamps& stamps;
    const Domain& domain;
    const FocusKernels& kernels;
    int width;  ///< The bytes of a counter.
    Aligned<std::uint8_t> counters;
    std::vector<BrickBits> seen;        ///< What the present experiment has covered,
    std::vector<std::int32_t> touched;  ///< and where.
  };

 private:
  State state_;
};

}  // namespace metavox
