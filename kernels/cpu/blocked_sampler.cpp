#include <algorithm>
#include <cstring>

#include "kernels/cpu/aligned.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/workers.hpp"
#include "kernels/mixture.hpp"

#ifndef METAVOX_BLOCKED_SAMPLER_TYPES
#define METAVOX_BLOCKED_SAMPLER_TYPES
namespace metavox {
namespace {

constexpr int tile_rows = 64;  // Four of the widest vectors, which hides the latency of their sums.
constexpr std::size_t part_rows = 32 * tile_rows;

/// What the threads of a sweep share.
struct SweepWork {
  const MixtureProblem& problem;
  const ComponentView& components;
  const SweepKey& key;
  const float* columns;
  std::size_t stride;
  const Slot* labels;
  Slot* drawn;
};

}  // namespace
}  // namespace metavox
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/blocked_sampler.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

/// Tiles start at multiples of their size, so that random blocks are whole; lanes outside the rows are dropped.
void draw_rows(const SweepWork& work, const MixtureProblem::Segment& rows, float* scratch) {
  alignas(64) RowLanes<tile_rows> tile{};
  for (std::uint32_t start = rows.first / tile_rows * tile_rows; start < rows.end; start += tile_rows) {
    const std::uint32_t first = std::max(start, rows.first);
    const std::uint32_t end = std::min(start + tile_rows, rows.end);
    for (int j = 0; j < work.components.features; ++j)
      std::memcpy(&tile.features[j], work.columns + j * work.stride + start, sizeof tile.features[j]);
    for (std::uint32_t block = 0; block < tile_rows / draws_per_block; ++block) {
      const auto bits = work.key.block(start / draws_per_block + block);
      for (std::uint32_t i = 0; i < draws_per_block; ++i) tile.random[block * draws_per_block + i] = bits[i];
    }
    for (std::uint32_t row = first; work.components.pull != 0 && row < end; ++row) {
      for (int face = 0; face < face_count; ++face)
        tile.neighbours[face][row - start] = work.labels[work.problem.neighbours[row][face]];
    }
    const auto chosen = draw_components(work.components, static_cast<int>(rows.subject), tile, scratch, tile_rows);
    for (std::uint32_t row = first; row < end; ++row)
      work.drawn[row] = static_cast<Slot>(work.components[chosen[row - start]][0]);
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(draw_rows);

namespace {

class CpuSampler final : public BlockedSampler {
 public:
  CpuSampler(const MixtureProblem& problem, int threads)
      : problem_(problem),
        stride_(divide_up<std::size_t>(problem.rows(), tile_rows) * tile_rows),
        columns_(problem.columns(stride_)),
        drawn_(problem.rows()),
        scratch_(aligned_zeros<float>(threads * max_slots * tile_rows)),
        team_(threads) {
    for (MixtureProblem::Segment rest : problem.segments) {
      for (MixtureProblem::Segment part = rest; part.first < rest.end; part.first = part.end) {
        part.end = std::min<std::uint32_t>((part.first / part_rows + 1) * part_rows, rest.end);
        parts_.at(part.colour).push_back(part);
      }
    }
  }

  void put(const Assignment& /*state*/) override {}
  void get(Assignment& /*state*/) override {}

  void sweep(const ComponentView& components, const SweepKey& key, Assignment& state) override {
    const SweepWork work{problem_, components, key, columns_.data(), stride_, state.labels.data(), drawn_.data()};
    for (const auto& parts : parts_) {
      team_.for_each(parts.size(), [&](std::size_t part, int thread) {
        HWY_DYNAMIC_DISPATCH(draw_rows)(work, parts[part], &scratch_[thread * max_slots * tile_rows]);
      });
      for (const MixtureProblem::Segment& part : parts) settle(part, state);
    }
    state.equal_pairs = problem_.equal_pairs(state.labels);
  }

 private:
  void settle(const MixtureProblem::Segment& rows, Assignment& state) const {
    const auto moments = [&](Slot slot) {
      return &state.moments[(slot * problem_.subjects + rows.subject) * problem_.moment_count()];
    };
    const Slot* const drawn = drawn_.data();
    Slot* const labels = state.labels.data();
    for (std::uint32_t row = rows.first, end = rows.end; row < end; ++row) {
      if (drawn[row] == labels[row]) continue;
      problem_.add_row(row, -1, moments(labels[row]));
      problem_.add_row(row, 1, moments(labels[row] = drawn[row]));
    }
  }

  const MixtureProblem& problem_;
  std::size_t stride_;
  std::vector<float> columns_;
  std::vector<Slot> drawn_;
  Aligned<float> scratch_;
  std::array<std::vector<MixtureProblem::Segment>, 2> parts_;  ///< By colour.
  Team team_;
};

}  // namespace

std::unique_ptr<BlockedSampler> cpu_sampler(const MixtureProblem& problem, int threads) {
  return std::make_unique<CpuSampler>(problem, threads);
}

}  // namespace metavox
#endif
