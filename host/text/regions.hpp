#pragma once

#include "host/literature/terms.hpp"
#include "host/model/image.hpp"
#include "host/model/region.hpp"

namespace metavox {

// A region here is a Term whose members are foci, numbered through all the experiments.

Term region_where(const std::string& name, const FociSet& experiments, const PointTest& contains);

/// One for each name of the atlas that has a focus.
std::vector<Term> atlas_regions(const FociSet& experiments, const Atlas& atlas, const SpaceConversion& conversion);

/// One for each term. It has the foci whose reported label, or whose region of `by_atlas`, holds its name or that of
/// a descendant. The experiments must have their details.
std::vector<Term> ontology_regions(const FociSet& experiments, std::vector<Term> by_atlas,
                                   const std::vector<OntologyLink>& ontology, Findings& findings);

}  // namespace metavox
