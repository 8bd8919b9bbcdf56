#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace metavox {

/// Shuffles group labels only among units of similar size. Plain shuffling would take a difference in the
/// number of foci for a difference in their place.
class LabelBlocks {
 public:
  /// Units in order of size make blocks of at least `block_size`; equal sizes are never parted. A block
  /// size of 0 makes one block. `members` are the units of the group that is drawn.
  LabelBlocks(std::span<const double> sizes, std::span<const std::uint32_t> members, std::size_t block_size);

  void draw(std::uint64_t seed, std::uint64_t permutation, std::span<std::uint32_t> members) const;

  /// By unit: the one whose place it takes when every block is shuffled whole.
  [[nodiscard]] std::vector<std::uint32_t> partners(std::uint64_t seed, std::uint64_t permutation) const;

  /// By unit: how often it is drawn.
  [[nodiscard]] std::vector<float> chances() const;

  /// The log10 of the number of different draws.
  [[nodiscard]] double log10_draws() const;

 private:
  struct Block {
    std::size_t first, size, members;
  };

  std::vector<std::uint32_t> order_;
  std::vector<Block> blocks_;
};

}  // namespace metavox
