// A panel of one vector's columns goes through all the steps by itself, so that its volumes stay in the cache.

#include <algorithm>

#include "kernels/cpu/algebra_parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/lattice_product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// Lines of values that are `stride` apart. Line `range.first` starts at `values`.
struct Lines {
  float* values;
  std::size_t stride;
  SlabRange range;
};

/// Multiplies by the part of a band that joins these lines, each of `columns` values.
HWY_INLINE void apply_band(const Band& band, const Lines& in, const Lines& out, std::size_t columns,
                           Output output = Output::replace) {
  const int height = columns == lanes ? 8 : 6;
  for (int row = out.range.first; row < out.range.end; row += height) {
    const int end = std::min(row + height, out.range.end);
    const int first = std::clamp(band.reach[row].first, in.range.first, in.range.end);
    const int inner = std::clamp(band.reach[end - 1].end, first, in.range.end) - first;
    if (inner == 0 && output == Output::add) continue;
    multiply_small({band.weights.data() + std::size_t{1} * row * band.inputs + first,
                    static_cast<std::size_t>(band.inputs), 1, in.values + (first - in.range.first) * in.stride,
                    in.stride, out.values + (row - out.range.first) * out.stride, out.stride,
                    static_cast<std::size_t>(end - row), static_cast<std::size_t>(inner), columns, output});
  }
}

class CpuLatticeProduct final : public LatticeProduct {
 public:
  CpuLatticeProduct(Lattice lattice, Team& team)
      : lattice_(std::move(lattice)),
        team_(team),
        line_(lattice_.nodes[0] * lanes),
        plane_(line_ * lattice_.nodes[1]),
        // An odd number of cache lines between planes, or those of a band would share a set of the cache.
        nodes_(Block::zeros(lattice_.nodes[2], padded(plane_) | block_lanes)),
        planes_(Block::zeros(lattice_.domain.box[2], nodes_.columns)),
        lines_(Block::zeros(team.size(), line_ * lattice_.domain.box[1])),
        sums_(Block::zeros(std::clamp<std::size_t>(lattice_.foci.size() / (lattice_.rows + 4096), 1, 16),
                           lattice_.rows * lanes)) {}

  void gather(const Block& by_voxel, const Block& by_row) override {
    for (std::size_t column = 0; column < by_row.columns; column += lanes) {
      team_.for_each(lattice_.domain.box[2],
                     [&](std::size_t z, int thread) { plane_to_nodes(by_voxel, column, z, thread); });
      along_z(lattice_.to_nodes[2], planes_, nodes_);
      team_.for_each(sums_.rows, [&](std::size_t part, int) { read_nodes(part); });
      team_.for_parts(by_row.rows, 2048, [&](std::size_t first, std::size_t count, int) {
        add_parts(by_row.some_rows(first, count), first, column);
      });
    }
  }

  void spread(const Block& by_row, const Block& by_voxel) override {
    const int across = divide_up(lattice_.nodes[1], 2 * tile);
    const int above = divide_up(lattice_.nodes[2], 2 * tile);
    for (std::size_t column = 0; column < by_row.columns; column += lanes) {
      for (std::size_t row = 0; row < by_row.rows; ++row)
        std::copy_n(by_row.row(row) + column, lanes, sums_.row(0) + row * lanes);
      team_.for_each(nodes_.rows, [&](std::size_t z, int) { std::fill_n(nodes_.row(z), plane_, 0); });
      // Tiles of one colour are too far apart for their stencils to meet.
      for (int colour = 0; colour < 4; ++colour) {
        team_.for_each(across * above, [&](std::size_t i, int) {
          add_to_nodes((i % across * 2 + colour % 2) * tile, (i / across * 2 + colour / 2) * tile);
        });
      }
      along_z(lattice_.to_voxels[2], nodes_, planes_);
      team_.for_each(lattice_.domain.box[2],
                     [&](std::size_t z, int thread) { plane_to_voxels(by_voxel, column, z, thread); });
    }
  }

 private:
  static constexpr int tile = 8;

