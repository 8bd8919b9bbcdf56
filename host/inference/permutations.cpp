#include "host/inference/permutations.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "host/cluster/stage.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::string_view task = "Permutations";
constexpr double batch_seconds = 0.05;  // Long enough to hide a launch, short enough for a progress bar.

std::size_t count_in(const std::vector<Range>& ranges) {
  return std::accumulate(ranges.begin(), ranges.end(), std::size_t{0},
                         [](std::size_t sum, Range range) { return sum + range.end - range.first; });
}

std::vector<Range> share_of(const std::vector<Range>& ranges, Share share) {
  const auto [first, end] = share.of(count_in(ranges));
  std::vector<Range> own;
  for (std::size_t before = 0; const Range range : ranges) {
    const std::size_t after = before + range.end - range.first;
    if (std::max(first, before) < std::min(end, after))
      own.push_back({range.first + std::max(first, before) - before, range.first + std::min(end, after) - before});
    before = after;
  }
  return own;
}

/// One process's part of a null: it hands out batches, smaller towards the end so that workers finish together, and
/// saves those that are done.
class Batches {
 public:
  Batches(NullTable& table, std::vector<Range> wanted, std::size_t workers, const Stage& stage,
          const Resources& resources)
      : table_(table),
        waiting_(wanted.rbegin(), wanted.rend()),
        total_(count_in(wanted)),
        left_(total_),
        share_(2 * workers - 1),
        is_own_(table.is_done.size()),
        counts_(workers),
        stage_(stage),
        resources_(resources) {
    resources_.progress(task, 0, total_);
  }

  void drain(NullWorker& worker, std::size_t index) {
    std::vector<Range> unsettled;
    std::size_t saves_seen = 0;
    for (Range batch = next(0, worker.min_batch()); batch.first < batch.end;) {
      const Stopwatch watch;
      worker.run(batch.first, table_.of(batch));
      const std::size_t count = batch.end - batch.first;
      const auto wanted =
          static_cast<std::size_t>(static_cast<double>(count) * batch_seconds / std::max(watch.seconds(), 1e-6));
      unsettled.push_back(batch);
      // Counts are large, so they are fetched only around a save.
      const bool is_due = stage_.is_due();
      if (!worker.keeps_counts() || is_due || std::exchange(saves_seen, saves_) != saves_)
        settle(unsettled, worker, index);
      finish(count, is_due);
      batch = next(wanted, worker.min_batch());
    }
    settle(unsettled, worker, index);
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    waiting_.clear();
    stopped_ = true;
  }

  /// All that is settled.
  [[nodiscard]] WorkRecord record() const {
    std::vector<std::uint32_t> total;
    for (const std::vector<std::uint32_t>& own : counts_) add_counts(total, own);
    return table_.record(ranges_of(is_own_, true, {0, is_own_.size()}), total);
  }

 private:
  Range next(std::size_t wanted, std::size_t min_batch) {
    const std::scoped_lock lock(mutex_);
    if (waiting_.empty()) return {};
    Range& range = waiting_.back();
    const std::size_t count =
        std::min<std::size_t>(range.end - range.first, std::max(min_batch, std::min(wanted, left_ / share_)));
    const Range batch{range.first, range.first + count};
    left_ -= count;
    range.first += count;
    if (range.first == range.end) waiting_.pop_back();
    return batch;
  }

  void settle(std::vector<Range>& ranges, const NullWorker& worker, std::size_t index) {
    if (ranges.empty()) return;
    std::vector<std::uint32_t> counts = worker.counts();
    const std::scoped_lock lock(mutex_);
    counts_[index] = std::move(counts);
    for (const Range range : std::exchange(ranges, {}))
      std::fill(is_own_.begin() + range.first, is_own_.begin() + range.end, true);
  }

  void finish(std::size_t count, bool was_due) {
    const std::scoped_lock lock(mutex_);
    if (stopped_) return;
    if (was_due && stage_.is_due()) {
      stage_.save(record(), Checkpoints::Kind::part);
      ++saves_;
    }
    resources_.progress(task, done_ += count, total_);
  }

  NullTable& table_;
  std::mutex mutex_;
  std::vector<Range> waiting_;  ///< The next is last.
  std::size_t total_, left_, share_, done_ = 0;
  std::atomic<std::size_t> saves_ = 0;
  bool stopped_ = false;
  std::vector<bool> is_own_;
  std::vector<std::vector<std::uint32_t>> counts_;  ///< By worker.
  const Stage& stage_;
  const Resources& resources_;
};

