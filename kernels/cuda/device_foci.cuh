#pragma once

#include <algorithm>

#include "kernels/backend.hpp"
#include "kernels/cuda/draw_foci.cuh"
#include "kernels/cuda/tile_field.cuh"

namespace metavox::cuda {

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
        tiles_(tiles_under(domain, size_in_tiles(domain),
                           [](int, int brick) { return SlabRange{brick / 2, brick / 2 + 1}; })),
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
              .windows = nullptr,
              .sphere_weights = sphere_weights_.data(),
              .brick_masks = brick_masks_.data(),
              .live_tiles = tiles_.data(),
              .bricks = domain.bricks,
              .series = {series_.data(), kernels.series().count, kernels.series_scale},
              .focus_count = static_cast<std::uint32_t>(foci_.capacity()),
              .live_tile_count = static_cast<std::uint32_t>(tiles_.capacity()),
              .bound_factor = kernels.bound_factor()},
        slab_layout_{nullptr, size_in_tiles(domain), divide_up(view_.focus_count, warp_size)},
        live_count_(static_cast<std::uint32_t>(domain.live_bricks().size())) {}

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

  void summarize(const SplineView& spline, const ForestView& forest, bool prune) {
    make_windows();
    launch(with_profile(view_, [](auto profile) { return tile_summaries<typename decltype(profile)::type>; }), blocks(),
           warp_size, view_, batch_, spline, forest, prune);
  }

  void write_fields(BrickValues* fields, bool subtracts = false, const std::array<float, 2>& shares = {}) {
    make_windows();
    launch(with_profile(view_, [](auto profile) { return tile_fields<typename decltype(profile)::type>; }), blocks(),
           warp_size, view_, batch_, {fields, live_places_.data(), live_count_, subtracts, shares});
  }

  void release() { release_all(placed_, voxels_, slabs_); }

 private:
  /// Foci that stay where they were reported may each have a table, and need no windows.
  void make_windows() {
    if (view_.windows == nullptr) view_.windows = windows_of(weights_, windows_);
  }

  [[nodiscard]] std::size_t blocks() const {
    return std::size_t{batch_.count} * std::min(view_.live_tile_count, max_blocks_each);
  }

  DeviceArray<VoxelRun> runs_;
  DeviceArray<std::uint32_t> guide_, live_places_;
  DeviceArray<FocusKernel> foci_;
  DeviceArray<AxisKernel> axes_;
  DeviceArray<float> weights_, series_, sphere_weights_;
  DeviceArray<TileWindow> windows_;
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
