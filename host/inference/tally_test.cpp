#include "host/inference/tally_test.hpp"

#include "host/inference/normal.hpp"
#include "kernels/brick_layer.hpp"
#include "kernels/common/tfce.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// Each runs the pilots as it starts.
std::vector<std::unique_ptr<TallyWorker>> workers_on(const Device& device, const TallyNull& null) {
  const std::vector<const Backend*> backends = device.all();
  std::vector<std::unique_ptr<TallyWorker>> workers(backends.size());
  parallel_for(static_cast<int>(workers.size()), workers.size(),
               [&](std::size_t i, int) { workers[i] = backends[i]->worker(null); });
  return workers;
}

class TallyRun {
 public:
  TallyRun(const TallyPlan& plan, const InferenceOptions& options) : plan_(plan), options_(options) {
    constexpr int levels = 200;
    for (int level = 1; options.correction == Correction::tfce && level <= levels; ++level)
      heights_.push_back(static_cast<float>(level * tfce_step));
  }

  [[nodiscard]] TallyNull null_of(const TallyFields& made) const {
    const auto pilots = static_cast<std::uint32_t>(std::lround(pilot_rank / options_.cluster_forming_p) - 1);
    const TallyRule rule{.sides = plan_.sides,
                         .pilots = plan_.forms_clusters ? pilots : 0,
                         // The whole mask's mass fits in 62 bits.
                         .mass_scale = std::ldexp(1.0, 61 - std::ilogb(made.greatest * made.domain.voxels)),
                         .connectivity = options_.connectivity,
                         .z_at_threshold = static_cast<float>(z_of_log_p(std::log(options_.cluster_forming_p))),
                         .least_spread = static_cast<float>(made.focus_value),
                         .standardized = plan_.standardized};
    return {made.domain, made.fields, rule, heights_};
  }

  [[nodiscard]] Trial trial(const Backend& backend, const Mask& mask) const {
    constexpr std::uint32_t tried = 32;
    const TallyFields made = plan_.fields(middle_piece(mask.runs()));
    TallyNull null = null_of(made);
    const std::size_t all = options_.permutations + null.rule.pilots;
    null.rule.pilots = std::min(null.rule.pilots, tried);
    const Stopwatch watch;
    const std::unique_ptr<TallyWorker> worker = backend.worker(null);
    std::vector<NullSummary> summaries(plan_.sides * tried);
    worker->run(0, summaries);
    Trial result;
    if (backend.name() == "cpu")
      result.seconds =
          watch.seconds() * mask.size() / made.domain.voxels * static_cast<double>(all) / (tried + null.rule.pilots);
    result.record<NullSummary>(summaries);
    result.record<TallyBrick>(worker->take_bricks());
    return result;
  }

  /// Raises each side's maxima to the floor's of the same rank, so that a voxel's p is the greater of the two.
  void raise_to_floor(std::vector<NullSummary>& summaries, const Device& device, const Mask& mask,
                      const Resources& resources) const {
    const TallyFields made = plan_.floor(mask.runs());
    TallyNull null = null_of(made);
    null.heights = {};
    null.rule.pilots = 0;
    std::vector<NullSummary> others =
        drive_permutations(borrowed(workers_on(device, null)), options_.permutations, resources).summaries;
    const auto by_rank = [&](std::vector<NullSummary>& all, std::size_t side) {
      std::vector<float*> maxima;
      for (std::size_t i = side; i < all.size(); i += plan_.sides) maxima.push_back(&all[i].max_value);
      std::ranges::stable_sort(maxima, {}, [](const float* maximum) { return *maximum; });
      return maxima;
    };
    for (int side = 0; side < plan_.sides; ++side) {
      const std::vector<float*> floors = by_rank(others, side);
      for (std::size_t rank = 0; float* maximum : by_rank(summaries, side))
        *maximum = std::max(*maximum, *floors[rank++]);
    }
  }

