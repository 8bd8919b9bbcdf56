#pragma once
// The blocked sweep of a mixture. Labels and moments stay on the device, and only rows that move touch the moments.

#include "kernels/cuda/runtime.cuh"
#include "kernels/mixture.hpp"

namespace metavox::cuda {

struct SamplerView {
  const float* columns;
  std::size_t stride;
  const std::uint32_t* subject_of;
  const Neighbours* neighbours;
  const std::array<std::uint8_t, 2>* factors;  ///< By moment: the two elements of (1, x) whose product it sums.
  unsigned subjects;
  Slot* labels;
  double* sums;  ///< The count of equal pairs, then the moments.
  float* scratch;
};

/// The whole warp moves each of its rows, a moment to a lane, so that its atomics lie side by side. Sums are exact, so
/// their order does not matter.
__device__ inline void move_moments(const SamplerView& view, int features, std::uint32_t row, unsigned subject,
                                    unsigned from, unsigned to) {
  const unsigned count = triangle(features + 1);
  for (unsigned moving = __ballot_sync(whole_warp, from != to); moving != 0; moving &= moving - 1) {
    const unsigned lane = lowest_bit(moving);
    const std::uint32_t moved = __shfl_sync(whole_warp, row, lane);
    double* source = view.sums + 1 + std::size_t{count} * __shfl_sync(whole_warp, from * view.subjects + subject, lane);
    double* target = view.sums + 1 + std::size_t{count} * __shfl_sync(whole_warp, to * view.subjects + subject, lane);
    const auto element = [&](unsigned i) { return i == 0 ? 1.0 : view.columns[(i - 1) * view.stride + moved]; };
    for (unsigned entry = lane_id(); entry < count; entry += warp_size) {
      const double product = element(view.factors[entry][0]) * element(view.factors[entry][1]);
      atomicAdd(source + entry, -product);
      atomicAdd(target + entry, product);
    }
  }
}

/// A thread draws a row. Every pair of neighbours has one row of the second colour, which `counts_pairs`.
static __global__ void __launch_bounds__(item_threads)
    draw_rows(SamplerView view, ComponentView components, SweepKey key, std::uint32_t first, std::uint32_t count,
              bool counts_pairs) {
  const auto item = static_cast<std::uint32_t>(own_item());
  const std::uint32_t row = first + item;
  unsigned subject = 0;
  unsigned from = 0;
  unsigned to = 0;
  unsigned equal = 0;
  if (item < count) {
    RowLanes<1> own;
#pragma unroll
    for (int j = 0; j < max_features; ++j)
      own.features[j][0] = j < components.features ? view.columns[j * view.stride + row] : 0;
#pragma unroll
    for (int face = 0; face < face_count; ++face)
      own.neighbours[face][0] = view.neighbours != nullptr ? view.labels[view.neighbours[row][face]] : no_slot;
    const auto bits = key.block(row / draws_per_block);
    own.random[0] = (row & 2) != 0 ? ((row & 1) != 0 ? bits[3] : bits[2]) : ((row & 1) != 0 ? bits[1] : bits[0]);
    subject = view.subject_of[row];
    const int chosen = draw_components(components, static_cast<int>(subject), own, view.scratch + item, count)[0];
    const float slot = components[chosen][0];
    from = view.labels[row];
    to = view.labels[row] = static_cast<Slot>(slot);
#pragma unroll
    for (int face = 0; face < face_count; ++face) equal += own.neighbours[face][0] == slot ? 1 : 0;
  }
  move_moments(view, components.features, row, subject, from, to);
  if (!counts_pairs) return;
  equal = warp_reduce(equal, [](unsigned a, unsigned b) { return a + b; });
  if (lane_id() == 0) atomicAdd(view.sums, static_cast<double>(equal));
}

class DeviceSampler final : public BlockedSampler {
 public:
  DeviceSampler(const MixtureProblem& problem, Device device)
      : problem_(problem),
        device_(device),
        columns_(problem.columns(problem.rows())),
        subject_of_(problem.subject_of),
        neighbours_(problem.neighbours),
        part_rows_(std::clamp<std::size_t>(memory_budget() / 4 / (max_slots * sizeof(float)), item_threads, 1 << 18)) {
    std::vector<std::array<std::uint8_t, 2>> factors;
    for (int i = 0; i <= problem.features; ++i) {
      for (int j = 0; j <= i; ++j) factors.push_back({static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(j)});
    }
    factors_.upload(factors);
    for (const MixtureProblem::Segment& segment : problem.segments) {
      if (segment.colour == 0) second_colour_ = segment.end;
    }
  }

  void put(const Assignment& state) override {
    device_.select();
    labels_.upload(state.labels);
    sums_.fill_bytes(0, 1 + max_slots * problem_.subjects * problem_.moment_count());
    staged_.resize(1 + state.moments.size());
    std::ranges::copy(state.moments, staged_.begin() + 1);
    sums_.upload(staged_);
  }

  void sweep(const ComponentView& components, const SweepKey& key, Assignment& state) override {
    device_.select();
    // Room grows in steps, since a new allocation stops every chain on the device.
    const std::size_t room = divide_up<std::size_t>(components.count, warp_size) * warp_size;
    components_.reserve(room * components.stride);
    components_.upload({components.values, std::size_t{1} * components.count * components.stride});
    scratch_.reserve(room * std::min(part_rows_, problem_.rows()));
    ComponentView on_device = components;
    on_device.values = components_.data();
    const bool is_spatial = !problem_.neighbours.empty();
    if (is_spatial) sums_.fill_bytes(0, 1);
    const SamplerView view{columns_.data(),    problem_.rows(), subject_of_.data(),
                           neighbours_.data(), factors_.data(), static_cast<unsigned>(problem_.subjects),
                           labels_.data(),     sums_.data(),    scratch_.data()};
    for (std::size_t first = 0, count = 0; first < problem_.rows(); first += count) {
      const bool is_second = first >= second_colour_;
      count = std::min(part_rows_, (is_second ? problem_.rows() : second_colour_) - first);
      launch_items(draw_rows, count, view, on_device, key, first, count, is_second);
    }
    staged_.resize(1 + state.moments.size());
    sums_.download(staged_);
    state.equal_pairs = is_spatial ? static_cast<std::size_t>(staged_[0]) : 0;
    std::copy(staged_.begin() + 1, staged_.end(), state.moments.begin());
  }

  void get(Assignment& state) override {
    device_.select();
    labels_.download(state.labels);
  }

 private:
  const MixtureProblem& problem_;
  Device device_;
  DeviceArray<float> columns_, components_, scratch_;
  DeviceArray<std::uint32_t> subject_of_;
  DeviceArray<Neighbours> neighbours_;
  DeviceArray<std::array<std::uint8_t, 2>> factors_;
  DeviceArray<Slot> labels_;
  DeviceArray<double> sums_;
  std::vector<double> staged_;
  std::size_t part_rows_, second_colour_ = 0;
};

}  // namespace metavox::cuda
