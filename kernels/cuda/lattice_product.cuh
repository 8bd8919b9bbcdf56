#pragma once
// Every thread owns what it writes, so there are no atomics, and a product is the same in every run.

#include "kernels/cuda/lattice_foci.cuh"
#include "kernels/cuda/sparse_product.cuh"

namespace metavox::cuda {

struct BandView {
  const float* weights;
  const SlabRange* reach;
  int outputs, inputs;
};

/// A thread's outputs of a band, which share the loads of their inputs.
struct BandGroup {
  static constexpr int size = 4;

  /// Adds those of inputs `range` that reach the group. Input i is at first + (i - range.first) * stride.
  __device__ void add(const BandView& band, SlabRange range, const Quad* first, std::size_t stride) {
    const int last = min(output + size, band.outputs) - 1;
    const int end = min(range.end, band.reach[last].end);
#pragma unroll 2
    for (int input = max(range.first, band.reach[output].first); input < end; ++input) {
      const Quad value = first[(input - range.first) * stride];
#pragma unroll
      for (int i = 0; i < size; ++i) sums[i].add(band.weights[min(output + i, last) * band.inputs + input], value);
    }
  }

  __device__ void store(const BandView& band, Quad* line, std::size_t stride) const {
#pragma unroll
    for (int i = 0; i < size; ++i) {
      if (output + i < band.outputs) line[(output + i) * stride] = sums[i];
    }
  }

  int output;
  Quad sums[size]{};
};

/// A thread's place in an array of [outer][groups][inner] quads.
struct BandPlace {
  __device__ BandPlace(unsigned groups, unsigned inner_size)
      : outer(own_item() / inner_size / groups),
        group(own_item() / inner_size % groups),
        inner(own_item() % inner_size) {}

  unsigned outer, group, inner;
};

static __global__ void __launch_bounds__(item_threads)
    apply_band(BandView band, const Quad* in, Quad* out, unsigned outer_size, unsigned inner_size) {
  const auto [outer, group, inner] = BandPlace(divide_up(band.outputs, BandGroup::size), inner_size);
  if (outer >= outer_size) return;
  BandGroup own{static_cast<int>(group) * BandGroup::size};
  own.add(band, {0, band.inputs}, in + std::size_t{outer} * band.inputs * inner_size + inner, inner_size);
  own.store(band, out + std::size_t{outer} * band.outputs * inner_size + inner, inner_size);
}

static __global__ void __launch_bounds__(item_threads)
    voxels_to_lines(LatticeView lattice, BandView band, BlockView by_voxel, Quad* lines) {
  const auto [line, group, quad] = BandPlace(divide_up(band.outputs, BandGroup::size), by_voxel.quads);
  if (line >= static_cast<unsigned>(lattice.box[1] * lattice.box[2])) return;
  BandGroup own{static_cast<int>(group) * BandGroup::size};
  for (std::uint32_t i = lattice.line_starts[line]; i < lattice.line_starts[line + 1]; ++i) {
    const VoxelRun run = lattice.voxels.runs[i];
    own.add(band, {run.x, run.x + run.length}, &by_voxel.at(run.first, quad), by_voxel.stride / 4);
  }
  own.store(band, lines + std::size_t{line} * band.outputs * by_voxel.quads + quad, by_voxel.quads);
}

static __global__ void __launch_bounds__(item_threads)
    lines_to_voxels(LatticeView lattice, BandView band, BlockView lines, BlockView by_voxel) {
  const auto [voxel, quad] = by_voxel.own_place();
  if (voxel >= by_voxel.rows) return;
  const Int3 at = lattice.voxels[voxel];
  const std::size_t line = std::size_t{1} * (at[1] + at[2] * lattice.box[1]) * band.inputs;
  const SlabRange reach = band.reach[at[0]];
  Quad sum{};
#pragma unroll 4
  for (int node = reach.first; node < reach.end; ++node)
    sum.add(band.weights[at[0] * band.inputs + node], lines.at(line + node, quad));
  by_voxel.at(voxel, quad) = sum;
}

class DeviceLattice final : public LatticeProduct {
 public:
  explicit DeviceLattice(const Lattice& lattice)
      : runs_(lattice.domain.runs),
        guide_(lattice.domain.guide),
        line_starts_(lattice.line_starts),
        cell_starts_(lattice.cell_starts),
        stencils_(lattice.stencils),
        foci_(lattice.foci),
        rows_of_foci_(rows_of_foci(lattice)),
        view_{lattice.domain.box,
              lattice.nodes,
              {runs_.data(), guide_.data(), lattice.domain.guide_shift, lattice.domain.voxels},
              line_starts_.data(),
              cell_starts_.data(),
              stencils_.data(),
              foci_.data()} {
    for (int axis = 0; axis < 3; ++axis) {
      to_nodes_[axis].upload(lattice.to_nodes[axis]);
      to_voxels_[axis].upload(lattice.to_voxels[axis]);
    }
    const std::size_t budget = memory_budget(std::size_t{1} << 32);
    while (panel_ > block_lanes && (lines() + planes() + lattice.node_count()) * panel_ * sizeof(float) > budget)
      panel_ /= 2;
  }

