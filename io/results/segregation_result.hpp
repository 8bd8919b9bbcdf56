#pragma once

#include "host/text/segregation.hpp"
#include "io/results/result.hpp"

namespace metavox {

/// The tables of the regions that were tested, and of all their pairs of clusters.
void add_segregation(Result& result, std::span<const Segregation> tested, bool has_peeled_p);

}  // namespace metavox
