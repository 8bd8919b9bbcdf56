#pragma once
// Finds the foci that reach a tile or a brick, in their order, without sorting: each slab has a bit for
// every focus that reaches it, and the AND of three rows of bits is the list.

#include "kernels/common/brick.hpp"
#include "kernels/cuda/runtime.cuh"

namespace metavox::cuda {

inline constexpr unsigned index_threads = 256;

/// Foci are listed 32 words at a time, until there are enough to fill most groups of 32.
inline constexpr unsigned enough_listed = 3 * warp_size;

/// A warp's room in shared memory for them.
using NearbyList = std::array<std::uint16_t, enough_listed + warp_size * warp_size>;

struct NearbyFoci {
  const std::uint32_t* all;
  std::array<std::uint32_t, 3> slabs;  ///< Where they start in the bits of all sets.
  std::uint32_t words;

  [[nodiscard]] __device__ std::uint32_t bits(std::uint32_t word) const {
    return word < words ? all[slabs[0] + word] & all[slabs[1] + word] & all[slabs[2] + word] : 0;
  }

  /// The warp calls visit(own focus, count) for each 32 foci in order; lanes past `count` repeat the last.
  /// They fetch them side by side, so that a loop over them waits for no distant memory.
  template <class Visit>
  __device__ void for_each_group(NearbyList& list, Visit visit) const {
    constexpr std::uint32_t most_words = 0x10000 / warp_size;
    for (std::uint32_t first = 0, taken = 0; first < words; first += taken) {
      unsigned listed = 0;
      for (taken = 0; listed < enough_listed && taken < min(words - first, most_words); taken += warp_size) {
        std::uint32_t rest = bits(first + taken + lane_id());
        const unsigned own = __popc(rest);
        const unsigned end = listed + warp_inclusive_sum(own);
        for (unsigned slot = end - own; rest != 0; rest &= rest - 1)
          list[slot++] = static_cast<std::uint16_t>((taken + lane_id()) * warp_size + lowest_bit(rest));
        listed = __shfl_sync(whole_warp, end, warp_size - 1);
      }
      __syncwarp();
      for (unsigned start = 0; start < listed; start += warp_size) {
        const unsigned count = min(listed - start, warp_size);
        visit(first * warp_size + list[start + min(lane_id(), count - 1)], count);
        __syncwarp();
      }
    }
  }
};

/// The bits of several sets of foci: by set, then slab (x, y, z), then word.
struct SlabView {
  std::uint32_t* bits;
  Int3 counts;
  std::uint32_t words;

  [[nodiscard]] METAVOX_PORTABLE std::size_t words_each() const {
    return std::size_t{words} * (counts[0] + counts[1] + counts[2]);
  }

  [[nodiscard]] SlabView stored_in(DeviceArray<std::uint32_t>& store, std::size_t sets) const {
    if (sets * words_each() > UINT32_MAX) throw OutOfDeviceMemory("the index of a batch's foci is too large");
    store.reserve(sets * words_each());
    return {store.data(), counts, words};
  }

  /// A kernel that builds the index has a thread for each bit of a slab, in this many blocks.
  [[nodiscard]] std::size_t blocks(std::size_t sets) const {
    return divide_up<std::size_t>(sets * words * warp_size, index_threads);
  }

  /// Each thread calls place(set, focus) for its own, which gives the slabs that it reaches along each axis. A warp
  /// then writes its word of every slab.
  template <class Place>
  __device__ void build(std::uint32_t sets, std::uint32_t foci, Place place) const {
    const std::uint32_t warp = blockIdx.x * (index_threads / warp_size) + threadIdx.x / warp_size;
    const std::uint32_t set = warp / words, focus = warp % words * warp_size + lane_id();
    if (set >= sets) return;
    const auto reached = focus < foci ? place(set, focus) : std::array<SlabRange, 3>{};
    std::uint32_t* out = bits + set * words_each() + focus / warp_size;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      for (int slab = 0; slab < counts[axis]; ++slab, out += words) {
        const unsigned votes = __ballot_sync(whole_warp, slab >= reached[axis].first && slab < reached[axis].end);
        if (lane_id() == 0) *out = votes;
      }
    }
  }

  [[nodiscard]] __device__ NearbyFoci nearby(std::uint32_t set, const Int3& at) const {
    const auto start = [&](int slab) { return static_cast<std::uint32_t>(set * words_each()) + slab * words; };
    return {bits, {start(at[0]), start(counts[0] + at[1]), start(counts[0] + counts[1] + at[2])}, words};
  }
};

}  // namespace metavox::cuda
