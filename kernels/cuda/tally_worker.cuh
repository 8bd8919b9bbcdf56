#pragma once

#include "kernels/cuda/scatter_source.cuh"
#include "kernels/cuda/shuffle_source.cuh"
#include "kernels/cuda/tfce.cuh"
#include "kernels/scatter_tally.hpp"

namespace metavox::cuda {

class DeviceTally final : public TallyWorker {
 public:
  DeviceTally(const TallyNull& null, const Device& device)
      : rule_(null.rule),
        device_(device),
        live_(null.domain.live_bricks()),
        list_{live_.data(), static_cast<std::uint32_t>(live_.capacity())},
        // With thresholds at 1%, about one brick in twelve has a piece.
        forest_(device, rule_.clusters(), null.domain.bricks, list_.count / 6 + 16),
        tfce_(device, null.domain, null.heights, rule_.connectivity) {
    const auto* scatters = std::get_if<Scatters>(&null.fields);
    if (scatters != nullptr) {
      source_ = std::make_unique<ScatterSource>(null.domain, *scatters);
      bricks_.upload(starting_bricks(null.domain, *scatters));
    } else {
      source_ = std::make_unique<ShuffleSource>(null.domain, std::get<Shuffles>(null.fields));
      bricks_.fill_bytes(0, list_.count);
    }
    // Every batch of a shuffle computes the rows again, so fine grids need all the room there is: up to 2^31 bricks of
    // 4 bytes.
    const std::size_t each = rule_.sides * (forest_.bytes_each() + tfce_.bytes_each()) + source_->bytes_each();
    max_batch_ = std::clamp<std::size_t>(memory_budget(std::size_t{1} << 34) / 2 / each, 1, 4096);
    run_pilots(scatters == nullptr);
  }

  [[nodiscard]] std::size_t min_batch() const override { return max_batch_; }
  [[nodiscard]] std::size_t summaries_each() const override { return rule_.sides; }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    device_.select();
    std::size_t counted = 0;
    const auto run_batch = [&](std::size_t start, std::size_t count) {
      const std::span own = summaries.subspan(rule_.sides * start, rule_.sides * count);
      const TallyOutput output{forest_.start(own.size()), tfce_.fields(own.size()), list_.count,
                               static_cast<std::uint32_t>(counted - start)};
      source_->for_each_chunk(first + start, count, list_, bricks_.data(), [&](const ChunkView& chunk) {
        launch_warps(tally_fields, rule_.sides * chunk.list.count * divide_up<std::size_t>(count, fields_per_warp),
                     chunk, rule_, output);
      });
      counted = std::max(counted, start + count);
      if (!forest_.finish(own)) return false;
      if (tfce_.is_wanted()) tfce_.finish(own);
      return true;
    };
    in_parts(summaries.size() / rule_.sides, max_batch_, run_batch, [&] { release_all(forest_, tfce_, *source_); });
  }

  [[nodiscard]] std::vector<TallyBrick> take_bricks() override { return bricks(); }
  [[nodiscard]] std::vector<std::uint32_t> counts() const override { return counts_of(bricks()); }

 private:
  [[nodiscard]] std::vector<TallyBrick> bricks() const {
    device_.select();
    std::vector<TallyBrick> copy(list_.count);
    bricks_.download(copy);
    return copy;
  }

  /// Only one chunk's state is kept. So a shuffle, which has many chunks, takes its pilots in one batch.
  void run_pilots(bool is_shuffle) {
    if (rule_.pilots == 0) return;
    DeviceArray<PilotBrick> states;
    const auto run_batch = [&](std::size_t first, std::size_t count) {
      source_->for_each_chunk(first_pilot + first, count, list_, bricks_.data(), [&](const ChunkView& chunk) {
        states.reserve(chunk.list.count);
        launch(rank_pilots, chunk.list.count, brick_volume, chunk, states.data(), rule_,
               {first == 0, first + count == rule_.pilots, is_shuffle});
      });
      return true;
    };
    if (is_shuffle) {
      run_batch(0, rule_.pilots);
      source_->release();
    } else {
      in_parts(rule_.pilots, max_batch_, run_batch, [&] { source_->release(); });
    }
  }

  TallyRule rule_;
  Device device_;
  DeviceArray<std::uint32_t> live_;
  BrickList list_;
  DeviceForest forest_;
  DeviceTfce tfce_;
  std::unique_ptr<TallySource> source_;
  DeviceArray<TallyBrick> bricks_;
  std::size_t max_batch_ = 1;
};

}  // namespace metavox::cuda
