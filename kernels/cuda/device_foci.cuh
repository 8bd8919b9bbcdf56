#pragma once

#include <algorithm>

#include "kernels/backend.hpp"
#include "kernels/cuda/draw_foci.cuh"
#include "kernels/cuda/tile_field.cuh"

namespace metavox::cuda {

inline std::vector<Int3> live_tiles(const Domain& domain) {
  std::vector<Int3> tiles;
  for (const std::uint32_t flat : domain.live_bricks()) {
    const Int3 brick = from_flat_index(static_cast<int>(flat), domain.bricks);
    tiles.push_back({brick[0] / 2, brick[1] / 2, brick[2] / 2});
  }
  std::ranges::sort(tiles);
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  return tiles;
}

/// A set of foci and their tables on the device, and a batch of their placings.
class DeviceFoci {
 public:
  /// Without `places`, foci move to the voxels of the domain.
  DeviceFoci(const Domain& domain, const FocusKernels& kernels, std::uint64_t seed = 0,
             std::span<const Int3> places = {}, std::uint32_t stream = 0)
      : runs_(domain.runs),
        guide_(domain.guide),
        live_places_(domain.live_places()),
        foci_(kernels.foci),
        axes_(kernels.axes),
        weights_(kernels.weights),
        series_(kernels.series_coefficients),
        sphere_weights_(kernels.sphere_weights),
        brick_masks_(domain.brick_masks),
        tiles_(live_tiles(domain)),
        places_(places),
        view_{.placement = {{runs_.data(), guide_.data(), domain.guide_shift, domain.voxels},
                            seed,
                            places_.data(),
                            static_cast<std::uint32_t>(places.size()),
                            stream},
              .home = nullptr,
              .foci = foci_.data(),
              .axes = axes_.data(),
              .weights = weights_.data(),
              .sphere_weights = sphere_weights_.data(),
              .brick_masks = brick_masks_.data(),
              .live_tiles = tiles_.data(),
              .bricks = domain.bricks,
              .series = {series_.data(), kernels.series().count, kernels.series_scale},
              .focus_count = static_cast<std::uint32_t>(foci_.capacity()),
              .live_tile_count = static_cast<std::uint32_t>(tiles_.capacity()),
              .bound_factor = kernels.bound_factor()},
        slab_layout_{nullptr, {}, divide_up(view_.focus_count, warp_size)},
        live_count_(static_cast<std::uint32_t>(domain.live_bricks().size())) {
    for (int axis = 0; axis < 3; ++axis) slab_layout_.counts[axis] = divide_up(domain.bricks[axis], 2);
  }

  [[nodiscard]] const NullView& view() const { return view_; }
  [[nodiscard]] const BatchView& batch() const { return batch_; }

  [[nodiscard]] std::size_t bytes_each() const {
    return view_.focus_count * (sizeof(PlacedFocus) + sizeof(FocusVoxel)) +
           sizeof(std::uint32_t) * slab_layout_.words_each();
  }

  void draw(std::uint64_t first, std::size_t count) {
    placed_.reserve(count * view_.focus_count);
    voxels_.reserve(count * view_.focus_count);
    batch_ = {first, static_cast<std::uint32_t>(count), placed_.data(), voxels_.data(),
              slab_layout_.stored_in(slabs_, count)};
    launch(draw_foci, batch_.slabs.blocks(count), index_threads, view_, batch_);
  }

  /// Makes a batch of one, with the foci where they were reported.
  void stay_at(std::span<const Int3> home) {
    places_.upload(home);
    view_.home = places_.data();
    draw(0, 1);
  }

  void summarize(const ForestView& forest, bool prune) const {
    launch(with_profile(view_, [](auto profile) { return tile_summaries<typename decltype(profile)::type>; }), blocks(),
           brick_threads, view_, batch_, forest, prune);
  }

  void write_fields(BrickValues* fields, bool subtracts = false, const std::array<float, 2>& shares = {}) const {
    launch(with_profile(view_, [](auto profile) { return tile_fields<typename decltype(profile)::type>; }), blocks(),
           brick_threads, view_, batch_, {fields, live_places_.data(), live_count_, subtracts, shares});
  }

  void release() { release_all(placed_, voxels_, slabs_); }

 private:
  [[nodiscard]] std::size_t blocks() const {
    return std::size_t{batch_.count} * divide_up(view_.live_tile_count, brick_warps);
  }

  DeviceArray<VoxelRun> runs_;
  DeviceArray<std::uint32_t> guide_, live_places_;
  DeviceArray<FocusKernel> foci_;
  DeviceArray<AxisKernel> axes_;
  DeviceArray<float> weights_, series_, sphere_weights_;
  DeviceArray<BrickBits> brick_masks_;
  DeviceArray<Int3> tiles_, places_;
  NullView view_;
  SlabView slab_layout_;
  std::uint32_t live_count_;

  BatchView batch_{};
  DeviceArray<PlacedFocus> placed_;
  DeviceArray<FocusVoxel> voxels_;
  DeviceArray<std::uint32_t> slabs_;
};

}  // namespace metavox::cuda
