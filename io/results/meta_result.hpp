#pragma once
// What ALE, MKDA, KDA and their contrasts add to a result.

#include "host/meta/conjunction.hpp"
#include "host/meta/contributions.hpp"
#include "host/meta/group_contrast.hpp"
#include "host/meta/robustness.hpp"
#include "io/results/inference_result.hpp"

namespace metavox {

void add_main_effect(Result& result, const MainEffect& effect, const Layout& layout);

/// `prior` is the share of experiments that the chi-square's probability map takes to be in group a.
void add_group_contrast(Result& result, const GroupContrast& contrast, double prior, const Layout& layout);

/// Both groups' thresholded z, and their conjunction with its tables.
void add_conjunction(Result& result, const std::vector<std::vector<float>>& z, const Conjunction& conjunction,
                     const Layout& layout);

/// For a main effect, one group; for a contrast, both.
struct GroupContributions {
  const FociSet& experiments;
  std::vector<Contribution> rows;
};

void add_contributions(Result& result, const std::vector<GroupContributions>& groups, const Survivors& survivors);

void add_leave_one_out(Result& result, const LeaveOneOut& reruns, const FociSet& experiments);

}  // namespace metavox
