#pragma once

#include "host/parcellation/parcellate.hpp"
#include "io/results/result.hpp"

namespace metavox {

/// Adds the tables, first that of the parcels, and the record's counts. Centres need the result to have a mask.
void add_parcel_tables(Result& result, const Parcellation& found, const Profiles& profiles);

/// By subject: the parcels, from 1, that hold under 1% of its rows, and under a quarter of their share of all rows.
std::vector<std::vector<std::size_t>> lacking_parcels(const Observations& observations, const Labelling& parcels);

}  // namespace metavox
