// Counts of active rows. In a brick a row is one word, so all of a corpus's rows stay in the cache.

#include <algorithm>

#include "kernels/brick_layer.hpp"
#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/workers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/active_counts.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/word_counts-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace metavox::HWY_NAMESPACE {

void mark_rows(const FocusIndex& index, std::span<const std::uint32_t> nearby, const Int3& brick, BrickBits mask,
               BrickBits* rows) {
  for (const PlacedFocus& focus : ListedFoci(index.foci().data(), nearby)) {
    rows[focus.experiment] |= voxels_in_sphere(index.kernels().weights.data(), focus, brick) & mask;
  }
}

void count_group(const BrickBits* rows, std::span<const std::uint32_t> members, BrickCounts& stored) {
  alignas(64) BrickCounts counts{};
  count_words(rows, members, counts);
  stored = counts;
}

void raise_maxima(const BrickBits* rows, std::span<const std::uint32_t> order, std::span<const std::uint32_t> sizes,
                  std::uint32_t* maxima) {
  const hn::CappedTag<std::uint32_t, brick_plane> d;
  alignas(64) BrickCounts counts{};
  for (std::uint32_t done = 0; const std::uint32_t size : sizes) {
    count_words(rows, order.subspan(done, size - done), counts);
    auto greatest = hn::Set(d, *maxima);
    for (int i = 0; i < brick_volume; i += lanes) greatest = hn::Max(greatest, hn::Load(d, &counts[i]));
    if (!hn::AllTrue(d, hn::Eq(greatest, hn::Set(d, *maxima)))) *maxima = hn::GetLane(hn::MaxOfLanes(d, greatest));
    ++maxima;
    done = size;
  }
}

}  // namespace metavox::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace metavox {

HWY_EXPORT(mark_rows);
HWY_EXPORT(count_group);
HWY_EXPORT(raise_maxima);

namespace {

class RowWords {
 public:
  RowWords(const ActiveRows& rows, int threads)
      : domain_(rows.domain), index_(rows.domain, rows.kernels), scratches_(threads) {
    index_.place(0, rows.kernels.home);
  }

  /// They last until the thread's next call.
  const BrickBits* of(std::uint32_t flat, int thread) {
    Scratch& scratch = scratches_[thread];
    const Int3 brick = from_flat_index(static_cast<int>(flat), domain_.bricks);
    scratch.rows.assign(index_.kernels().experiments(), 0);
    HWY_DYNAMIC_DISPATCH(mark_rows)
    (index_, index_.nearby(brick, scratch.store), brick, domain_.brick_masks[flat], scratch.rows.data());
    return scratch.rows.data();
  }

 private:
  struct Scratch {
    std::vector<BrickBits> rows;
    std::vector<std::uint32_t> store;
  };

  const Domain& domain_;
  FocusIndex index_;
  std::vector<Scratch> scratches_;
};

/// Threads share out the bricks, whose rows serve a whole batch.
class ResampleWorker final : public NullWorker {
 public:
  ResampleWorker(const ResampleNull& null, int threads)
      : null_(null), threads_(threads), words_(null.rows, threads), live_(null.rows.domain.live_bricks()) {}

  [[nodiscard]] std::size_t min_batch() const override {
    return std::clamp<std::size_t>((1 << 20) / null_.sizes.back(), 16, 1024);
  }

  [[nodiscard]] std::size_t summaries_each() const override { return null_.sizes.size(); }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    const std::size_t each = summaries_each();
    const std::size_t longest = null_.sizes.back();
    std::vector<std::uint32_t> orders(summaries.size() / each * longest);
    const auto order = [&](std::size_t i) { return std::span(orders).subspan(i * longest, longest); };
    parallel_for(threads_, summaries.size() / each, [&](std::size_t i, int) { null_.draw(first + i, order(i)); });
    std::vector maxima(threads_, std::vector<std::uint32_t>(summaries.size()));
    parallel_for(threads_, live_.size(), [&](std::size_t place, int thread) {
      const BrickBits* rows = words_.of(live_[place], thread);
      for (std::size_t i = 0; i < summaries.size() / each; ++i)
        HWY_DYNAMIC_DISPATCH(raise_maxima)(rows, order(i), null_.sizes, &maxima[thread][i * each]);
    });
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      summaries[i] = {};
      for (const auto& own : maxima)
        summaries[i].max_value = std::max(summaries[i].max_value, static_cast<float>(own[i]));
    }
  }

 private:
  ResampleNull null_;
  int threads_;
  RowWords words_;
  std::vector<std::uint32_t> live_;
};

}  // namespace

NullWorkers cpu_workers(const ResampleNull& null, int threads) {
  NullWorkers workers;
  workers.push_back(std::make_unique<ResampleWorker>(null, threads));
  return workers;
}

void cpu_count(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
               std::span<std::uint32_t> counts, int threads) {
  const Domain& domain = rows.domain;
  RowWords words(rows, threads);
  const std::size_t layer_size = BrickLayer(domain, 0).size();
  std::vector<BrickCounts> bricks(groups.size() * layer_size);
  for (int z = 0; z < domain.bricks[2]; ++z) {
    parallel_for(threads, layer_size, [&](std::size_t brick, int thread) {
      const std::uint32_t flat = z * layer_size + brick;
      if (domain.brick_masks[flat] == 0) return;
      const BrickBits* own = words.of(flat, thread);
      for (std::size_t i = 0; i < groups.size(); ++i)
        HWY_DYNAMIC_DISPATCH(count_group)(own, groups[i], bricks[i * layer_size + brick]);
    });
    const BrickLayer layer(domain, z);
    parallel_for(threads, groups.size(), [&](std::size_t i, int) {
      layer.copy(&bricks[i * layer_size], counts.subspan(i * domain.voxels, domain.voxels));
    });
  }
}

}  // namespace metavox
#endif