  [[nodiscard]] std::span<const VoxelRun> runs_of(std::size_t z) const {
    const auto start = [&](std::size_t plane) {
      return lattice_.domain.runs.data() + lattice_.line_starts[plane * lattice_.domain.box[1]];
    };
    return {start(z), start(z + 1)};
  }

  [[nodiscard]] static Lines voxels_of(const VoxelRun& run, const Block& by_voxel, std::size_t column) {
    return {by_voxel.row(run.first) + column, by_voxel.stride, {run.x, run.x + run.length}};
  }

  [[nodiscard]] Lines nodes_of(const VoxelRun& run, const Lines& lines) const {
    return {lines.values + (run.y - lines.range.first) * line_, lanes, {0, lattice_.nodes[0]}};
  }

  [[nodiscard]] Lines lines_of(std::span<const VoxelRun> runs, int thread) const {
    return {lines_.row(thread), line_, runs.empty() ? SlabRange{} : SlabRange{runs.front().y, runs.back().y + 1}};
  }

  void plane_to_nodes(const Block& by_voxel, std::size_t column, std::size_t z, int thread) const {
    const Lines lines = lines_of(runs_of(z), thread);
    std::fill_n(lines.values, (lines.range.end - lines.range.first) * line_, 0);
    for (const VoxelRun& run : runs_of(z))
      apply_band(lattice_.to_nodes[0], voxels_of(run, by_voxel, column), nodes_of(run, lines), lanes, Output::add);
    apply_band(lattice_.to_nodes[1], lines, {planes_.row(z), line_, {0, lattice_.nodes[1]}}, line_);
  }

  void plane_to_voxels(const Block& by_voxel, std::size_t column, std::size_t z, int thread) const {
    const Lines lines = lines_of(runs_of(z), thread);
    apply_band(lattice_.to_voxels[1], {planes_.row(z), line_, {0, lattice_.nodes[1]}}, lines, line_);
    for (const VoxelRun& run : runs_of(z))
      apply_band(lattice_.to_voxels[0], nodes_of(run, lines), voxels_of(run, by_voxel, column), lanes);
  }

  void strip_along_z(const Band& band, const Block& in, const Block& out, std::size_t first, std::size_t count) const {
    apply_band(band, {in.row(0) + first, in.stride, {0, band.inputs}},
               {out.row(0) + first, out.stride, {0, band.outputs}}, count);
  }

  void along_z(const Band& band, const Block& in, const Block& out) const {
    team_.for_parts(plane_, 2048,
                    [&](std::size_t first, std::size_t count, int) { strip_along_z(band, in, out, first, count); });
  }

  [[nodiscard]] float* corner_of(const LatticeFocus& focus) const {
    const std::uint32_t per_plane = plane_ / lanes;
    return nodes_.row(focus.corner / per_plane) + focus.corner % per_plane * lanes;
  }

  void read_nodes(std::size_t part) const {
    float* sums = sums_.row(part);
    std::fill_n(sums, sums_.columns, 0);
    const std::size_t total = lattice_.foci.size();
    for (std::size_t i = total * part / sums_.rows; i < total * (part + 1) / sums_.rows; ++i) {
      const LatticeFocus& focus = lattice_.foci[i];
      const Stencil& along_x = lattice_.stencils[focus.stencil[0]];
      const Stencil& along_y = lattice_.stencils[focus.stencil[1]];
      const Stencil& along_z = lattice_.stencils[focus.stencil[2]];
      const float* corner = corner_of(focus);
      Floats columns[stencil_side];
      for (Floats& sum : columns) sum = hn::Zero(floats);
      for (int z = 0; z < stencil_side; ++z) {
#pragma GCC unroll 5
        for (int x = 0; x < stencil_side; ++x) {
          const float* nodes = corner + z * nodes_.stride + x * lanes;
          Floats sum = hn::Mul(hn::Set(floats, along_y[0]), hn::Load(floats, nodes));
          for (int y = 1; y < stencil_side; ++y)
            sum = hn::MulAdd(hn::Set(floats, along_y[y]), hn::Load(floats, nodes + y * line_), sum);
          columns[x] = hn::MulAdd(hn::Set(floats, along_z[z]), sum, columns[x]);
        }
      }
      Floats value = hn::Zero(floats);
      for (int x = 0; x < stencil_side; ++x) value = hn::MulAdd(hn::Set(floats, along_x[x]), columns[x], value);
      float* own = sums + focus.row * lanes;
      hn::Store(hn::MulAdd(hn::Set(floats, focus.weight), value, hn::Load(floats, own)), floats, own);
    }
  }

