#pragma once
// The bound of kernels/spline_plan.hpp. An experiment's greatest activation lies under the spline of its foci's
// greatest coefficients, so nodes are gathered just as voxels are, with stencils for kernels.

#include "kernels/cuda/live_tiles.cuh"
#include "kernels/cuda/tile_gather.cuh"
#include "kernels/spline_plan.hpp"

namespace metavox::cuda {

struct SplineView {
  struct Axis {
    const SplineAxis::Place* places;
    const SplineAxis::BrickWeights* bricks;
    const SplineStencil* stencils;
    int spacing;
  };

  /// The spline in the lane's part of a brick.
  [[nodiscard]] __device__ LaneValues in_brick(std::uint32_t permutation, const Int3& brick) const {
    const SplineAxis::BrickWeights& wx = axes[0].bricks[brick[0]];
    const SplineAxis::BrickWeights& wy = axes[1].bricks[brick[1]];
    const SplineAxis::BrickWeights& wz = axes[2].bricks[brick[2]];
    const float* corner = nodes_of(permutation) + flat_index({wx.first_node, wy.first_node, wz.first_node}, size);
    const int across = wx.nodes;
    std::array<float, max_brick_nodes> along_x;
#pragma unroll
    for (int i = 0; i < max_brick_nodes; ++i) along_x[i] = wx.weights[i][lane_id() % brick_side];
    LaneValues values{};
#pragma unroll 1
    for (int k = 0; k < wz.nodes; ++k) {
      Quad plane{};
#pragma unroll 2
      for (int j = 0; j < wy.nodes; ++j) {
        const float* row = corner + flat_index({0, j, k}, size);
        float line = 0;
#pragma unroll
        for (int i = 0; i < max_brick_nodes; ++i) {
          if (i < 4 || i < across) line = fmaf(along_x[i], row[i], line);
        }
#pragma unroll
        for (int y = 0; y < brick_side; ++y) plane.values[y] = fmaf(wy.weights[j][y], line, plane.values[y]);
      }
#pragma unroll
      for (int i = 0; i < brick_plane; ++i)
        values[i] = fmaf(wz.weights[k][i / brick_side], plane.values[i % brick_side], values[i]);
    }
    return values;
  }

  [[nodiscard]] METAVOX_PORTABLE std::size_t nodes_each() const { return std::size_t{1} * size[0] * size[1] * size[2]; }
  [[nodiscard]] __device__ float* nodes_of(std::uint32_t permutation) const {
    return nodes + permutation * nodes_each();
  }

  std::array<Axis, 3> axes;
  const TileWindow* coefficients;
  const Int3* live_tiles;     ///< Of nodes: those that bear on the mask. No other is written.
  Int3 size;                  ///< In nodes: whole tiles.
  float* nodes;               ///< By permutation. Null if there is no spline.
  std::uint32_t* high_tiles;  ///< Counts the tiles of voxels in which the bound passes the threshold.
};

/// A thread places the stencils of one focus of one permutation.
static __global__ void __launch_bounds__(index_threads)
    place_stencils(NullView null, SplineView spline, BatchView batch) {
  batch.slabs.build(batch.count, null.focus_count, [&](std::uint32_t permutation, std::uint32_t focus) {
    const std::size_t slot = std::size_t{permutation} * null.focus_count + focus;
    const FocusKernel kernel = null.foci[focus];
    const FocusVoxel voxel = batch.voxels[slot];
    PlacedFocus placed{{}, kernel.experiment};
    std::array<SlabRange, 3> reached;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis) {
      const SplineView::Axis& along = spline.axes[axis];
      const auto [cell, phase] = along.places[voxel.at[axis]];
      const SplineStencil stencil = along.stencils[kernel.axis[axis] * along.spacing + phase];
      const int first = cell + stencil.first;
      placed.base[axis] = static_cast<int>(stencil.coefficients) - first;
      reached[axis] = slabs_between(first, first + stencil.count - 1, tile_side, batch.slabs.counts[axis]);
    }
    batch.placed[slot] = placed;
    return reached;
  });
}

