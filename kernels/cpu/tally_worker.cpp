#include <algorithm>

#include "kernels/cpu/cluster_forest.hpp"
#include "kernels/cpu/tally_brick.hpp"
#include "kernels/cpu/tally_source.hpp"
#include "kernels/cpu/tfce.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/workers.hpp"
#include "kernels/scatter_tally.hpp"

namespace metavox {
namespace {

/// Threads share out the bricks of a batch, and then its permutations.
class CpuTally final : public TallyWorker {
 public:
  CpuTally(const TallyNull& null, int threads)
      : domain_(null.domain),
        rule_(null.rule),
        heights_(null.heights),
        threads_(threads),
        source_(std::visit([&](const auto& fields) { return tally_source(domain_, fields, threads); }, null.fields)),
        live_(domain_.live_bricks()),
        forests_(threads, ClusterForest(domain_.bricks, rule_.clusters())) {
    const auto* scatters = std::get_if<Scatters>(&null.fields);
    bricks_ = scatters != nullptr ? starting_bricks(domain_, *scatters) : std::vector<TallyBrick>(live_.size());
    if (!heights_.empty()) scans_.assign(threads, TfceScan(domain_.bricks, rule_.connectivity, heights_.size()));
    run_pilots(scatters == nullptr);
  }

  /// As many as keep a batch's pieces of clusters, and its levels, within about 100 MB each.
  [[nodiscard]] std::size_t min_batch() const override {
    const std::size_t fitting = heights_.empty() ? std::clamp<std::size_t>((1 << 25) / live_.size(), 128, 2500)
                                                 : std::max<std::size_t>((1 << 19) / live_.size(), threads_);
    return std::min(fitting, source_->max_batch());
  }

  [[nodiscard]] std::size_t summaries_each() const override { return rule_.sides; }

  void run(std::uint64_t first, std::span<NullSummary> summaries) override {
    const std::size_t most = rule_.sides * min_batch();
    for (std::size_t done = 0; done < summaries.size(); done += most)
      run_batch(first + done / rule_.sides, summaries.subspan(done, std::min(most, summaries.size() - done)));
  }

  [[nodiscard]] std::vector<TallyBrick> take_bricks() override { return std::move(bricks_); }
  [[nodiscard]] std::vector<std::uint32_t> counts() const override { return counts_of(bricks_); }

 private:
  /// Calls use(first, fields) for the open brick's fields, in blocks that fit the first-level cache.
  template <class Use>
  void for_each_block(int thread, std::size_t count, Use use) {
    alignas(64) std::array<BrickValues, 64> block;
    for (std::size_t first = 0; first < count; first += block.size()) {
      const std::span fields = std::span(block).first(std::min(block.size(), count - first));
      source_->fill(thread, first, fields);
      use(first, fields);
    }
  }

  void run_pilots(bool knows_mean) {
    const std::size_t batch = source_->max_batch();
    std::vector<PilotBrick> states(rule_.pilots > batch ? live_.size() : threads_);
    for (std::size_t first = 0; first < rule_.pilots; first += batch) {
      const std::size_t count = std::min(batch, rule_.pilots - first);
      source_->draw(first_pilot + first, count);
      parallel_for(threads_, live_.size(), [&](std::size_t place, int thread) {
        PilotBrick& state = states[rule_.pilots > batch ? place : thread];
        for (int i = 0; first == 0 && i < brick_volume; ++i) state.clear(i);
        source_->open(thread, live_[place], bricks_[place]);
        for_each_block(thread, count, [&](std::size_t, auto fields) { add_pilots(fields, rule_.sides, state); });
        for (int i = 0; first + count == rule_.pilots && i < brick_volume; ++i)
          state.settle(bricks_[place], i, rule_, knows_mean);
      });
    }
  }

  void run_batch(std::uint64_t first, std::span<NullSummary> summaries) {
    const std::size_t count = summaries.size() / rule_.sides;
    source_->draw(first, count);
    std::vector finds(threads_, std::vector<TallyFinds>(summaries.size()));
    levels_.assign(heights_.empty() ? 0 : summaries.size() * live_.size(), {});
    parallel_for(threads_, live_.size(), [&](std::size_t place, int thread) {
      TallyBrick& brick = bricks_[place];
      if (!source_->open(thread, live_[place], brick)) {
        for (TallyBrick::Side& side : brick.sides) side.at_least.fill(side.at_least.front() + count);
        return;
      }
      for_each_block(thread, count, [&](std::size_t start, std::span<const BrickValues> fields) {
        add_fields(fields, rule_, live_[place], brick, &finds[thread][start * rule_.sides]);
        for (std::size_t i = 0; !heights_.empty() && i < fields.size() * rule_.sides; ++i) {
          levels_[(start * rule_.sides + i) * live_.size() + place] =
              levels_of(z_values(brick, static_cast<int>(i % rule_.sides), fields[i / rule_.sides]), heights_);
        }
      });
    });

    parallel_for(threads_, summaries.size(), [&](std::size_t i, int thread) {
      summaries[i] = {};
      forests_[thread].clear();
      for (const std::vector<TallyFinds>& own : finds) {
        summaries[i].max_value = std::max(summaries[i].max_value, own[i].max);
        forests_[thread].add(own[i].pieces);
      }
      forests_[thread].summarize(summaries[i]);
      if (heights_.empty()) return;
      for (std::size_t place = 0; place < live_.size(); ++place)
        scans_[thread].add(live_[place], levels_[i * live_.size() + place]);
      summaries[i].max_tfce = scans_[thread].take_maximum();
    });
  }

  const Domain& domain_;
  TallyRule rule_;
  std::span<const float> heights_;
  int threads_;
  std::unique_ptr<TallySource> source_;
  std::vector<std::uint32_t> live_;
  std::vector<TallyBrick> bricks_;
  std::vector<ClusterForest> forests_;
  std::vector<TfceScan> scans_;
  std::vector<BrickLevels> levels_;  ///< By summary, then live brick.
};

}  // namespace

std::unique_ptr<TallyWorker> cpu_worker(const TallyNull& null, int threads) {
  return std::make_unique<CpuTally>(null, threads);
}

}  // namespace metavox
