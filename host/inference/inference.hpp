#pragma once
// From a test's nulls and uncorrected p to what survives the chosen correction.

#include "host/inference/fwe.hpp"
#include "host/inference/permutations.hpp"

namespace metavox {

enum class Correction { cluster_size, cluster_mass, voxel, tfce, fdr, fdr_dependent };

inline bool is_fdr(Correction correction) { return correction >= Correction::fdr; }

struct InferenceOptions {
  std::size_t permutations = 10000;
  std::uint64_t seed = 1;
  double cluster_forming_p = 0.001;  ///< One-sided, at each voxel.
  double alpha = 0.05;               ///< Over all directions.
  Correction correction = Correction::cluster_size;
  Connectivity connectivity = Connectivity::faces;
};

struct Inference {
  /// Adds the next of `side_count` directions.
  void add_side(std::vector<NullSummary> summaries, const Observed& observed, const InferenceOptions& options,
                int side_count);

  /// The same for a test that has one.
  void add_null(NullRun made, const Observed& observed, const InferenceOptions& options);

  /// If the correction is by FDR, adjusts the log p of every voxel.
  void adjust(const Mask& mask, const std::function<double(std::size_t)>& log_p, const InferenceOptions& options,
              int threads);

  /// After that, adds the clusters of the next direction, to which the voxels that pass `is_own` belong.
  void add_discoveries(
      const Observed& observed, const InferenceOptions& options,
      const std::function<bool(std::size_t)>& is_own = [](std::size_t) { return true; });

  /// The first are positive, and the second negative.
  void add_survivors(Survivors own);

  NullRun run{};                 ///< Its summaries have moved to `sides`.
  std::vector<FweResult> sides;  ///< None without permutations.
  std::vector<float> fdr_log_p;  ///< Empty unless the correction is by FDR.
  std::optional<Survivors> survivors;
};

}  // namespace metavox
