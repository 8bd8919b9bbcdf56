#pragma once
// What any contrast of two groups of experiments needs.

#include "host/inference/survivors.hpp"
#include "host/model/foci_set.hpp"

namespace metavox {

/// Flags, in each group, the experiments that are in both. Two are the same if
/// they have the same foci, and either the same name or at least three foci; or if they have the same name, and their
/// study's id is a long number, as in Neurosynth. Names alone are no ids: one paper's contrasts often share theirs.
std::array<std::vector<bool>, 2> find_overlap(const FociSet& a, const FociSet& b);

/// Repeats a test with the larger group cut at random to the size of the smaller. Returns, for each voxel,
/// the share of repeats in which a is significantly denser, less the share in which b is.
std::vector<float> subsample_stability(const FociSet& a, const FociSet& b, std::size_t repeats, std::uint64_t seed,
                                       const std::function<Survivors(const FociSet&, const FociSet&)>& test);

}  // namespace metavox
