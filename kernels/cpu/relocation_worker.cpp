#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/cluster_forest.hpp"
#include "kernels/cpu/pruned_search.hpp"
#include "kernels/cpu/sphere_counts.hpp"
#include "kernels/cpu/tfce.hpp"
#include "kernels/cpu/workers.hpp"

namespace metavox {
namespace {

/// Draws the foci, and summarizes the bricks that a search finds.
class RelocationWorker : public NullWorker {
 public:
  [[nodiscard]] std::size_t min_batch() const final { return 1; }

  void run(std::uint64_t first, std::span<NullSummary> summaries) final {
    for (NullSummary& summary : summaries) {
      draw_voxels({null_.domain.lookup(), null_.seed}, first++, voxels_);
      summary = summarize(voxels_);
    }
  }

 protected:
  explicit RelocationWorker(const RelocationNull& null)
      : null_(null), voxels_(null.kernels.foci.size()), forest_(null.domain.bricks, null.rule) {
    if (!null.heights.empty()) tfce_.emplace(null.domain.bricks, null.rule.connectivity, null.heights.size());
  }

  virtual NullSummary summarize(std::span<const Int3> voxels) = 0;

  [[nodiscard]] bool needs_every_brick() const { return !null_.prune || tfce_; }

  /// Of the bricks added since the last call.
  NullSummary take_summary() {
    NullSummary summary{.max_value = std::exchange(max_, 0), .max_tfce = tfce_ ? tfce_->take_maximum() : 0};
    forest_.summarize(summary);
    forest_.clear();
    return summary;
  }

  void add(std::uint32_t flat, const BrickValues& values, float max) {
    max_ = std::max(max_, max);
    if (max > null_.rule.threshold) forest_.add(flat, values, voxels_above(values, null_.rule.threshold));
    if (tfce_ && max > null_.heights[0]) tfce_->add(flat, levels_of(values, null_.heights));
  }

  RelocationNull null_;
  float max_ = 0;
  std::optional<TfceScan> tfce_;

 private:
  std::vector<Int3> voxels_;
  ClusterForest forest_;
};

class GaussianWorker final : public RelocationWorker {
 public:
  GaussianWorker(const RelocationNull& null, std::shared_ptr<const SplinePlan> plan)
      : RelocationWorker(null), plan_(std::move(plan)), index_(null.domain, null.kernels) {
    if (!needs_every_brick()) pruned_.emplace(null, *plan_, index_);
  }

 private:
  NullSummary summarize(std::span<const Int3> voxels) override {
    index_.place(0, voxels);
    if (pruned_) return pruned_->summarize(voxels);
    for (int flat = 0; flat < std::ssize(null_.domain.brick_masks); ++flat) {
      if (field_.evaluate(index_, from_flat_index(flat, null_.domain.bricks), null_.domain.brick_masks[flat]))
        add(flat, field_.values(), field_.max());
    }
    return take_summary();
  }

  BrickField field_;
  std::shared_ptr<const SplinePlan> plan_;
  FocusIndex index_;
  std::optional<PrunedSearch> pruned_;
};

class SphereWorker final : public RelocationWorker {
 public:
  SphereWorker(const RelocationNull& null, std::shared_ptr<const SphereStamps> stamps)
      : RelocationWorker(null), stamps_(std::move(stamps)), counts_(*stamps_, null.domain, null.kernels) {}

 private:
  NullSummary summarize(std::span<const Int3> voxels) override {
    const auto visit = [&](std::uint32_t flat, const BrickValues& counts, float max) {
      add(flat, counts, max);
      return needs_every_brick() ? 0 : std::min(max_, null_.rule.threshold);
    };
    while (!counts_.scan(voxels, visit)) take_summary();
    return take_summary();
  }

  std::shared_ptr<const SphereStamps> stamps_;
  SphereCounts counts_;
};

template <class Worker, class Plan>
NullWorkers sharing(const RelocationNull& null, Plan plan, int threads) {
  const auto shared = std::make_shared<const Plan>(std::move(plan));
  NullWorkers workers;
  for (int i = 0; i < threads; ++i) workers.push_back(std::make_unique<Worker>(null, shared));
  return workers;
}

}  // namespace

NullWorkers cpu_workers(const RelocationNull& null, int threads) {
  return null.kernels.are_spheres()
             ? sharing<SphereWorker>(null, SphereStamps(null.domain, null.kernels, threads), threads)
             : sharing<GaussianWorker>(null, SplinePlan(null.domain, null.kernels), threads);
}

}  // namespace metavox
