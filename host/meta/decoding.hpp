#pragma once
// Which terms go with a region or a map.

#include "host/meta/term_counts.hpp"
#include "host/model/region.hpp"

namespace metavox {

struct RegionTerm {
  std::uint32_t term;
  TwoByTwo table;  ///< An experiment is active if it has a focus in the region.
  double log_p, fdr_log_p;
};

/// By rising exact p, adjusted over the terms.
std::vector<RegionTerm> decode_region(const FociSet& experiments, std::span<const Term> terms, const PointTest& region,
                                      bool dependent);

struct MapTerm {
  std::uint32_t term;
  double r;  ///< Pearson's, with the term's association z.
};

/// By falling correlation. `map` has a value for each voxel of the mask; those that are not finite take no part.
std::vector<MapTerm> decode_map(const TermCounts& counts, std::span<const Term> terms, std::vector<float> map,
                                int threads);

}  // namespace metavox