  void add_parts(const Block& out, std::size_t first, std::size_t column) const {
    for (std::size_t row = 0; row < out.rows; ++row) {
      Floats sum = hn::Zero(floats);
      for (std::size_t part = 0; part < sums_.rows; ++part)
        sum = hn::Add(sum, hn::Load(floats, sums_.row(part) + (first + row) * lanes));
      hn::StoreU(sum, floats, out.row(row) + column);
    }
  }

  /// Foci with one corner share the loads and stores of its nodes, which bound a single focus.
  template <int Count>
  HWY_INLINE void add_foci(const LatticeFocus* foci) const {
    Floats values[Count][stencil_side];
    std::array<std::array<float, stencil_side * stencil_side>, Count> across;  // NOLINT(*-member-init): filled below.
    for (int i = 0; i < Count; ++i) {
      const auto [x, y, z] = foci[i].stencil;
      const Floats value =
          hn::Mul(hn::Set(floats, foci[i].weight), hn::Load(floats, sums_.row(0) + foci[i].row * lanes));
      for (int j = 0; j < stencil_side; ++j) {
        values[i][j] = hn::Mul(value, hn::Set(floats, lattice_.stencils[x][j]));
        for (int k = 0; k < stencil_side; ++k)
          across[i][j * stencil_side + k] = lattice_.stencils[z][j] * lattice_.stencils[y][k];
      }
    }
    float* corner = corner_of(foci[0]);
    const std::size_t stride = nodes_.stride;
    const std::size_t line = line_;
    for (int z = 0; z < stencil_side; ++z) {
#pragma GCC unroll 5
      for (int y = 0; y < stencil_side; ++y) {
        float* nodes = corner + z * stride + y * line;
#pragma GCC unroll 5
        for (int x = 0; x < stencil_side; ++x) {
          Floats sum = hn::Load(floats, nodes + x * lanes);
          for (int i = 0; i < Count; ++i)
            sum = hn::MulAdd(hn::Set(floats, across[i][z * stencil_side + y]), values[i][x], sum);
          hn::Store(sum, floats, nodes + x * lanes);
        }
      }
    }
  }

  void add_to_nodes(int first_y, int first_z) const {
    const Int3& size = lattice_.nodes;
    const auto start = [&](int y, int z) {
      return lattice_.foci.data() + lattice_.cell_starts[flat_index({0, std::min(y, size[1]), z}, size)];
    };
    for (int z = first_z; z < std::min(first_z + tile, size[2]); ++z) {
      const LatticeFocus* end = start(first_y + tile, z);
      for (const LatticeFocus* focus = start(first_y, z); focus != end;) {
        const auto shared_by = [&](int count) {
          return end - focus >= count && focus[count - 1].corner == focus->corner;
        };
        const int count = lanes == 16 && shared_by(4) ? 4 : shared_by(2) ? 2 : 1;
        count == 4 ? add_foci<4>(focus) : count == 2 ? add_foci<2>(focus) : add_foci<1>(focus);
        focus += count;
      }
    }
  }

  Lattice lattice_;
  Team& team_;
  std::size_t line_, plane_;  ///< The values in a line and in a plane of nodes.
  Block nodes_, planes_;      ///< Planes of nodes, at each node's z and at each voxel's.
  Block lines_;               ///< By thread: lines of nodes, at each voxel's y.
  Block sums_;                ///< By part of the foci: a vector for each row.
};

std::unique_ptr<LatticeProduct> lattice_product(Lattice& lattice, Team& team) {
  return std::make_unique<CpuLatticeProduct>(std::move(lattice), team);
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(lattice_product);

std::unique_ptr<LatticeProduct> cpu_product(Lattice lattice, Team& team) {
  return HWY_DYNAMIC_DISPATCH(lattice_product)(lattice, team);
}

}  // namespace metavox
#endif
