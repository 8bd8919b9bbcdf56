#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/common/brick.hpp"

namespace metavox {

/// Finds the foci that reach a brick. Each slab of bricks has a bit for every focus that reaches it, so the
/// AND of three rows of bits lists a brick's foci, already in their order.
class SlabIndex {
 public:
  /// Of the foci of one word, by axis.
  struct Ranges {
    alignas(64) std::array<std::array<int, 64>, 3> low, high;
  };

  /// How many entries past the end of a list may be read.
  static constexpr int look_ahead = 16;

  /// A slab is `side` voxels thick, a power of two.
  explicit SlabIndex(const Int3& bricks, int side = brick_side) : bricks_(bricks), side_(side) {}

  /// reached(focus, axis) gives the lowest and the highest voxel, which may lie outside the slabs.
  template <class Reached>
  void build(std::size_t foci, Reached reached) {
    words_ = divide_up<std::size_t>(foci, 64);
    for (int axis = 0; axis < 3; ++axis) slabs_[axis].resize(bricks_[axis] * words_);
    Ranges ranges{};
    for (std::size_t word = 0; word < words_; ++word) {
      const std::size_t count = std::min<std::size_t>(64, foci - 64 * word);
      for (std::size_t i = 0; i < count; ++i) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis) {
          const auto [low, high] = reached(64 * word + i, axis);
          ranges.low[axis][i] = low;
          ranges.high[axis][i] = high;
        }
      }
      fill(word, ranges, ~std::uint64_t{0} >> (64 - count));
    }
  }

  /// Whether some focus reaches the bricks at this y and z.
  [[nodiscard]] bool reaches_row(int y, int z) const;

  /// The list lies in `store`.
  std::span<std::uint32_t> nearby(const Int3& brick, std::vector<std::uint32_t>& store) const;

  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] const std::uint64_t* slab(int axis, int index) const { return slabs_[axis].data() + index * words_; }

 private:
  void fill(std::size_t word, const Ranges& ranges, std::uint64_t foci);

  Int3 bricks_;
  int side_;
  std::size_t words_ = 0;
  std::array<std::vector<std::uint64_t>, 3> slabs_;
};

/// The foci of a list from SlabIndex::nearby, or of a part of one. They lie far apart, so they are fetched ahead.
template <class Focus>
class ListedFoci {
 public:
  struct Iterator {
    [[gnu::always_inline]] const Focus& operator*() const {
      __builtin_prefetch(foci + entry[SlabIndex::look_ahead]);
      return foci[*entry];
    }
    void operator++() { ++entry; }
    bool operator!=(const Iterator& other) const { return entry != other.entry; }

    const Focus* foci;
    const std::uint32_t* entry;
  };

  ListedFoci(const Focus* foci, std::span<const std::uint32_t> list) : foci_(foci), list_(list) {}

  [[nodiscard]] Iterator begin() const { return {foci_, list_.data()}; }
  [[nodiscard]] Iterator end() const { return {foci_, list_.data() + list_.size()}; }

 private:
  const Focus* foci_;
  std::span<const std::uint32_t> list_;
};

}  // namespace metavox