/// Runs this rank's share of what is missing, and returns it.
WorkRecord run_missing(NullTable& table, const std::vector<NullWorker*>& workers, const Stage& stage,
                       const Resources& resources) {
  const auto [first, end] = resources.shard.value_or(Share()).of(table.is_done.size());
  Batches batches(table, share_of(ranges_of(table.is_done, false, {first, end}), resources.rank()), workers.size(),
                  stage, resources);
  try {
    parallel_for(static_cast<int>(workers.size()), workers.size(), [&](std::size_t index, int) {
      try {
        batches.drain(*workers[index], index);
      } catch (...) {
        batches.stop();
        throw;
      }
    });
  } catch (...) {
    stage.keep(batches.record(), false);
    throw;
  }
  return batches.record();
}

Trial first_permutations(const NullWorkers& workers, std::size_t permutations) {
  NullWorker& worker = *workers.front();
  const std::size_t summaries_each = worker.summaries_each();
  const auto seconds_each = [&](std::vector<NullSummary>& summaries) {
    const Stopwatch watch;
    worker.run(0, summaries);
    return watch.seconds() * static_cast<double>(summaries_each) / static_cast<double>(summaries.size());
  };
  std::vector<NullSummary> checked(2 * summaries_each);
  double each = seconds_each(checked);
  // A short first call is mostly cold caches, and a GPU needs a whole batch.
  std::vector<NullSummary> batch(std::min(worker.min_batch(), permutations) * summaries_each);
  for (int repeat = 0; repeat < 2 && (each < 0.01 || batch.size() > checked.size()); ++repeat) {
    const double again = seconds_each(batch);
    each = std::min(each, again);
    if (again * static_cast<double>(worker.min_batch()) > 0.2) break;
  }
  Trial trial{{}, each * static_cast<double>(permutations) / static_cast<double>(workers.size())};
  trial.record<NullSummary>(checked);
  return trial;
}

}  // namespace

NullTable drive_permutations(const std::vector<NullWorker*>& workers, std::size_t permutations,
                             const Resources& resources) {
  NullTable table(permutations, workers.front()->summaries_each());
  Stage stage(resources, "null");
  const Share rank = resources.rank();
  const auto tell_others = [&] {
    if (!resources.peers) return;
    const WorkRecord known = from_first_rank(resources, table.record());
    if (rank.index > 0) (table = NullTable(permutations, table.each)).add(known);
  };
  std::vector<WorkRecord> saved = rank.index == 0 ? stage.load() : std::vector<WorkRecord>();
  std::ranges::stable_sort(saved, std::greater(), &WorkRecord::bytes);
  for (const WorkRecord& record : std::exchange(saved, {})) table.add(record);
  tell_others();

  const WorkRecord own = run_missing(table, workers, stage, resources);
  table.add(own);
  if (resources.peers) {
    // So that it is saved if another rank dies while this one waits.
    stage.keep(own, false);
    stage.rest();
    if (rank.index > 0) resources.peers->send(own.packed());
    for (int other = 1; rank.index == 0 && other < resources.peers->size; ++other)
      table.add(WorkRecord::unpacked(resources.peers->receive(other)));
    tell_others();
  }
  if (rank.index == 0 && resources.checkpoints) stage.keep(table.record(), resources.repeat.empty());
  if (const auto [first, end] = resources.shard.value_or(Share()).of(permutations); resources.shard && first < end) {
    for (std::size_t i = 0; i < permutations; ++i) {
      const std::size_t model = first + i % (end - first);
      if (!table.is_done[i]) std::ranges::copy(table.of({model, model + 1}), table.of({i, i + 1}).begin());
    }
  }
  return table;
}

NullRun run_workers(const std::function<NullWorkers(const Backend&)>& make, std::size_t permutations,
                    const Resources& resources) {
  const std::size_t own = divide_up(permutations, resources.rank().count * resources.shard.value_or(Share()).count);
  const Device device = choose_device(
      resources, [&](const Backend& backend) { return first_permutations(make(backend), own); }, Gpus::many);
  NullWorkers workers;
  for (const Backend* backend : device.all()) std::ranges::move(make(*backend), std::back_inserter(workers));
  const Stopwatch watch;
  std::vector<NullSummary> summaries = drive_permutations(borrowed(workers), permutations, resources).summaries;
  return {std::move(summaries), device.choice, watch.seconds()};
}

}  // namespace metavox
