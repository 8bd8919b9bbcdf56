#pragma once
// A lock-free union-find over the pieces of a whole forest. The three kernels run one after another.

#include "kernels/common/clusters.hpp"
#include "kernels/cuda/runtime.cuh"

namespace metavox::cuda {

inline constexpr unsigned forest_threads = 256;

/// The clusters of a batch of volumes, with one pool of pieces for all.
struct ForestView {
  ClusterRule rule;
  Int3 bricks;
  std::uint32_t* first_piece;  ///< By volume, then brick.
  Piece* pieces;
  Atomic64* piece_count;  ///< Counts on past the capacity, to tell the host how much is needed.
  std::uint32_t piece_capacity;
  NullSummary* summaries;  ///< By volume.

  [[nodiscard]] METAVOX_PORTABLE std::uint32_t brick_count() const { return bricks[0] * bricks[1] * bricks[2]; }

  /// One thread adds a brick.
  __device__ void add(std::uint32_t volume, std::uint32_t brick, const float* values, BrickBits above) const {
    if (above == 0) return;
    const std::uint32_t count = count_pieces(above, rule.connectivity);
    const Atomic64 first = atomicAdd(piece_count, Atomic64{count});
    if (first + count > piece_capacity) return;
    brick += volume * brick_count();
    first_piece[brick] = static_cast<std::uint32_t>(first);
    write_pieces(rule, brick, values, above, static_cast<std::uint32_t>(first), count, pieces);
  }
};

/// Does nothing if the pool overflowed: the host will run the batch again.
template <class Visit>
__device__ void for_each_piece(const ForestView& forest, Visit visit) {
  const Atomic64 count = *forest.piece_count;
  if (count > forest.piece_capacity) return;
  const Atomic64 stride = Atomic64{gridDim.x} * forest_threads;
  for (Atomic64 i = Atomic64{blockIdx.x} * forest_threads + threadIdx.x; i < count; i += stride) {
    visit(static_cast<std::uint32_t>(i));
  }
}

/// Parents only ever move to lower indices of the same cluster, so racing shortcuts are all valid.
__device__ inline std::uint32_t find_root(volatile Piece* pieces, std::uint32_t index) {
  for (std::uint32_t parent = pieces[index].parent; parent != index;) {
    const std::uint32_t grandparent = pieces[parent].parent;
    if (grandparent != parent) pieces[index].parent = grandparent;
    index = parent;
    parent = grandparent;
  }
  return index;
}

__device__ inline void unite(Piece* pieces, std::uint32_t a, std::uint32_t b) {
  while (true) {
    a = find_root(pieces, a);
    b = find_root(pieces, b);
    if (a == b || atomicCAS(&pieces[max(a, b)].parent, max(a, b), min(a, b)) == max(a, b)) return;
  }
}

static __global__ void __launch_bounds__(forest_threads) join_pieces(ForestView forest) {
  for_each_piece(forest, [&](std::uint32_t index) {
    for_each_lower_neighbour(forest.pieces, forest.first_piece, forest.bricks, forest.rule.connectivity, index,
                             [&](std::uint32_t other) { unite(forest.pieces, index, other); });
  });
}

static __global__ void __launch_bounds__(forest_threads) sum_clusters(ForestView forest) {
  for_each_piece(forest, [&](std::uint32_t index) {
    const std::uint32_t root = find_root(forest.pieces, index);
    if (root == index) return;
    atomicAdd(&forest.pieces[root].size, forest.pieces[index].size);
    if (forest.rule.mass_scale > 0)
      atomicAdd(reinterpret_cast<Atomic64*>(&forest.pieces[root].mass), Atomic64{forest.pieces[index].mass});
  });
}

static __global__ void __launch_bounds__(forest_threads) summarize_clusters(ForestView forest) {
  for_each_piece(forest, [&](std::uint32_t index) {
    const Piece& piece = forest.pieces[index];
    if (piece.parent != index) return;
    NullSummary& summary = forest.summaries[piece.brick / forest.brick_count()];
    atomicMax(&summary.max_size, piece.size);
    atomicMax(reinterpret_cast<Atomic64*>(&summary.max_mass), Atomic64{piece.mass});
  });
}

class DeviceForest {
 public:
  DeviceForest(const Device& device, const ClusterRule& rule, const Int3& bricks, std::size_t pieces_each)
      : blocks_(8 * device.multiprocessors), pieces_each_(pieces_each) {
    view_.rule = rule;
    view_.bricks = bricks;
  }

  [[nodiscard]] std::size_t bytes_each() const {
    return sizeof(std::uint32_t) * view_.brick_count() + sizeof(Piece) * pieces_each_;
  }

  ForestView start(std::size_t volumes) {
    if (volumes * pieces_each_ > INT32_MAX) throw OutOfDeviceMemory("the clusters of a batch have too many pieces");
    pieces_.reserve(volumes * pieces_each_);
    first_piece_.fill_bytes(0xFF, volumes * view_.brick_count());
    piece_count_.fill_bytes(0, 1);
    summaries_.fill_bytes(0, volumes);
    return view_ = {view_.rule,       view_.bricks,        first_piece_.data(),
                    pieces_.data(),   piece_count_.data(), static_cast<std::uint32_t>(pieces_.capacity()),
                    summaries_.data()};
  }

  /// Returns false if the pool was too small. The next start makes it large enough.
  bool join(std::size_t volumes) {
    for (const auto kernel : {join_pieces, sum_clusters}) launch(kernel, blocks_, forest_threads, view_);
    Atomic64 needed = 0;
    piece_count_.download({&needed, 1});
    if (needed > volumes * pieces_each_) pieces_each_ = 2 * divide_up<std::size_t>(needed, volumes);
    return needed <= view_.piece_capacity;
  }

  /// The same, and fetches the summaries.
  bool finish(std::span<NullSummary> summaries) {
    if (!join(summaries.size())) return false;
    launch(summarize_clusters, blocks_, forest_threads, view_);
    summaries_.download(summaries);
    return true;
  }

  void release() { release_all(first_piece_, pieces_, summaries_); }

 private:
  std::size_t blocks_;
  std::size_t pieces_each_;  ///< The pool's share for one volume, raised as batches show the need.
  ForestView view_{};
  DeviceArray<std::uint32_t> first_piece_;
  DeviceArray<Piece> pieces_;
  DeviceArray<Atomic64> piece_count_;
  DeviceArray<NullSummary> summaries_;
};

}  // namespace metavox::cuda
