#pragma once

#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "host/indices.hpp"
#include "kernels/common/scatter.hpp"

namespace metavox {

/// Each use of randomness has its own, so that none repeats another's numbers under the same seed.
enum class Stream : std::uint32_t {
  relocation,
  corpus,
  labels,
  subsample,
  pairs,
  mixture,
  outliers,
  simulation,
  noise,
  kernel,
  factor,
  parcels
};

/// A sequence that is a pure function of (seed, stream, index), the same on every platform.
class Random {
 public:
  Random(std::uint64_t seed, Stream stream, std::uint64_t index = 0) : seed_(seed), index_(index), stream_(stream) {}

  std::uint32_t bits() {
    if (used_ % draws_per_block == 0)
      block_ = random_block(seed_, index_, used_ / draws_per_block, static_cast<std::uint32_t>(stream_));
    return block_[used_++ % draws_per_block];
  }

  std::uint32_t below(std::size_t end) {
    return static_cast<std::uint32_t>(bits() * static_cast<std::uint64_t>(end) >> 32);
  }

  /// Strictly between 0 and 1.
  double uniform() { return (bits() + 0.5) * 0x1p-32; }
  double normal();

  /// Moves a random choice of `count` items, in random order, to the front.
  template <class T>
  void choose(std::span<T> items, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::swap(items[i], items[i + below(items.size() - i)]);
  }

  /// `count` different numbers below `total`, in random order.
  std::vector<std::uint32_t> indices(std::size_t total, std::size_t count) {
    std::vector<std::uint32_t> order = count_to(total);
    choose(std::span(order), count);
    order.resize(count);
    return order;
  }

 private:
  std::uint64_t seed_, index_;
  Stream stream_;
  std::uint32_t used_ = 0;
  r123::Philox4x32::ctr_type block_{};
};

}  // namespace metavox
