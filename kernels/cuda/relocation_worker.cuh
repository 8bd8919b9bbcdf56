#pragma once

#include <optional>

#include "kernels/cuda/device_foci.cuh"
#include "kernels/cuda/tfce.cuh"

namespace metavox::cuda {

class RelocationWorker final : public NullWorker {
 public:
  RelocationWorker(const RelocationNull& null, const Device& device)
      : device_(device),
        foci_(null.domain, null.kernels, null.seed),
        forest_(device, null.rule, null.domain.bricks, 16),
        tfce_(device, null.domain, null.heights, null.rule.connectivity),
        prune_(null.prune),
        budget_(memory_budget()) {
    // Up to a word of foci for each lane, the sum of their peaks is the quicker bound.
    if (prune_ && !null.kernels.are_spheres() && null.kernels.foci.size() > 1024)
      spline_.emplace(null.domain, null.kernels);
    fit_batch();
  }

  [[nodiscard]] std::size_t min_batch() const override { return device_.sets_to_fill(foci_.view().live_tile_count); }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    device_.select();
    const auto run_part = [&](std::size_t start, std::size_t count) {
      return run_batch(first + start, summaries.subspan(start, count));
    };
    in_parts(summaries.size(), max_batch_, run_part, [&] {
      release_all(foci_, forest_, tfce_);
      if (spline_) spline_->release();
    });
  }

 private:
  void fit_batch() {
    const std::size_t for_spline = spline_ ? spline_->bytes_each() : 0;
    max_batch_ =
        std::min(max_batch_, budget_ / (foci_.bytes_each() + for_spline + forest_.bytes_each() + tfce_.bytes_each()));
  }

  bool run_batch(std::uint64_t first, std::span<NullSummary> summaries) {
    foci_.draw(first, summaries.size());
    const SplineView spline = spline_ ? spline_->gather(foci_.view(), foci_.batch()) : SplineView{};
    foci_.summarize(spline, forest_.start(summaries.size()), prune_);
    const bool complete = forest_.finish(summaries);
    // Where one cluster spans the brain, the spline costs more than it saves.
    if (spline_ && 4 * spline_->high_tiles() > 3 * summaries.size() * foci_.view().live_tile_count) {
      spline_.reset();
      max_batch_ = SIZE_MAX;
    }
    fit_batch();
    if (complete && tfce_.is_wanted()) {
      foci_.write_fields(tfce_.fields(summaries.size()));
      tfce_.finish(summaries);
    }
    return complete;
  }

  Device device_;
  DeviceFoci foci_;
  std::optional<DeviceSpline> spline_;
  DeviceForest forest_;
  DeviceTfce tfce_;
  bool prune_;
  std::size_t budget_, max_batch_ = SIZE_MAX;
};

}  // namespace metavox::cuda