  void gather(const Block& by_voxel, const Block& by_row) override {
    for_panels(by_row, by_voxel, [&](const Block& rows, const Block& voxels, const Stages& stages) {
      launch_items(voxels_to_lines, stages.lines.rows / view_.nodes[0] * to_nodes_[0].groups() * rows.width() / 4,
                   view_, to_nodes_[0].view, voxels, quads(stages.lines));
      along(to_nodes_[1], stages.lines, stages.planes, view_.box[2]);
      along(to_nodes_[2], stages.planes, stages.nodes, 1);
      launch_items(read_nodes, quads_of(stages.foci), view_, stages.nodes, stages.foci);
      rows_of_foci_.multiply(stages.foci, rows, Output::replace);
    });
  }

  void spread(const Block& by_row, const Block& by_voxel) override {
    for_panels(by_row, by_voxel, [&](const Block& rows, const Block& voxels, const Stages& stages) {
      const Int3 boxes = NodeBox::count_in(view_.nodes);
      launch(write_nodes, divide_up<std::size_t>(rows.width(), NodeBox::columns) * boxes[0] * boxes[1] * boxes[2],
             warp_size, view_, rows, stages.nodes);
      along(to_voxels_[2], stages.nodes, stages.planes, 1);
      along(to_voxels_[1], stages.planes, stages.lines, view_.box[2]);
      launch_items(lines_to_voxels, quads_of(voxels), view_, to_voxels_[0].view, stages.lines, voxels);
    });
  }

 private:
  struct DeviceBand {
    void upload(const Band& band) {
      weights.upload(band.weights);
      reach.upload(band.reach);
      view = {weights.data(), reach.data(), band.outputs, band.inputs};
    }

    [[nodiscard]] std::size_t groups() const { return divide_up(view.outputs, BandGroup::size); }

    DeviceArray<float> weights;
    DeviceArray<SlabRange> reach;
    BandView view{};
  };

  /// The values between voxels and rows: on nodes along x; along x and y; along all axes; and at the foci.
  struct Stages {
    Block lines, planes, nodes, foci;
  };

  static SparseRows rows_of_foci(const Lattice& lattice) {
    SparseRows by_focus{lattice.rows};
    for (const LatticeFocus& focus : lattice.foci) {
      by_focus.add(focus.row, focus.weight);
      by_focus.end_row();
    }
    return by_focus.transposed();
  }

  static Quad* quads(const Block& block) { return reinterpret_cast<Quad*>(block.values.get()); }

  static void along(const DeviceBand& band, const Block& in, const Block& out, unsigned outer) {
    const std::size_t inner = quads_of(in) / outer / band.view.inputs;
    launch_items(apply_band, outer * band.groups() * inner, band.view, quads(in), quads(out), outer, inner);
  }

  [[nodiscard]] std::size_t lines() const { return std::size_t{1} * view_.nodes[0] * view_.box[1] * view_.box[2]; }
  [[nodiscard]] std::size_t planes() const { return std::size_t{1} * view_.nodes[0] * view_.nodes[1] * view_.box[2]; }

  template <class Run>
  void for_panels(const Block& by_row, const Block& by_voxel, Run run) {
    for (std::size_t first = 0; first < by_row.columns; first += panel_) {
      const std::size_t count = std::min(panel_, by_row.columns - first);
      run(by_row.some_columns(first, count), by_voxel.some_columns(first, count),
          Stages{scratch_block(room_[0], lines(), count), scratch_block(room_[1], planes(), count),
                 scratch_block(room_[2], cell_starts_.capacity() - 1, count),
                 scratch_block(room_[3], foci_.capacity(), count)});
    }
  }

  DeviceArray<VoxelRun> runs_;
  DeviceArray<std::uint32_t> guide_, line_starts_, cell_starts_;
  DeviceArray<Stencil> stencils_;
  DeviceArray<LatticeFocus> foci_;
  DeviceSparse rows_of_foci_;
  LatticeView view_;
  std::array<DeviceBand, 3> to_nodes_, to_voxels_;
  std::array<DeviceArray<float>, 4> room_;
  std::size_t panel_ = 128;
};

}  // namespace metavox::cuda
