#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/cpu/brick_field.hpp"
#include "kernels/cpu/cluster_forest.hpp"
#include "kernels/cpu/draw_voxels.hpp"
#include "kernels/cpu/pruned_search.hpp"
#include "kernels/cpu/sphere_counts.hpp"
#include "kernels/cpu/tfce.hpp"
#include "kernels/cpu/workers.hpp"

namespace metavox {
namespace {

bool needs_every_brick(const RelocationNull& null) { return !null.prune || !null.heights.empty(); }

/// Summarizes a field that is given brick by brick.
class BrickSummary {
 public:
  explicit BrickSummary(const RelocationNull& null)
      : threshold_(null.rule.threshold), heights_(null.heights), forest_(null.domain.bricks, null.rule) {
    if (!heights_.empty()) tfce_.emplace(null.domain.bricks, null.rule.connectivity, heights_.size());
  }

  void add(std::uint32_t flat, const BrickValues& values, float max) {
    max_ = std::max(max_, max);
    if (max > threshold_) forest_.add(flat, values, voxels_above(values, threshold_));
    if (tfce_ && max > heights_[0]) tfce_->add(flat, levels_of(values, heights_));
  }

  /// A brick that does not exceed this changes only TFCE.
  [[nodiscard]] float cut() const { return std::min(max_, threshold_); }

  /// Of the bricks added since the last call.
  NullSummary take() {
    NullSummary summary{.max_value = std::exchange(max_, 0), .max_tfce = tfce_ ? tfce_->take_maximum() : 0};
    forest_.summarize(summary);
    forest_.clear();
    return summary;
  }

 private:
  float threshold_, max_ = 0;
  std::span<const float> heights_;
  ClusterForest forest_;
  std::optional<TfceScan> tfce_;
};

/// Draws the foci.
class RelocationWorker : public NullWorker {
 public:
  [[nodiscard]] std::size_t min_batch() const final { return 1; }

  void run(std::uint64_t first, std::span<NullSummary> summaries) final {
    for (NullSummary& summary : summaries) {
      draw_voxels(placement_, first++, voxels_);
      summary = summarize(voxels_);
    }
  }

 protected:
  explicit RelocationWorker(const RelocationNull& null)
      : placement_{null.domain.lookup(), null.seed}, voxels_(null.kernels.foci.size()) {}

  virtual NullSummary summarize(std::span<const Int3> voxels) = 0;

 private:
  Placement placement_;
  std::vector<Int3> voxels_;
};

class WholeFieldWorker final : public RelocationWorker {
 public:
  explicit WholeFieldWorker(const RelocationNull& null)
      : RelocationWorker(null), domain_(null.domain), index_(null.domain, null.kernels), summary_(null) {}

 private:
  NullSummary summarize(std::span<const Int3> voxels) override {
    index_.place(0, voxels);
    for (int flat = 0; flat < std::ssize(domain_.brick_masks); ++flat) {
      if (field_.evaluate(index_, from_flat_index(flat, domain_.bricks), domain_.brick_masks[flat]))
        summary_.add(flat, field_.values(), field_.max());
    }
    return summary_.take();
  }

  BrickField field_;
  const Domain& domain_;
  FocusIndex index_;
  BrickSummary summary_;
};

class PrunedWorker final : public RelocationWorker {
 public:
  PrunedWorker(const RelocationNull& null, std::shared_ptr<const SplinePlan> plan)
      : RelocationWorker(null), search_(null, *plan), plan_(std::move(plan)) {}

 private:
  NullSummary summarize(std::span<const Int3> voxels) override { return search_.summarize(voxels); }

  PrunedSearch search_;
  std::shared_ptr<const SplinePlan> plan_;
};

class SphereWorker final : public RelocationWorker {
 public:
  SphereWorker(const RelocationNull& null, std::shared_ptr<const SphereStamps> stamps)
      : RelocationWorker(null),
        stamps_(std::move(stamps)),
        counts_(*stamps_, null.domain, null.kernels),
        summary_(null),
        needs_every_brick_(needs_every_brick(null)) {}

 private:
  NullSummary summarize(std::span<const Int3> voxels) override {
    counts_.scan(voxels, [&](std::uint32_t flat, const BrickValues& counts, float max) {
      summary_.add(flat, counts, max);
      return needs_every_brick_ ? 0 : summary_.cut();
    });
    return summary_.take();
  }

  std::shared_ptr<const SphereStamps> stamps_;
  SphereCounts counts_;
  BrickSummary summary_;
  bool needs_every_brick_;
};

template <class Worker>
NullWorkers workers_of(int threads, const auto&... arguments) {
  NullWorkers workers;
  for (int i = 0; i < threads; ++i) workers.push_back(std::make_unique<Worker>(arguments...));
  return workers;
}

}  // namespace

NullWorkers cpu_workers(const RelocationNull& null, int threads) {
  if (null.kernels.are_spheres())
    return workers_of<SphereWorker>(threads, null,
                                    std::make_shared<const SphereStamps>(null.domain, null.kernels, threads));
  if (needs_every_brick(null)) return workers_of<WholeFieldWorker>(threads, null);
  return workers_of<PrunedWorker>(threads, null, std::make_shared<const SplinePlan>(null.domain, null.kernels));
}

}  // namespace metavox
