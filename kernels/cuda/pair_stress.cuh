#pragma once

#include <vector>

#include "kernels/cuda/quads.cuh"
#include "kernels/pair_stress.hpp"

namespace metavox::cuda {

/// Quad q of row i is at q x count + i, so that a warp's rows lie side by side.
struct QuadRows {
  const Quad* quads;
  const PairStress::Place* places;
  std::uint32_t count;
};

/// A thread's tile is 4 rows by 4 anchors: 8 loads then feed 128 operations.
inline constexpr unsigned pair_tile = 4;

/// A thread adds up one run of anchors for its rows. All of a warp read the same anchors.
static __global__ void __launch_bounds__(item_threads)
    add_pair_runs(QuadRows rows, QuadRows anchors, unsigned quads, std::uint32_t threads_per_run, std::uint32_t run,
                  PairSums* parts) {
  constexpr unsigned in_floats = 64;
  const auto part = static_cast<std::uint32_t>(own_item() / threads_per_run);
  std::uint32_t own[pair_tile];
  PairStress::Place places[pair_tile];
  const std::uint32_t first_row = own_item() % threads_per_run;
#pragma unroll
  for (unsigned i = 0; i < pair_tile; ++i) {
    own[i] = min(first_row + i * threads_per_run, rows.count - 1);
    places[i] = rows.places[own[i]];
  }
  const std::uint32_t end = min((part + 1) * run, anchors.count);
  for (std::uint32_t start = part * run; start < end; start += pair_tile * in_floats) {
    float sums[pair_tile][5]{};
    for (std::uint32_t first = start; first < min(start + pair_tile * in_floats, end); first += pair_tile) {
      float squares[pair_tile][pair_tile]{};
      for (unsigned quad = 0; quad < quads; ++quad) {
        Quad others[pair_tile];
#pragma unroll
        for (unsigned k = 0; k < pair_tile; ++k)
          others[k] = anchors.quads[std::size_t{quad} * anchors.count + min(first + k, end - 1)];
#pragma unroll
        for (unsigned i = 0; i < pair_tile; ++i) {
          const Quad values = rows.quads[std::size_t{quad} * rows.count + own[i]];
#pragma unroll
          for (unsigned n = 0; n < 4 * pair_tile; ++n) {
            const float gap = values.values[n % 4] - others[n / 4].values[n % 4];
            squares[i][n / 4] = fmaf(gap, gap, squares[i][n / 4]);
          }
        }
      }
#pragma unroll
      for (unsigned k = 0; k < pair_tile; ++k) {
        const PairStress::Place other = anchors.places[min(first + k, end - 1)];
        const float least = first + k < end ? least_plane_square : INFINITY;
#pragma unroll
        for (unsigned i = 0; i < pair_tile; ++i) {
          const float dx = places[i][0] - other[0], dy = places[i][1] - other[1];
          const float square = fmaf(dx, dx, fmaf(dy, dy, least_plane_square));
          const float weight = squares[i][k] > least ? rsqrtf(squares[i][k]) : 0;
          const float inverse = rsqrtf(square), wanted = squares[i][k] * weight;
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
    for (unsigned i = 0; i < pair_tile; ++i) {
      if (first_row + i * threads_per_run >= rows.count) continue;
      PairSums& total = parts[std::size_t{part} * rows.count + own[i]];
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
  DevicePairStress(Device device, RowSet rows, RowSet anchors)
      : device_(device), quads_(divide_up<std::size_t>(rows.columns, 4)) {
    device.select();
    upload(rows, rows_);
    upload(anchors, anchors_);
  }

  void add_up(std::span<const Place> rows, std::span<const Place> anchors, std::span<PairSums> sums) override {
    device_.select();
    row_places_.upload(rows);
    anchor_places_.upload(anchors);
    const std::size_t threads = divide_up<std::size_t>(rows.size(), pair_tile * item_threads) * item_threads;
    // Enough runs for several waves of blocks, so that the last wave leaves little idle.
    const std::size_t wanted = divide_up(4096 * device_.multiprocessors, threads);
    const std::size_t run = divide_up<std::size_t>(divide_up(anchors.size(), wanted), 64) * 64;
    const std::size_t runs = divide_up(anchors.size(), run);
    parts_.reserve(runs * rows.size());
    launch_items(add_pair_runs, runs * threads,
                 QuadRows{rows_.data(), row_places_.data(), static_cast<std::uint32_t>(rows.size())},
                 QuadRows{anchors_.data(), anchor_places_.data(), static_cast<std::uint32_t>(anchors.size())}, quads_,
                 threads, run, parts_.data());
    const std::size_t values = sums.size_bytes() / sizeof(double);
    launch_items(join_pair_runs, values, reinterpret_cast<double*>(parts_.data()), values, runs);
    parts_.download(sums);
  }

 private:
  void upload(RowSet set, DeviceArray<Quad>& to) const {
    std::vector<Quad> quads(quads_ * set.size());
    for (std::size_t i = 0; i < set.values.size(); ++i)
      quads[i % set.columns / 4 * set.size() + i / set.columns].values[i % set.columns % 4] = set.values[i];
    to.upload(quads);
  }

  Device device_;
  std::size_t quads_;
  DeviceArray<Quad> rows_, anchors_;
  DeviceArray<Place> row_places_, anchor_places_;
  DeviceArray<PairSums> parts_;
};

}  // namespace metavox::cuda
