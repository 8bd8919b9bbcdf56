#pragma once
// Mass meta-analysis: where the experiments of each term are more often active than the others.

#include "host/inference/max_null.hpp"
#include "host/inference/permutations.hpp"
#include "host/meta/term_counts.hpp"

namespace metavox {

enum class TermCorrection { fdr, fdr_dependent, resample };

struct TermOptions {
  TermCorrection correction = TermCorrection::fdr;
  double alpha = 0.05;
  std::size_t permutations = 1000;
  std::uint64_t seed = 1;
};

struct TermSummary {
  std::size_t voxels = 0;  ///< Those that survive.
  double log_p = 0;        ///< The least, corrected.
  double threshold = 0;    ///< For FDR the greatest exact p that survives; else the share of experiments to exceed.
  std::size_t peak = 0;    ///< The voxel of that least p.
  double peak_z = 0;
};

/// The maps of terms first, first + 1, ...: by term, then voxel.
struct TermMaps {
  std::size_t first;
  std::span<const std::uint32_t> active;
  std::span<const float> z;
  std::span<const std::uint8_t> significant;
};

class TermAnalysis {
 public:
  /// Draws the null of these terms, if the correction has one.
  TermAnalysis(const TermCounts& counts, std::span<const Term> terms, const TermOptions& options,
               const Resources& resources);

  /// For some or all of those terms.
  std::vector<TermSummary> run(std::span<const Term> terms, const std::function<void(const TermMaps&)>& take) const;

  [[nodiscard]] std::size_t null_size() const { return maxima_.empty() ? 0 : options_.permutations; }
  [[nodiscard]] const NullRun& null_run() const { return run_; }

 private:
  TermSummary by_fdr(const Term& term, std::span<const std::uint32_t> counts,
                     std::span<std::uint8_t> significant) const;
  TermSummary by_maxima(const Term& term, std::span<const std::uint32_t> counts,
                        std::span<std::uint8_t> significant) const;

  const TermCounts& counts_;
  TermOptions options_;
  int threads_;
  ExactTest exact_;
  std::vector<std::uint32_t> totals_;    ///< The distinct counts of all experiments.
  std::vector<std::uint32_t> total_of_;  ///< By voxel: an index of those.
  NullRun run_;
  std::map<std::size_t, MaxNull<float>> maxima_;  ///< By a term's number of experiments.
};

/// Indices of the summaries, the strongest first.
std::vector<std::uint32_t> ranked(const std::vector<TermSummary>& summaries);

}  // namespace metavox
