#pragma once
// Functional segregation: do papers that use different words report different parts of a region?

#include "host/literature/terms.hpp"
#include "host/resources.hpp"
#include "host/text/words.hpp"

namespace metavox {

struct SegregationOptions {
  std::size_t components = 6;   ///< Papers are clustered into 2, 3, ... and this many.
  std::size_t min_cluster = 5;  ///< Clusters of fewer papers are not tested.
  std::size_t permutations = 10000, peelings = 0;
  std::size_t block_size = 8;
  bool mirror = true;  ///< Takes |x| for x.
  std::uint64_t seed = 1;
  WordChoice words{};
};

struct PaperCluster {
  std::size_t level, number;  ///< Of clusters, and its own among them, from 1.
  std::size_t papers, foci;
  Vec3 centre;
  std::string words;
};

struct ClusterPair {
  std::size_t a, b;  ///< Indices of clusters of one level.
  double t2;
  double excess;    ///< Over its mean in the permutations.
  double p, p_fwe;  ///< The second is over all pairs of the region.
};

struct Segregation {
  std::string name;
  std::size_t papers, foci;
  std::vector<PaperCluster> clusters{};
  std::vector<ClusterPair> pairs{};  ///< By falling excess. Empty if the region has too few papers or words.
  bool converged = true;
  double p_fdr = 1;  ///< Of the first pair's p_fwe, over the regions.

  // Of the first pair. The p allows for no choice of that pair.
  std::array<Vec3, 2> peeled{};
  double peeled_p = 1;
};

/// `counts` has a row for each paper, and regions are as in regions.hpp. The most segregated come first, and those
/// without a test last.
std::vector<Segregation> segregate(const FociSet& papers, const Bag& counts, std::span<const Term> regions,
                                   const SegregationOptions& options, const Resources& resources);

}  // namespace metavox
