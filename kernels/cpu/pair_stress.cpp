#include "kernels/pair_stress.hpp"

#include <algorithm>

#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/workers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pair_stress.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `panels` has `count` anchors in groups of 16: a group's x, then its y, then each column.
void add_pairs(const float* row, std::size_t columns, PairStress::Place place, const float* panels, std::size_t count,
               PairSums& sums) {
  constexpr hn::CappedTag<float, 16> floats;
  constexpr std::size_t lanes = hn::MaxLanes(floats), group = 16,
                        together = 4;  // So many hide the latency of an addition.
  using Floats = hn::Vec<decltype(floats)>;
  Floats stress = hn::Zero(floats), x = stress, y = stress, weight = stress, distances = stress;
  for (std::size_t first = 0; first < count; first += together * lanes) {
    const auto start = [&](std::size_t k) {
      return panels + (first + k * lanes) / group * group * (columns + 2) + (first + k * lanes) % group;
    };
    Floats squares[together];
    for (Floats& own : squares) own = hn::Zero(floats);
    for (std::size_t column = 0; column < columns; ++column) {
      const Floats value = hn::Set(floats, row[column]);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < together; ++k) {
        const Floats gap = value - hn::LoadU(floats, start(k) + group * (column + 2));
        squares[k] = hn::MulAdd(gap, gap, squares[k]);
      }
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < together; ++k) {
      const auto counts = hn::And(squares[k] > hn::Set(floats, least_plane_square),
                                  hn::FirstN(floats, count - std::min(count, first + k * lanes)));
      const Floats dx = hn::Set(floats, place[0]) - hn::LoadU(floats, start(k));
      const Floats dy = hn::Set(floats, place[1]) - hn::LoadU(floats, start(k) + group);
      const Floats wanted = hn::IfThenElseZero(counts, hn::Sqrt(squares[k]));
      const Floats shown = hn::Sqrt(hn::MulAdd(dx, dx, hn::MulAdd(dy, dy, hn::Set(floats, least_plane_square))));
      const Floats inverse = hn::IfThenElseZero(counts, hn::Set(floats, 1) / (wanted * shown));
      const Floats pull = (shown - wanted) * inverse;
      stress = hn::MulAdd(pull * shown, shown - wanted, stress);
      x = hn::MulAdd(pull, dx, x);
      y = hn::MulAdd(pull, dy, y);
      weight = hn::MulAdd(inverse, shown, weight);
      distances += wanted;
    }
  }
  sums.stress += hn::GetLane(hn::SumOfLanes(floats, stress));
  sums.x += hn::GetLane(hn::SumOfLanes(floats, x));
  sums.y += hn::GetLane(hn::SumOfLanes(floats, y));
  sums.weight += hn::GetLane(hn::SumOfLanes(floats, weight));
  sums.distances += hn::GetLane(hn::SumOfLanes(floats, distances));
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {
namespace {

HWY_EXPORT(add_pairs);

class CpuPairStress final : public PairStress {
 public:
  CpuPairStress(RowSet rows, RowSet anchors, int threads)
      : rows_(rows), panels_(divide_up<std::size_t>(anchors.size(), 64) * 64 * (rows.columns + 2)), team_(threads) {
    for (std::size_t i = 0; i < anchors.values.size(); ++i)
      at(i / rows.columns, 2 + i % rows.columns) = anchors.values[i];
  }

  void add_up(std::span<const Place> rows, std::span<const Place> anchors, std::span<PairSums> sums) override {
    for (std::size_t i = 0; i < 2 * anchors.size(); ++i) at(i / 2, i % 2) = anchors[i / 2][i % 2];
    // A run of anchors stays in the first-level cache for all of a task's rows, and is short enough for sums in floats.
    const std::size_t run = 64 * std::clamp<std::size_t>(100 / (rows_.columns + 2), 1, 16);
    team_.for_parts(rows.size(), 64, [&](std::size_t first, std::size_t count, int) {
      std::ranges::fill(sums.subspan(first, count), PairSums{});
      for (std::size_t start = 0; start < anchors.size(); start += run) {
        for (std::size_t i = first; i < first + count; ++i) {
          HWY_DYNAMIC_DISPATCH(add_pairs)
          (&rows_.values[i * rows_.columns], rows_.columns, rows[i], &at(start, 0),
           std::min(run, anchors.size() - start), sums[i]);
        }
      }
    });
  }

 private:
  float& at(std::size_t anchor, std::size_t field) {
    return panels_[(anchor / 16 * (rows_.columns + 2) + field) * 16 + anchor % 16];
  }

  RowSet rows_;
  std::vector<float> panels_;
  Team team_;
};

}  // namespace

std::unique_ptr<PairStress> cpu_pair_stress(RowSet rows, RowSet anchors, int threads) {
  return std::make_unique<CpuPairStress>(rows, anchors, threads);
}

}  // namespace metavox
#endif
