#pragma once
// What the methods of contrast share.

#include "cli/density_options.hpp"
#include "cli/methods.hpp"
#include "host/inference/label_design.hpp"

namespace metavox {

struct ContrastRun {
  /// A density takes the foci inside a region by default; the other methods take all.
  ContrastRun(const Invocation& invocation, bool is_density, bool needs_subjects, Correction default_correction);

  /// Runs --subsamples.
  void add_stability(const std::function<Survivors(const FociSet&, const FociSet&)>& test);

  /// "Group a (21 experiments with 267 foci) and group b (...)"
  [[nodiscard]] std::string both() const;

  [[nodiscard]] Result result() const;
  [[nodiscard]] Methods methods() const;
  void publish(Result result, Methods& methods, const std::string& details) const;

  Job job;
  Destination folder;
  Region region;
  ShuffleOptions shuffles;
  Layout layout;
  std::array<FociSet, 2> groups;
  Census census;
  std::size_t shared = 0;         ///< The experiments left out for being in both groups.
  std::size_t gathered_foci = 0;  ///< Before the region has dropped any.
  Json counts;
  std::vector<float> stability;
};

void run_density_contrast(const Invocation& invocation);
void run_group_contrast(const Invocation& invocation);

}  // namespace metavox