struct CoefficientProfile {
  __device__ static float join(float a, float b) { return a * b; }
  __device__ static float term(float a, std::uint32_t) { return a; }
  __device__ static float scaled(float sum) { return sum; }
};

static __global__ void __launch_bounds__(warp_size) gather_nodes(NullView null, SplineView spline, BatchView batch) {
  __shared__ GatherScratch scratch;
  const std::uint32_t permutation = blockIdx.x % batch.count;
  const Int3 tile = spline.live_tiles[blockIdx.x / batch.count];
  const LaneValues values = TileGather(CoefficientProfile(), spline.coefficients, tile, 0xFFFF, scratch)
                                .of(batch.foci_in(null, permutation, tile));
  const Int3 brick = lane_brick(tile);
  float* corner = spline.nodes_of(permutation) + brick_side * flat_index(brick, spline.size) + lane_id() % brick_side;
#pragma unroll
  for (int i = 0; i < brick_plane; ++i)
    corner[flat_index({0, i % brick_side, i / brick_side}, spline.size)] = values[i];
}

/// The plan on the device, and the nodes of a batch.
class DeviceSpline {
 public:
  DeviceSpline(const Domain& domain, const FocusKernels& kernels) {
    const SplinePlan plan(domain, kernels);
    table_.upload(plan.coefficients);
    for (int a = 0; a < 3; ++a) {
      const SplineAxis& axis = plan.axes[a];
      places_[a].upload(axis.places);
      bricks_[a].upload(axis.bricks);
      stencils_[a].upload(axis.stencils);
      view_.axes[a] = {places_[a].data(), bricks_[a].data(), stencils_[a].data(), axis.spacing};
      slab_layout_.counts[a] = divide_up(axis.cells + 3, tile_side);
      view_.size[a] = slab_layout_.counts[a] * tile_side;
    }
    slab_layout_.words = divide_up<std::uint32_t>(kernels.foci.size(), warp_size);

    tiles_.upload(tiles_under(domain, slab_layout_.counts, [&](int axis, int brick) {
      const SplineAxis::BrickWeights& weights = plan.axes[axis].bricks[brick];
      return slabs_between(weights.first_node, weights.first_node + weights.nodes - 1, tile_side,
                           slab_layout_.counts[axis]);
    }));
    view_.coefficients = windows_of(table_, coefficients_);
    view_.live_tiles = tiles_.data();
  }

  [[nodiscard]] std::size_t bytes_each() const {
    return sizeof(PlacedFocus) * warp_size * slab_layout_.words + sizeof(std::uint32_t) * slab_layout_.words_each() +
           sizeof(float) * view_.nodes_each();
  }

  SplineView gather(const NullView& null, BatchView batch) {
    placed_.reserve(std::size_t{batch.count} * null.focus_count);
    nodes_.reserve(batch.count * view_.nodes_each());
    high_tiles_.fill_bytes(0, 1);
    view_.nodes = nodes_.data();
    view_.high_tiles = high_tiles_.data();
    batch.placed = placed_.data();
    batch.slabs = slab_layout_.stored_in(slabs_, batch.count);
    launch(place_stencils, batch.slabs.blocks(batch.count), index_threads, null, view_, batch);
    launch(gather_nodes, batch.count * tiles_.capacity(), warp_size, null, view_, batch);
    return view_;
  }

  /// Of the last batch.
  [[nodiscard]] std::size_t high_tiles() const {
    std::uint32_t count = 0;
    high_tiles_.download({&count, 1});
    return count;
  }

  void release() { release_all(placed_, slabs_, nodes_); }

 private:
  std::array<DeviceArray<SplineAxis::Place>, 3> places_;
  std::array<DeviceArray<SplineAxis::BrickWeights>, 3> bricks_;
  std::array<DeviceArray<SplineStencil>, 3> stencils_;
  DeviceArray<float> table_;
  DeviceArray<TileWindow> coefficients_;
  DeviceArray<Int3> tiles_;
  SplineView view_{};
  SlabView slab_layout_{};

  DeviceArray<PlacedFocus> placed_;
  DeviceArray<std::uint32_t> slabs_, high_tiles_;
  DeviceArray<float> nodes_;
};

}  // namespace metavox::cuda
