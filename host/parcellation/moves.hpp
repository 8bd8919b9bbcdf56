#pragma once
// The steps of a chain. Each leaves the posterior as it is.

#include "host/parcellation/partition.hpp"

namespace metavox {

/// Draws each row's cluster in turn, with all means and covariances integrated out.
void gibbs_sweep(Partition& state, ClusterBank& bank, Random& random);

/// Proposes to split a cluster or to merge two, by sequential allocation (Dahl, 2003).
void split_or_merge(Partition& state, Random& random);

/// Draws the concentrations, if they are sampled, and the group's shares. With `relabels`, each of a subject's clusters
/// may also join, whole, a cluster that only other subjects have.
void update_prior(Partition& state, bool relabels, Random& random);

/// Draws weights and Gaussians for the clusters and for enough free slots, for a blocked sweep. The view is of `store`.
ComponentView draw_mixture(Partition& state, Random& random, std::vector<float>& store);

}  // namespace metavox
