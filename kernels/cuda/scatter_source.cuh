#pragma once

#include <deque>

#include "kernels/cuda/device_foci.cuh"
#include "kernels/cuda/tally.cuh"

namespace metavox::cuda {

/// Its one chunk is the whole domain.
class ScatterSource final : public TallySource {
 public:
  ScatterSource(const Domain& domain, const Scatters& scatters)
      : shares_(scatters.shares), bytes_each_(domain.live_bricks().size() * sizeof(BrickValues)) {
    for (std::uint32_t stream = 0; const FocusKernels* set : scatters.sets)
      bytes_each_ += sets_.emplace_back(domain, *set, scatters.seed, scatters.places, stream++).bytes_each();
  }

  [[nodiscard]] std::size_t bytes_each() const override { return bytes_each_; }

  void for_each_chunk(std::uint64_t first, std::size_t count, BrickList live, TallyBrick* bricks,
                      const Use& use) override {
    fields_.reserve(count * live.count);
    for (DeviceFoci& set : sets_) {
      set.draw(first, count);
      set.write_fields(fields_.data(), &set != &sets_.front(), shares_);
    }
    use({live, 0, bricks, fields_.data(), static_cast<std::uint32_t>(count)});
  }

  void release() override {
    fields_.release();
    for (DeviceFoci& set : sets_) set.release();
  }

 private:
  std::array<float, 2> shares_;
  std::size_t bytes_each_;
  std::deque<DeviceFoci> sets_;
  DeviceArray<BrickValues> fields_;
};

}  // namespace metavox::cuda
