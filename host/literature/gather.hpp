#pragma once

#include "host/literature/choice.hpp"
#include "host/model/foci_set.hpp"
#include "host/model/mask.hpp"

namespace metavox {

struct Gathered {
  FociSet experiments;
  Census census;
};

/// Readies the chosen experiments for a method: converts their foci, counts a repeated focus once unless
/// told otherwise, and reports foci outside the mask and experiments that look entered twice.
Gathered gather_foci(const Selected& selected, const Choice& choice, const SpaceConversion& conversion,
                     bool keep_repeats, const Mask& mask, Findings& findings, bool with_details = false);

std::size_t converted_foci(const Census& census, const SpaceConversion& conversion);

/// Remarks on the foci that a conversion moves, after `label`.
void remark_on_conversion(const Census& census, const SpaceConversion& conversion, Findings& findings,
                          std::string_view label = "");

}  // namespace metavox
