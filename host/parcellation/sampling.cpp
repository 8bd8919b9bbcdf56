#include "host/parcellation/sampling.hpp"

#include <algorithm>
#include <mutex>

#include "host/indices.hpp"
#include "host/parcellation/chain.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::size_t kept_samples = 200;
constexpr std::size_t large_region = 10000;

/// Blocked sweeps of the first rows, on each device that is considered.
Device device_for(const Observations& observations, const ModelOptions& how, const SamplingOptions& options,
                  const Resources& resources) {
  constexpr std::size_t trial_rows = 2048;
  constexpr int sweeps = 3;
  const auto trial = [&](const Backend& backend) {
    std::vector<std::uint32_t> first = count_to(std::min(trial_rows, observations.rows()));
    const MixtureModel model(observations.some(first), how);
    Chain chain(model, starting_labels(model, Start::kmeans, options.seed, 0), {0, 0}, options.seed, 0, &backend);
    for (int sweep = 0; sweep < sweeps; ++sweep) chain.sweep();
    Trial result;
    result.record(chain.labels());
    result.record<double>(chain.state().rows.moments);
    // So few rows are all fixed costs, so the time comes from the count of moments: 4 x 10^9 a second a core.
    const auto updates = static_cast<double>(observations.rows() * options.sweeps * options.chains);
    if (backend.name() == "cpu")
      result.seconds = updates * static_cast<double>(20 + model.problem.moment_count()) / 4e9 / resources.threads;
    return result;
  };
  return choose_device(resources, trial, options.chains > 1 ? Gpus::many : Gpus::one);
}

/// What one chain adds to the posterior.
class ChainRecord {
 public:
  ChainRecord(const MixtureModel& model, const SamplingOptions& options)
      : subjects(model.problem.subjects),
        model_(model),
        options_(options),
        wanted_(std::min(divide_up(kept_samples, options.chains), options.sweeps - options.burn_in)) {}

  void add(Chain& chain) {
    const Partition& state = chain.state();
    const std::vector<Slot> clusters = state.occupied();
    const auto count = [&](double least, auto size_of) {
      return static_cast<std::uint32_t>(
          std::ranges::count_if(clusters, [&](Slot own) { return size_of(own) >= least; }));
    };
    const auto least_of = [](std::size_t rows) { return std::max(1.0, large_share * static_cast<double>(rows)); };
    trace.push_back({static_cast<std::uint32_t>(clusters.size()),
                     count(least_of(model_.problem.rows()), [&](Slot slot) { return state.size(slot); }),
                     state.log_density(), state.concentration});
    if (trace.size() <= options_.burn_in) return;
    for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
      const auto size_of = [&](Slot slot) { return state.count(slot, subject); };
      ++subjects[subject].all.counts[count(1, size_of)];
      ++subjects[subject].large.counts[count(least_of(model_.subject_sizes[subject]), size_of)];
    }
    if ((trace.size() - options_.burn_in) * wanted_ >= (samples.size() + 1) * (options_.sweeps - options_.burn_in))
      samples.push_back(model_.in_given_order(chain.labels()));
  }

  std::vector<TracePoint> trace;
  std::vector<ClusterCounts> subjects;
  std::vector<std::vector<Slot>> samples;

 private:
  const MixtureModel& model_;
  const SamplingOptions& options_;
  std::size_t wanted_;
};

void gather(ChainRecord& record, Posterior& posterior) {
  for (const TracePoint& point : std::span(record.trace).subspan(posterior.burn_in)) {
    ++posterior.group.all.counts[point.clusters];
    ++posterior.group.large.counts[point.large_clusters];
  }
  posterior.subjects.resize(record.subjects.size());
  for (std::size_t subject = 0; subject < record.subjects.size(); ++subject) {
    for (const auto kind : {&ClusterCounts::all, &ClusterCounts::large}) {
      for (const auto& [number, count] : (record.subjects[subject].*kind).counts)
        (posterior.subjects[subject].*kind).counts[number] += count;
    }
  }
  posterior.traces.push_back(std::move(record.trace));
  std::ranges::move(record.samples, std::back_inserter(posterior.samples));
}

/// Reports the sweeps of all chains, and stops them all when one fails.
class SharedProgress {
 public:
  SharedProgress(const Resources& resources, std::size_t total) : resources_(resources), total_(total) {
    resources.progress("Sweeps", 0, total);
  }

  void step() {
    const std::scoped_lock lock(mutex_);
    resources_.progress("Sweeps", ++done_, total_);
  }

  std::atomic<bool> has_failed = false;

 private:
  const Resources& resources_;
  std::mutex mutex_;
  std::size_t done_ = 0, total_;
};

}  // namespace

std::size_t Histogram::mode() const {
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

double Histogram::share(std::size_t number) const {
  double total = 0;
  for (const auto& entry : counts) total += static_cast<double>(entry.second);
  return counts.contains(number) ? static_cast<double>(counts.at(number)) / total : 0;
}

double sampling_bytes(std::size_t rows, std::size_t features, std::size_t subjects, const SamplingOptions& options) {
  const std::size_t each_chain = rows * (8 * features + 16) + 100 * options.sweeps +
                                 max_slots * subjects * sizeof(double) * triangle(static_cast<int>(features) + 1);
  return static_cast<double>(rows * (3 * (kept_samples + options.chains) + 12 * features + 150) +
                             options.chains * each_chain);
}

Posterior sample_posterior(const Observations& observations, const ModelOptions& how, const SamplingOptions& options,
                           const Resources& resources) {
  const bool wants_gpu = resources.device.kind == DeviceRequest::Kind::cuda;
  const bool is_blocked = options.sampler == Sampler::blocked ||
                          (options.sampler == Sampler::automatic && (wants_gpu || observations.rows() >= large_region));
  Posterior posterior{.sampler = is_blocked ? Sampler::blocked : Sampler::collapsed, .burn_in = options.burn_in};
  const int at_once = std::min(resources.threads, static_cast<int>(options.chains));
  Device device{make_cpu_backend(resources.threads), {}};
  device.choice = {"cpu", device.backend->description(), "the collapsed sampler runs there"};
  if (is_blocked) device = device_for(observations, how, options, resources);
  if (device.backend->name() == "cpu") device.backend = make_cpu_backend(resources.threads / at_once);
  posterior.device = device.choice;

  const Stopwatch watch;
  const MixtureModel model(observations, how);
  const Schedule schedule = is_blocked ? Schedule::blocked(observations.rows(), options.split_merges)
                                       : Schedule::collapsed(options.split_merges);
  const std::vector<const Backend*> backends = device.all();
  std::vector<ChainRecord> records(options.chains, {model, options});
  SharedProgress progress(resources, options.chains * options.sweeps);
  parallel_for(at_once, options.chains, [&](std::size_t number, int) {
    try {
      Chain chain(model, starting_labels(model, options.start, options.seed, number), schedule, options.seed, number,
                  is_blocked ? backends[number % backends.size()] : nullptr);
      for (std::size_t sweep = 0; sweep < options.sweeps && !progress.has_failed; ++sweep) {
        chain.sweep();
        records[number].add(chain);
        progress.step();
      }
    } catch (...) {
      progress.has_failed = true;
      throw;
    }
  });
  for (ChainRecord& record : records) gather(record, posterior);
  posterior.seconds = watch.seconds();
  return posterior;
}

}  // namespace metavox
