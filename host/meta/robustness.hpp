#pragma once
// How much a main effect's clusters depend on the experiments that happen to be at hand. Each of these repeats
// the whole analysis, with its null.

#include "host/meta/main_effect.hpp"

namespace metavox {

/// An analysis that has been run.
struct Analysed {
  const FociSet& experiments;
  const Mask& mask;
  const MainEffectOptions& options;
  const Survivors& survivors;
};

/// What a rerun leaves of one of the clusters.
struct Remnant {
  double share = 0;  ///< Of its voxels that still survive.
  double p = 1;      ///< The least of the surviving clusters that overlap it, or 1.
};

struct LeaveOneOut {
  std::vector<std::vector<Remnant>> remnants;  ///< By experiment left out, then cluster.
  std::vector<float> shares;                   ///< By voxel: of the reruns in which it survives.
};

LeaveOneOut leave_one_out(const Analysed& analysis, const Resources& resources);

/// By cluster: a number of added noise experiments, up to `most`, that some of it survives while it does not
/// survive one more.
std::vector<std::size_t> fail_safe_n(const Analysed& analysis, std::size_t most, const Resources& resources);

/// Noise experiment i is a pure function of (seed, i): the foci of one real experiment, moved at random within the
/// mask, with the sample size of another.
FociGroup noise_experiment(const FociSet& experiments, const Mask& mask, std::uint64_t seed, std::size_t i);

/// By voxel: the share of random subsamples in which it survives. They share one null, drawn evenly from the first
/// hundred of them.
std::vector<float> subsample_shares(const Analysed& analysis, std::size_t subsamples, std::size_t size,
                                    const Resources& resources);

}  // namespace metavox
