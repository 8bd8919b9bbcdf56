#pragma once

#include <optional>

#include "kernels/cuda/blas.cuh"
#include "kernels/cuda/density_field.cuh"
#include "kernels/cuda/device_foci.cuh"
#include "kernels/cuda/experiment_rows.cuh"
#include "kernels/cuda/tally.cuh"

namespace metavox::cuda {

struct RowsView {
  float* values;  ///< By row, then voxel of the chunk.
  std::uint32_t count;
  const float* chances;
  const float* observed;  ///< 1 for the rows of the group, else 0.
};

/// A block for each brick and a thread for each voxel.
static __global__ void __launch_bounds__(brick_volume)
    round_rows(RowsView rows, TallyBrick* bricks, ShuffleScale scale) {
  const std::size_t voxels = std::size_t{gridDim.x} * brick_volume;
  float* column = rows.values + std::size_t{blockIdx.x} * brick_volume + threadIdx.x;
  float total = 0;
  for (std::uint32_t row = 0; row < rows.count; ++row) total += column[row * voxels];
  const float units = whole_units(total, rows.count);
  RowSums sums;
  // Loads go ahead in groups: the compiler may not move one past a store.
  constexpr std::uint32_t group = 8;
  for (std::uint32_t first = 0; first < rows.count; first += group) {
    std::array<float, group> values;
#pragma unroll
    for (std::uint32_t i = 0; i < group; ++i) values[i] = first + i < rows.count ? column[(first + i) * voxels] : 0;
#pragma unroll
    for (std::uint32_t i = 0; i < group; ++i) {
      if (first + i >= rows.count) break;
      const float value = in_whole_units(values[i], units);
      column[(first + i) * voxels] = value;
      sums.mean += rows.chances[first + i] * value;
      sums.observed += rows.observed[first + i] * value;
      sums.total += value;
    }
  }
  set_scale(bricks[blockIdx.x], static_cast<int>(threadIdx.x), scale, units, sums);
}

/// For each chunk of bricks: compute the rows, and multiply them by a batch's matrix of members.
class ShuffleSource final : public TallySource {
 public:
  ShuffleSource(const Domain& domain, const Shuffles& shuffles)
      : shuffles_(shuffles), rows_(shuffles.chances.size()), chances_(shuffles.chances) {
    if (const auto* rows = std::get_if<DensityRows>(&shuffles.rows)) {
      densities_ = density_.emplace(DensityGrid{domain, rows->kernel}).place({rows->foci});
      row_of_.upload(rows->row_of);
    } else {
      const FocusKernels& kernels = *std::get<const FocusKernels*>(shuffles.rows);
      foci_.emplace(domain, kernels).stay_at(kernels.home);
    }
    observed_.upload(shuffles.observed_flags());
    chunk_bytes_ = memory_budget() / 2;
  }

  [[nodiscard]] std::size_t bytes_each() const override { return sizeof(float) * rows_; }

  void for_each_chunk(std::uint64_t first, std::size_t count, BrickList live, TallyBrick* bricks,
                      const Use& use) override {
    upload_members(first, count);
    const auto run_chunk = [&](std::size_t start, std::size_t size) {
      const BrickList list{live.flat + start, static_cast<std::uint32_t>(size)};
      sums_.reserve(size * count);
      write_rows(list);
      launch(round_rows, size, brick_volume,
             {matrix_.data(), static_cast<std::uint32_t>(rows_), chances_.data(), observed_.data()}, bricks + start,
             shuffles_.scale);
      blas_.multiply(count, size * brick_volume, rows_, {members_.data(), rows_}, {matrix_.data(), size * brick_volume},
                     reinterpret_cast<float*>(sums_.data()), size * brick_volume);
      use({list, static_cast<std::uint32_t>(start), bricks + start, sums_.data(), static_cast<std::uint32_t>(count)});
      return true;
    };
    std::size_t most = chunk_bytes_ / sizeof(BrickValues) / (rows_ + count);
    in_parts(live.count, most, run_chunk, [&] { release_all(matrix_, sums_); });
  }

  void release() override { release_all(members_, matrix_, sums_); }

 private:
  void upload_members(std::uint64_t first, std::size_t count) {
    std::vector<float> matrix(count * rows_);
    std::vector<std::uint32_t> members(shuffles_.observed.size());
    for (std::size_t column = 0; column < count; ++column) {
      shuffles_.draw(first + column, members);
      for (const std::uint32_t row : members) matrix[column * rows_ + row] = 1;
    }
    members_.upload(matrix);
  }

  void write_rows(BrickList list) {
    matrix_.fill_bytes(0, std::size_t{list.count} * brick_volume * rows_);
    if (!foci_) return launch_warps(density_rows<true>, list.count, densities_, list, row_of_.data(), matrix_.data());
    launch_warps(
        with_profile(foci_->view(), [](auto profile) { return experiment_rows<typename decltype(profile)::type>; }),
        list.count, foci_->view(), foci_->batch(), list, matrix_.data());
  }

  Shuffles shuffles_;
  std::size_t rows_, chunk_bytes_ = 0;
  Blas blas_;
  std::optional<DeviceDensity> density_;
  DensityView densities_{};
  DeviceArray<std::uint32_t> row_of_;
  std::optional<DeviceFoci> foci_;
  DeviceArray<float> chances_, observed_, members_, matrix_;
  DeviceArray<BrickValues> sums_;
};

}  // namespace metavox::cuda
