#pragma once

#include <vector>

#include "kernels/cuda/quads.cuh"
#include "kernels/pair_stress.hpp"

namespace metavox::cuda {

/// A quad is one column of four rows. The quads of a warp's 128 rows lie side by side, column after column. Values and
/// places are padded to whole warps.
struct QuadRows {
  static constexpr unsigned warp_rows = 4 * warp_size;

  static METAVOX_PORTABLE std::size_t first_quad(std::size_t row, std::size_t columns) {
    return row / warp_rows * columns * warp_size + row / 4 % warp_size;
  }

  const Quad* quads;
  const PairStress::Place* places;
  std::uint32_t count;
};

/// A thread's tile is 4 rows by this many anchors: 3 loads then feed 64 operations.
inline constexpr unsigned tile_anchors = 8;

/// Some columns of a tile's anchors. A warp fetches the next ones while it works on these.
struct StagedAnchors {
  static constexpr unsigned columns = 4 * warp_size / tile_anchors;

  Quad values[warp_size];  ///< By column.
  Quad places[tile_anchors / 2];
};

/// A lane's share of them.
struct AnchorPart {
  Quad values, places;
};

__device__ inline AnchorPart fetch_anchors(const QuadRows& anchors, unsigned columns, std::uint32_t first,
                                           unsigned chunk) {
  constexpr unsigned quads = tile_anchors / 4;
  const unsigned column = min(chunk + lane_id() / quads, columns - 1);
  return {anchors.quads[QuadRows::first_quad(first, columns) + column * warp_size + lane_id() % quads],
          reinterpret_cast<const Quad*>(anchors.places + first)[lane_id() % (tile_anchors / 2)]};
}

/// Of a normal number. rsqrtf spends more instructions on subnormal ones than on the root.
__device__ inline float inverse_root(float value) {
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return rsqrtf(value);
#endif
}

/// A thread adds up one run of anchors for its rows. All of a warp read the same anchors.
static __global__ void __launch_bounds__(item_threads, 4)
    add_pair_runs(QuadRows rows, QuadRows anchors, unsigned columns, std::uint32_t threads_per_run, std::uint32_t run,
                  PairSums* parts) {
  constexpr unsigned in_floats = 256;
  const auto part = static_cast<std::uint32_t>(own_item() / threads_per_run);
  const std::uint32_t first_row = 4 * (own_item() % threads_per_run);
  if (first_row - 4 * lane_id() >= rows.count) return;
  __shared__ StagedAnchors all_staged[item_threads / warp_size];
  StagedAnchors& staged = all_staged[threadIdx.x / warp_size];
  const Quad* own = rows.quads + QuadRows::first_quad(first_row, columns);
  PairStress::Place places[4];
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) places[i] = rows.places[first_row + i];
  const std::uint32_t end = min((part + 1) * run, anchors.count);
  AnchorPart next = fetch_anchors(anchors, columns, part * run, 0);
  for (std::uint32_t start = part * run; start < end; start += in_floats) {
    float sums[4][5]{};
    for (std::uint32_t first = start; first < min(start + in_floats, end); first += tile_anchors) {
      float squares[4][tile_anchors]{};
      for (unsigned chunk = 0; chunk < columns; chunk += StagedAnchors::columns) {
        __syncwarp();
        staged.values[lane_id()] = next.values;
        if (lane_id() < tile_anchors / 2) staged.places[lane_id()] = next.places;
        __syncwarp();
        const bool is_last = chunk + StagedAnchors::columns >= columns;
        next = fetch_anchors(anchors, columns, is_last && first + tile_anchors < end ? first + tile_anchors : first,
                             is_last ? 0 : chunk + StagedAnchors::columns);
        const Quad* values = own + chunk * warp_size;
        const unsigned count = min(columns - chunk, +StagedAnchors::columns);
#pragma unroll 2
        for (unsigned column = 0; column < count; ++column) {
          const Quad value = values[std::size_t{column} * warp_size];
#pragma unroll
          for (unsigned quad = 0; quad < tile_anchors / 4; ++quad) {
            const Quad other = staged.values[column * (tile_anchors / 4) + quad];
#pragma unroll
            for (unsigned n = 0; n < 16; ++n) {
              const float gap = value.values[n / 4] - other.values[n % 4];
              float& square = squares[n / 4][4 * quad + n % 4];
              square = fmaf(gap, gap, square);
            }
          }
        }
      }
#pragma unroll
      for (unsigned k = 0; k < tile_anchors; ++k) {
        const Quad two = staged.places[k / 2];
        const float least = first + k < end ? least_plane_square : INFINITY;
#pragma unroll
        for (unsigned i = 0; i < 4; ++i) {
          const float dx = places[i][0] - two.values[k % 2 * 2], dy = places[i][1] - two.values[k % 2 * 2 + 1];
          const float square = fmaf(dx, dx, fmaf(dy, dy, least_plane_square));
          const float root = inverse_root(squares[i][k]);
          const float weight = squares[i][k] > least ? root : 0;
          const float inverse = inverse_root(square), wanted = squares[i][k] * weight;
          const float error = fmaf(square, inverse, -wanted), share = error * weight, pull = share * inverse;
          sums[i][0] = fmaf(share, error, sums[i][0]);
          sums[i][1] = fmaf(pull, dx, sums[i][1]);
          sums[i][2] = fmaf(pull, dy, sums[i][2]);
          sums[i][3] += weight;
          sums[i][4] += wanted;
        }
      }
    }
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      if (first_row + i >= rows.count) continue;
      PairSums& total = parts[std::size_t{part} * rows.count + first_row + i];
      const PairSums before = start == part * run ? PairSums{} : total;
      total = {before.stress + sums[i][0], before.x + sums[i][1], before.y + sums[i][2], before.weight + sums[i][3],
               before.distances + sums[i][4]};
    }
  }
}

