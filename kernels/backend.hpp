#pragma once
// What a method may ask of a device. Methods are written once, above this interface.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kernels/common/clusters.hpp"
#include "kernels/common/density.hpp"
#include "kernels/common/tally.hpp"
#include "kernels/domain.hpp"
#include "kernels/focus_kernels.hpp"

namespace metavox {

/// The null in which every focus moves to a random voxel of the domain. It must outlive its workers.
struct RelocationNull {
  const Domain& domain;
  const FocusKernels& kernels;
  ClusterRule rule;
  std::uint64_t seed = 0;
  bool prune = true;                 ///< Skipping what cannot matter changes no result; tests turn it off to show that.
  std::span<const float> heights{};  ///< For TFCE: the field's values at its steps of z. Empty if it is not wanted.
};

/// Where, and under which kernel, a density is computed.
struct DensityGrid {
  const Domain& domain;
  DensityKernel kernel;
};

/// The null of a density's maximum, whatever foci each permutation has.
struct DensityNull {
  DensityGrid grid;
  std::function<void(std::uint64_t permutation, std::vector<DensityFocus>& foci)> draw;  ///< Appends them.
  bool prune = true;
  int threads = 1;  ///< How many may draw for one GPU.
};

/// Rows that are each the density of some foci.
struct DensityRows {
  DensityKernel kernel;
  std::span<const DensityFocus> foci;
  std::span<const std::uint32_t> row_of;  ///< By focus.
};

/// Draws some of the rows.
using DrawRows = std::function<void(std::uint64_t permutation, std::span<std::uint32_t> members)>;

/// Fields that are the sum of one group's rows, as rows change groups.
struct Shuffles {
  /// By row: 1 in the group, else 0.
  [[nodiscard]] std::vector<float> observed_flags() const {
    std::vector<float> flags(chances.size());
    for (const std::uint32_t row : observed) flags[row] = 1;
    return flags;
  }

  std::variant<DensityRows, const FocusKernels*> rows;  ///< Of kernels, each experiment's field is a row.
  std::span<const float> chances;                       ///< By row: how often it is in the group.
  std::span<const std::uint32_t> observed;              ///< The rows of the group.
  DrawRows draw;
  ShuffleScale scale{};
};

/// Fields of foci that move to random places: one set's hazard, or the balanced_difference of two.
struct Scatters {
  std::vector<const FocusKernels*> sets;
  std::span<const Int3> places;     ///< Voxels, which may lie outside the domain.
  std::span<const float> observed;  ///< The data's own field, in voxel order.
  std::uint64_t seed = 0;
  std::array<float, 2> shares{1, 1};
};

/// A null that differs from voxel to voxel, so that each keeps its own thresholds and counts. A permutation has
/// a summary for each side: high values, then low ones.
struct TallyNull {
  const Domain& domain;
  std::variant<Shuffles, Scatters> fields;
  TallyRule rule;
  std::span<const float> heights{};  ///< For TFCE, as values of z. Empty if it is not wanted.
};

/// The experiments of some spheres as rows of zeros and ones. Their weights play no part.
struct ActiveRows {
  const Domain& domain;
  const FocusKernels& kernels;
  int threads = 1;  ///< How many may sort one GPU's counts.
};

/// The null of the greatest number of active rows at a voxel, among rows drawn at random. A permutation is one
/// order of rows, with a summary for each of its first `sizes`.
struct ResampleNull {
  ActiveRows rows;
  std::span<const std::uint32_t> sizes;  ///< Rising.
  DrawRows draw;                         ///< Of sizes.back() rows.
};

/// Computes permutations for one thread at a time.
class NullWorker {
 public:
  virtual ~NullWorker() = default;

  /// The fewest permutations in one call that keep the device busy.
  [[nodiscard]] virtual std::size_t min_batch() const = 0;

  [[nodiscard]] virtual std::size_t summaries_each() const { return 1; }

  /// Fills `summaries` with those of permutations first, first + 1, ...
  virtual void run(std::uint64_t first, std::span<NullSummary> summaries) = 0;

  /// Whether it has counts: by live brick, side and voxel, over all the permutations that it has run.
  [[nodiscard]] virtual bool keeps_counts() const { return false; }
  [[nodiscard]] virtual std::vector<std::uint32_t> counts() const { return {}; }
};

/// One of these fills a device. It counts at every voxel, so it must run each permutation once.
class TallyWorker : public NullWorker {
 public:
  /// After the last run: an entry for each of the domain's live bricks.
  [[nodiscard]] virtual std::vector<TallyBrick> take_bricks() = 0;

  [[nodiscard]] bool keeps_counts() const final { return true; }

 protected:
  static std::vector<std::uint32_t> counts_of(std::span<const TallyBrick> bricks) {
    std::vector<std::uint32_t> counts;
    for (const TallyBrick& brick : bricks) {
      for (const TallyBrick::Side& side : brick.sides)
        counts.insert(counts.end(), side.at_least.begin(), side.at_least.end());
    }
    return counts;
  }
};

using NullWorkers = std::vector<std::unique_ptr<NullWorker>>;

class Algebra;
class BlockedSampler;
class PairStress;
struct MixtureProblem;
struct RowSet;

class Backend {
 public:
  virtual ~Backend() = default;

  /// As --device takes it: "cpu" or "cuda:0".
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string description() const = 0;

  /// Workers that together fill the device.
  [[nodiscard]] virtual NullWorkers workers(const RelocationNull& null) const = 0;
  [[nodiscard]] virtual NullWorkers workers(const DensityNull& null) const = 0;
  [[nodiscard]] virtual NullWorkers workers(const ResampleNull& null) const = 0;
  [[nodiscard]] virtual std::unique_ptr<TallyWorker> worker(const TallyNull& null) const = 0;

  /// How many of a group's rows are active at each voxel: by group, then in voxel order.
  virtual void count(const ActiveRows& rows, std::span<const std::span<const std::uint32_t>> groups,
                     std::span<std::uint32_t> counts) const = 0;

  /// The density at every voxel of the domain, in voxel order.
  [[nodiscard]] virtual std::vector<float> density(const DensityGrid& grid,
                                                   std::span<const DensityFocus> foci) const = 0;

  /// For one thread at a time.
  [[nodiscard]] virtual std::unique_ptr<Algebra> algebra() const = 0;

  /// One chain, for one thread at a time. The problem must outlive it.
  [[nodiscard]] virtual std::unique_ptr<BlockedSampler> sampler(const MixtureProblem& problem) const = 0;

  /// The rows must outlive it.
  [[nodiscard]] virtual std::unique_ptr<PairStress> pair_stress(RowSet rows, RowSet anchors) const = 0;
};

/// The CUDA module's interface. Both functions throw std::runtime_error with the driver's reason.
struct CudaModule {
  int (*device_count)();
  std::unique_ptr<Backend> (*open)(int device);
};

/// Raise it whenever a type in this header, or in one that declares its parts, changes.
inline constexpr int cuda_module_version = 7;

}  // namespace metavox

/// The module's one entry point. Returns null if the module was built for another version.
extern "C" __attribute__((visibility("default"))) const metavox::CudaModule* metavox_cuda_module(int version);
