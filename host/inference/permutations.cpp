#include "host/inference/permutations.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::string_view task = "Permutations";
constexpr double batch_seconds = 0.05;  // Long enough to hide a launch, short enough for a progress bar.

/// Hands out consecutive batches, smaller towards the end so that workers finish together.
class BatchQueue {
 public:
  BatchQueue(std::size_t total, std::size_t workers, const Resources& resources)
      : total_(total), share_(2 * workers - 1), resources_(resources) {}

  /// Reports `finished` permutations and returns the next batch's first and count.
  std::pair<std::size_t, std::size_t> next(std::size_t finished, std::size_t wanted, std::size_t min_batch) {
    const std::scoped_lock lock(mutex_);
    if (finished > 0 && !stopped_) resources_.progress(task, done_ += finished, total_);
    const std::size_t left = stopped_ ? 0 : total_ - next_;
    const std::size_t count = std::min(left, std::max(min_batch, std::min(wanted, left / share_)));
    return {std::exchange(next_, next_ + count), count};
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }

 private:
  std::mutex mutex_;
  std::size_t total_, share_, next_ = 0, done_ = 0;
  bool stopped_ = false;
  const Resources& resources_;
};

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

std::vector<NullSummary> drive_permutations(const std::vector<NullWorker*>& workers, std::size_t permutations,
                                            const Resources& resources) {
  const std::size_t each = workers.front()->summaries_each();
  std::vector<NullSummary> summaries(each * permutations);
  BatchQueue queue(permutations, workers.size(), resources);
  resources.progress(task, 0, permutations);
  const auto drain = [&](NullWorker& worker) {
    for (std::size_t finished = 0, wanted = 0;;) {
      const auto [first, count] = queue.next(finished, wanted, worker.min_batch());
      if (count == 0) return;
      const Stopwatch watch;
      worker.run(first, std::span(summaries).subspan(each * first, each * count));
      finished = count;
      wanted = static_cast<std::size_t>(static_cast<double>(count) * batch_seconds / std::max(watch.seconds(), 1e-6));
    }
  };
  parallel_for(static_cast<int>(workers.size()), workers.size(), [&](std::size_t index, int) {
    try {
      drain(*workers[index]);
    } catch (...) {
      queue.stop();
      throw;
    }
  });
  return summaries;
}

NullRun run_workers(const std::function<NullWorkers(const Backend&)>& make, std::size_t permutations,
                    const Resources& resources) {
  const Device device =
      choose_device(resources, [&](const Backend& backend) { return first_permutations(make(backend), permutations); });
  const NullWorkers workers = make(*device.backend);
  std::vector<NullWorker*> borrowed;
  for (const auto& worker : workers) borrowed.push_back(worker.get());
  const Stopwatch watch;
  std::vector<NullSummary> summaries = drive_permutations(borrowed, permutations, resources);
  return {std::move(summaries), device.choice, watch.seconds()};
}

}  // namespace metavox