/// Into the first run's sums.
static __global__ void __launch_bounds__(item_threads)
    join_pair_runs(double* parts, std::size_t values, std::uint32_t runs) {
  if (own_item() >= values) return;
  double sum = 0;
  for (std::uint32_t run = 0; run < runs; ++run) sum += parts[run * values + own_item()];
  parts[own_item()] = sum;
}

class DevicePairStress final : public PairStress {
 public:
  DevicePairStress(Device device, RowSet rows, RowSet anchors) : device_(device), columns_(rows.columns) {
    device.select();
    upload(rows, rows_, row_places_);
    upload(anchors, anchors_, anchor_places_);
  }

  void add_up(std::span<const Place> rows, std::span<const Place> anchors, std::span<PairSums> sums) override {
    device_.select();
    row_places_.upload(rows);
    anchor_places_.upload(anchors);
    const std::size_t threads = divide_up<std::size_t>(rows.size(), 4 * item_threads) * item_threads;
    // Enough runs for several waves of blocks, so that the last wave leaves little idle.
    const std::size_t wanted = divide_up(4096 * device_.multiprocessors, threads);
    const std::size_t run = divide_up<std::size_t>(divide_up(anchors.size(), wanted), 64) * 64;
    const std::size_t runs = divide_up(anchors.size(), run);
    parts_.reserve(runs * rows.size());
    launch_items(add_pair_runs, runs * threads,
                 QuadRows{rows_.data(), row_places_.data(), static_cast<std::uint32_t>(rows.size())},
                 QuadRows{anchors_.data(), anchor_places_.data(), static_cast<std::uint32_t>(anchors.size())}, columns_,
                 threads, run, parts_.data());
    const std::size_t values = sums.size_bytes() / sizeof(double);
    launch_items(join_pair_runs, values, reinterpret_cast<double*>(parts_.data()), values, runs);
    parts_.download(sums);
  }

 private:
  static void upload(RowSet set, DeviceArray<Quad>& to, DeviceArray<Place>& places) {
    const std::size_t padded_rows = divide_up<std::size_t>(set.size(), QuadRows::warp_rows) * QuadRows::warp_rows;
    std::vector<Quad> quads(padded_rows / 4 * set.columns);
    for (std::size_t i = 0; i < set.values.size(); ++i) {
      const std::size_t row = i / set.columns;
      quads[QuadRows::first_quad(row, set.columns) + i % set.columns * warp_size].values[row % 4] = set.values[i];
    }
    to.upload(quads);
    places.fill_bytes(0, padded_rows);
  }

  Device device_;
  std::size_t columns_;
  DeviceArray<Quad> rows_, anchors_;
  DeviceArray<Place> row_places_, anchor_places_;
  DeviceArray<PairSums> parts_;
};

}  // namespace metavox::cuda
