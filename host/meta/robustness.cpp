#include "host/meta/robustness.hpp"

#include <map>
#include <mutex>

#include "host/cluster/stage.hpp"
#include "host/random.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// `name` is the same whenever the repeat is.
Resources for_repeat(Resources resources, std::string name) {
  resources.repeat = std::move(name) + "-";
  resources.progress = [](auto...) {};
  return resources;
}

Survivors rerun(const FociSet& experiments, const Analysed& analysis, const Resources& resources) {
  MainEffectOptions options = analysis.options;
  options.may_miss_mask = true;
  if (is_fdr(options.inference.correction)) options.inference.permutations = 0;
  return main_effect(experiments, analysis.mask, options, resources).inference.survivors.value();
}

std::vector<Remnant> remnants_of(const Survivors& original, const Survivors& again) {
  std::vector<Remnant> remnants(original.clusters.size());
  for (std::size_t voxel = 0; voxel < original.labels.size(); ++voxel) {
    if (original.labels[voxel] == 0 || again.labels[voxel] == 0) continue;
    Remnant& remnant = remnants[original.labels[voxel] - 1];
    remnant = {remnant.share + 1, std::min(remnant.p, again.clusters[again.labels[voxel] - 1].p)};
  }
  for (std::size_t i = 0; i < remnants.size(); ++i) remnants[i].share /= original.clusters[i].voxels;
  return remnants;
}

void count_survivors(const Survivors& survivors, std::vector<float>& counts) {
  for (std::size_t voxel = 0; voxel < counts.size(); ++voxel) counts[voxel] += survivors.labels[voxel] > 0 ? 1 : 0;
}

}  // namespace

LeaveOneOut leave_one_out(const Analysed& analysis, const Resources& resources) {
  const std::size_t count = analysis.experiments.size();
  LeaveOneOut result{{}, std::vector<float>(analysis.mask.size())};
  for (std::size_t left_out = 0; left_out < count; ++left_out) {
    resources.progress("Leaving one out", left_out, count);
    FociSet rest = analysis.experiments;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(left_out));
    const Survivors again = rerun(rest, analysis, for_repeat(resources, "without-" + std::to_string(left_out)));
    result.remnants.push_back(remnants_of(analysis.survivors, again));
    count_survivors(again, result.shares);
  }
  resources.progress("Leaving one out", count, count);
  for (float& share : result.shares) share /= static_cast<float>(count);
  return result;
}

FociGroup noise_experiment(const FociSet& experiments, const Mask& mask, std::uint64_t seed, std::size_t i) {
  Random random(seed, Stream::noise, i);
  FociGroup noise{"noise", experiments[random.below(experiments.size())].subjects, {}};
  const Affine to_voxel = mask.grid().to_mm.inverse();
  for (const Vec3& mm : experiments[random.below(experiments.size())].foci) {
    Vec3 position = to_voxel(mm);
    const Int3 voxel = mask.voxel(random.below(mask.size()));
    for (int axis = 0; axis < 3; ++axis) position[axis] += voxel[axis] - nearest_voxel(position[axis]);
    noise.foci.push_back(mask.grid().to_mm(position));
  }
  return noise;
}

std::vector<std::size_t> fail_safe_n(const Analysed& analysis, std::size_t most, const Resources& resources) {
  std::map<std::size_t, std::vector<Remnant>> trials;
  const auto survives = [&](std::size_t cluster, std::size_t added) {
    if (!trials.contains(added)) {
      FociSet all = analysis.experiments;
      for (std::size_t i = 0; i < added; ++i)
        all.push_back(noise_experiment(analysis.experiments, analysis.mask, analysis.options.inference.seed, i));
      trials[added] = remnants_of(analysis.survivors,
                                  rerun(all, analysis, for_repeat(resources, "noise-" + std::to_string(added))));
    }
    return trials[added][cluster].share > 0;
  };
  const std::size_t clusters = analysis.survivors.clusters.size();
  std::vector<std::size_t> result;
  for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
    resources.progress("Fail-safe N", cluster, clusters);
    // Doubling first keeps the trials small, and all clusters share its steps.
    std::size_t low = 0;
    std::size_t high = std::min(analysis.experiments.size(), most);
    while (low < most && survives(cluster, high)) low = std::exchange(high, std::min(2 * high, most));
    while (high - low > 1) (survives(cluster, (low + high) / 2) ? low : high) = (low + high) / 2;
    result.push_back(low);
  }
  resources.progress("Fail-safe N", clusters, clusters);
  return result;
}

std::vector<float> subsample_shares(const Analysed& analysis, std::size_t subsamples, std::size_t size,
                                    const Resources& resources) {
  const InferenceOptions& options = analysis.options.inference;
  const auto model_of = [&](std::size_t subsample, int threads) {
    const auto order = Random(options.seed, Stream::subsample, subsample).indices(analysis.experiments.size(), size);
    FociSet drawn;
    for (std::size_t i = 0; i < size; ++i) drawn.push_back(analysis.experiments[order[i]]);
    return MainEffectModel(drawn, analysis.mask, analysis.options, threads);
  };
  NullRun pooled;
  const std::size_t parts =
      is_fdr(options.correction) ? 0 : std::min({std::size_t{100}, subsamples, options.permutations});
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t count = options.permutations * (part + 1) / parts - pooled.summaries.size();
    const NullRun run = run_null(model_of(part, resources.threads).null(options.seed + part), count,
                                 for_repeat(resources, "subsample-" + std::to_string(part)));
    pooled.summaries.insert(pooled.summaries.end(), run.summaries.begin(), run.summaries.end());
  }

  std::vector<float> shares(analysis.mask.size());
  // A shard has only a part of that null, so `merge` does the rest.
  if (resources.shard && parts > 0) return shares;
  const std::size_t batches = std::clamp<std::size_t>(subsamples / 250, 1, 250);
  // Each thread holds a whole analysis, which a fine grid has no room for.
  const int side_by_side = analysis.mask.size() < 4'000'000 ? resources.threads : 1;
  const int threads = resources.threads / side_by_side;
  const auto make = [&](std::size_t batch) {
    const std::pair range = Share{batch, batches}.of(subsamples);
    std::vector<float> counts(shares.size());
    std::mutex mutex;
    std::size_t done = range.first;
    parallel_for(side_by_side, range.second - range.first, [&](std::size_t i, int) {
      const Survivors survivors =
          model_of(range.first + i, threads).infer(pooled, analysis.mask, options, threads).survivors.value();
      const std::scoped_lock lock(mutex);
      count_survivors(survivors, counts);
      resources.progress("Subsamples", ++done, subsamples);
    });
    WorkRecord record;
    record.put<float>("counts", counts);
    return record;
  };
  const auto take = [&](std::size_t, const WorkRecord& record) {
    const std::vector<float> counts = record.get<float>("counts");
    WorkRecord::require(counts.size() == shares.size());
    std::ranges::transform(counts, shares, shares.begin(), std::plus());
  };
  resources.progress("Subsamples", 0, subsamples);
  drive_items("", std::to_string(pooled.summaries.size()), batches, make, take, for_repeat(resources, "subsamples"));
  for (float& share : shares) share /= static_cast<float>(subsamples);
  return shares;
}

}  // namespace metavox
