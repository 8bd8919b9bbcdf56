#pragma once

#include <numeric>

#include "kernels/brick_layer.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cuda/density_field.cuh"

namespace metavox::cuda {

/// As many layers of bricks at a time as fit in the device's memory.
inline std::vector<float> density_in_slabs(const DensityGrid& grid, std::span<const DensityFocus> foci) {
  const Domain& domain = grid.domain;
  DeviceDensity density(grid);
  const DensityView view = density.place({foci});
  const std::size_t layer = BrickLayer(domain, 0).size();
  std::vector<float> map(domain.voxels);
  DeviceArray<std::uint32_t> listed;
  DeviceArray<BrickValues> values;
  std::vector<BrickValues> fetched;
  const auto run_slab = [&](std::size_t first, std::size_t layers) {
    std::vector<std::uint32_t> bricks(layers * layer);
    std::iota(bricks.begin(), bricks.end(), first * layer);
    listed.upload(bricks);
    values.fill_bytes(0, bricks.size());
    launch_warps(density_rows<false>, bricks.size(), view,
                 BrickList{listed.data(), static_cast<std::uint32_t>(bricks.size())}, nullptr,
                 reinterpret_cast<float*>(values.data()));
    fetched.resize(bricks.size());
    values.download(fetched);
    for (std::size_t z = 0; z < layers; ++z)
      BrickLayer(domain, static_cast<int>(first + z)).copy(&fetched[z * layer], map);
    return true;
  };
  // The host holds a slab too, and pays for each page of it that it touches.
  std::size_t most = memory_budget() / 64 / (layer * sizeof(BrickValues));
  in_parts(domain.bricks[2], most, run_slab, [&] { release_all(listed, values); });
  return map;
}

/// The host draws each permutation's foci, and the device finds their density's maximum.
class DensityWorker final : public NullWorker {
 public:
  DensityWorker(const DensityNull& null, const Device& device)
      : draw_(null.draw),
        threads_(null.threads),
        device_(device),
        density_(null.grid),
        live_(null.grid.domain.live_bricks()) {
    std::vector<DensityFocus> sample;
    draw_(0, sample);
    constexpr std::size_t max_warps = 1 << 28;
    max_batch_ = std::min(memory_budget() / 8 / density_.bytes_for(sample.size() + 1), max_warps / live_.capacity());
  }

  [[nodiscard]] std::size_t min_batch() const override { return device_.sets_to_fill(live_.capacity()); }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    device_.select();
    const auto run_batch = [&](std::size_t start, std::size_t count) {
      drawn_.resize(count);
      parallel_for(threads_, count, [&](std::size_t i, int) {
        drawn_[i].clear();
        draw_(first + start + i, drawn_[i]);
      });
      const DensityView view = density_.place({drawn_.begin(), drawn_.end()});
      summaries_.fill_bytes(0, count);
      launch_warps(density_maxima, count * live_.capacity(), view,
                   BrickList{live_.data(), static_cast<std::uint32_t>(live_.capacity())}, summaries_.data());
      summaries_.download(summaries.subspan(start, count));
      return true;
    };
    in_parts(summaries.size(), max_batch_, run_batch, [&] { release_all(density_, summaries_); });
  }

 private:
  decltype(DensityNull::draw) draw_;
  int threads_;
  std::vector<std::vector<DensityFocus>> drawn_;
  Device device_;
  DeviceDensity density_;
  DeviceArray<std::uint32_t> live_;
  DeviceArray<NullSummary> summaries_;
  std::size_t max_batch_ = 1;
};

}  // namespace metavox::cuda