  void add_direction(TallyResult& result, int direction, const std::vector<TallyBrick>& bricks,
                     const std::vector<NullSummary>& summaries, const TallyNull& null, const Mask& mask) const {
    const int side = plan_.negated ? 1 - direction : direction;
    std::vector<float>& values = result.values[direction];
    values.resize(mask.size());
    std::vector<float> excesses(plan_.forms_clusters ? mask.size() : 0);
    std::vector<float> z(heights_.empty() ? 0 : mask.size());
    for_each_live_voxel(null.domain, [&](std::uint32_t voxel, std::uint32_t place, int i) {
      const TallyBrick& brick = bricks[place];
      values[voxel] = plan_.standardized ? brick.z(side, i, brick.sides[side].observed[i])
                                         : brick.statistic(side, i, brick.sides[side].observed[i]);
      if (!excesses.empty()) excesses[voxel] = brick.excess(side, i, brick.sides[side].observed[i]);
      if (!z.empty()) z[voxel] = brick.z(side, i, brick.sides[side].observed[i]);
    });
    std::vector<NullSummary> own;
    for (std::size_t i = side; i < summaries.size(); i += plan_.sides) own.push_back(summaries[i]);
    const Observed observed{mask, null.domain, null.rule.clusters(), values, excesses, heights_, z};
    result.inference.add_side(std::move(own), observed, options_, plan_.sides);
    result.inference.add_discoveries(
        observed, options_, [&](std::size_t voxel) { return (result.signed_counts[voxel] > 0) == (direction == 0); });
  }

 private:
  const TallyPlan& plan_;
  const InferenceOptions& options_;
  std::vector<float> heights_;
};

}  // namespace

double TallyResult::z(std::size_t voxel) const {
  return std::copysign(z_of_log_p(std::log(std::abs(signed_p(voxel)))), signed_p(voxel)) + 0.0;
}

double tally_memory(const Mask& mask, const InferenceOptions& options, const Resources& resources) {
  if (options.permutations == 0) return 0;
  const double tfce = options.correction == Correction::tfce ? 40 + 20.0 * resources.threads : 0;
  return mask.size() * (100 + tfce) + 3e8 + 150 * static_cast<double>(options.permutations);
}

TallyResult tally_test(const TallyPlan& plan, const Mask& mask, const InferenceOptions& options,
                       const Resources& resources) {
  const TallyRun run(plan, options);
  const Device device =
      choose_device(resources, [&](const Backend& backend) { return run.trial(backend, mask); }, Gpus::many);
  const TallyFields made = plan.fields(mask.runs());
  const TallyNull null = run.null_of(made);
  const Stopwatch watch;
  std::vector<std::unique_ptr<TallyWorker>> workers = workers_on(device, null);
  NullTable table = drive_permutations(borrowed(workers), options.permutations, resources);
  // A worker learns its bricks' scales as it runs, and all of the work may have been done elsewhere.
  std::vector<NullSummary> unused(table.each);
  if (null.rule.pilots == 0) workers[0]->run(0, unused);
  const std::vector<TallyBrick> bricks = workers[0]->take_bricks();
  workers.clear();
  table.counts.resize(2 * bricks.size() * brick_volume);
  if (plan.floor) run.raise_to_floor(table.summaries, device, mask, resources);

  TallyResult result;
  result.inference.run = {{}, device.choice, watch.seconds()};
  result.permutations = options.permutations;
  result.sides = plan.sides;
  result.signed_counts.resize(mask.size());
  for_each_live_voxel(made.domain, [&](std::uint32_t voxel, std::uint32_t place, int i) {
    const std::uint32_t high = table.counts[std::size_t{2} * place * brick_volume + i];
    const std::uint32_t low = table.counts[(std::size_t{2} * place + 1) * brick_volume + i];
    const bool is_high = plan.sides == 1 || high <= low;
    const auto count = static_cast<std::int32_t>(1 + (is_high ? high : low));
    result.signed_counts[voxel] = is_high != plan.negated ? count : -count;
  });
  result.inference.adjust(
      mask, [&](std::size_t voxel) { return std::log(result.p(voxel)); }, options, resources.threads);
  for (int direction = 0; direction < plan.sides; ++direction)
    run.add_direction(result, direction, bricks, table.summaries, null, mask);
  return result;
}

}  // namespace metavox
