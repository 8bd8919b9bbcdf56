#pragma once
// Between the foci of a lattice and its nodes.

#include "kernels/cuda/quads.cuh"
#include "kernels/lattice.hpp"

namespace metavox::cuda {

struct LatticeView {
  Int3 box, nodes;
  VoxelLookup voxels;
  const std::uint32_t *line_starts, *cell_starts;
  const Stencil* stencils;
  const LatticeFocus* foci;
};

/// Foci are in the order of their corners, so that a block's nodes are in its first-level cache.
static __global__ void __launch_bounds__(item_threads)
    read_nodes(LatticeView lattice, BlockView nodes, BlockView by_focus) {
  const auto [index, quad] = by_focus.own_place();
  if (index >= by_focus.rows) return;
  const LatticeFocus focus = lattice.foci[index];
  const Stencil along_x = lattice.stencils[focus.stencil[0]];
  const Stencil along_y = lattice.stencils[focus.stencil[1]];
  Quad sum{};
#pragma unroll 1
  for (int z = 0; z < stencil_side; ++z) {
    Quad plane{};
#pragma unroll
    for (int y = 0; y < stencil_side; ++y) {
      const Quad* first = &nodes.at(focus.corner + flat_index({0, y, z}, lattice.nodes), quad);
      Quad line{};
#pragma unroll
      for (int x = 0; x < stencil_side; ++x) line.add(along_x[x], first[x * nodes.quads]);
      plane.add(along_y[y], line);
    }
    sum.add(lattice.stencils[focus.stencil[2]][z], plane);
  }
  by_focus.at(index, quad) = sum;
}

/// A warp sums a box of nodes in registers, over all the foci that reach it. A lane has two columns.
struct NodeBox {
  static constexpr int x = 4, y = 2, z = 1, nodes = x * y * z;
  static constexpr unsigned columns = 2 * warp_size;

  static METAVOX_PORTABLE Int3 count_in(const Int3& size) {
    return {divide_up(size[0], x), divide_up(size[1], y), divide_up(size[2], z)};
  }
  static METAVOX_PORTABLE Int3 place(int node) { return from_flat_index(node, {x, y, z}); }

  struct alignas(8) Pair {
    float first, second;
  };

  /// The lanes weigh a focus each, so that the loop over them waits only for rows, several at a time.
  struct Staged {
    Quad shares[nodes / 4][warp_size];
    std::uint32_t rows[warp_size];
  };
};

/// `offset` is that of the box from the focus's corner.
__device__ inline void stage_focus(const LatticeView& lattice, const LatticeFocus& focus, const Int3& offset,
                                   NodeBox::Staged& staged) {
  staged.rows[lane_id()] = focus.row;
#pragma unroll
  for (int quad = 0; quad < NodeBox::nodes / 4; ++quad) {
    Quad shares;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto along = [&](int axis) {
        const unsigned node = offset[axis] + NodeBox::place(4 * quad + i)[axis];
        return node < stencil_side ? __ldg(&lattice.stencils[focus.stencil[axis]][node]) : 0;
      };
      shares.values[i] = focus.weight * along(2) * along(1) * along(0);
    }
    staged.shares[quad][lane_id()] = shares;
  }
}

static __global__ void __launch_bounds__(warp_size)
    write_nodes(LatticeView lattice, BlockView by_row, BlockView nodes) {
  __shared__ NodeBox::Staged staged;
  const Int3 size = lattice.nodes;
  const unsigned panels = divide_up(4 * nodes.quads, NodeBox::columns);
  const unsigned column = blockIdx.x % panels * NodeBox::columns + 2 * lane_id();
  const bool has_columns = column < 4 * nodes.quads;
  const float* values = by_row.values + (has_columns ? column : 0);
  const Int3 box = from_flat_index(static_cast<int>(blockIdx.x / panels), NodeBox::count_in(size));
  const Int3 first{box[0] * NodeBox::x, box[1] * NodeBox::y, box[2] * NodeBox::z};

  // The foci lie in one run for each line of corners. A lane has a line, and together they make one list.
  constexpr int lines_y = NodeBox::y + stencil_side - 1, lines = lines_y * (NodeBox::z + stencil_side - 1);
  static_assert(lines <= warp_size);
  const auto corner_of = [&](int line) {
    return Int3{0, first[1] + 1 - stencil_side + line % lines_y, first[2] + 1 - stencil_side + line / lines_y};
  };
  const Int3 own = corner_of(static_cast<int>(lane_id()));
  std::uint32_t run_start = 0, run_length = 0;
  if (lane_id() < lines && own[1] >= 0 && own[1] < size[1] && own[2] >= 0 && own[2] < size[2]) {
    const std::uint32_t* starts = lattice.cell_starts + flat_index(own, size);
    run_start = starts[max(first[0] + 1 - stencil_side, 0)];
    run_length = starts[min(first[0] + NodeBox::x, size[0])] - run_start;
  }
  const std::uint32_t list_end = warp_inclusive_sum(run_length);
  const std::uint32_t listed = __shfl_sync(whole_warp, list_end, warp_size - 1);

  NodeBox::Pair sums[NodeBox::nodes]{};
  for (std::uint32_t start = 0; start < listed; start += warp_size) {
    const std::uint32_t entry = min(start + lane_id(), listed - 1);
    unsigned line = 0;
#pragma unroll
    for (unsigned step = warp_size / 2; step > 0; step /= 2)
      line += __shfl_sync(whole_warp, list_end, line + step - 1) <= entry ? step : 0;
    LatticeFocus focus = lattice.foci[entry + __shfl_sync(whole_warp, run_start + run_length - list_end, line)];
    if (start + lane_id() >= listed) focus.weight = 0;
    const Int3 corner = corner_of(static_cast<int>(line));
    const int x = static_cast<int>(focus.corner) - flat_index(corner, size);
    stage_focus(lattice, focus, {first[0] - x, first[1] - corner[1], first[2] - corner[2]}, staged);
    __syncwarp();
#pragma unroll 16
    for (unsigned i = 0; i < warp_size; ++i) {
      const NodeBox::Pair value =
          *reinterpret_cast<const NodeBox::Pair*>(values + std::size_t{staged.rows[i]} * by_row.stride);
#pragma unroll
      for (int quad = 0; quad < NodeBox::nodes / 4; ++quad) {
        const Quad shares = staged.shares[quad][i];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          NodeBox::Pair& sum = sums[4 * quad + k];
          sum = {fmaf(shares.values[k], value.first, sum.first), fmaf(shares.values[k], value.second, sum.second)};
        }
      }
    }
    __syncwarp();
  }
#pragma unroll
  for (int node = 0; node < NodeBox::nodes; ++node) {
    const Int3 step = NodeBox::place(node);
    const Int3 at{first[0] + step[0], first[1] + step[1], first[2] + step[2]};
    if (has_columns && at[0] < size[0] && at[1] < size[1] && at[2] < size[2])
      *reinterpret_cast<NodeBox::Pair*>(nodes.row(flat_index(at, size)) + column) = sums[node];
  }
}

}  // namespace metavox::cuda
