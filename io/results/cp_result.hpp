#pragma once

#include "host/factor/cp_network.hpp"
#include "io/results/cluster_tables.hpp"

namespace metavox {

/// The factors, the components and the errors. With a layout, whose mask has every voxel of the tensor's first three
/// modes, also their maps. The model must outlive the result.
void add_cp(Result& result, const CpModel& model, const Layout* layout);

/// The same for a network, with its nodes, edges and verification. `names` has one for each component.
void add_network(Result& result, const Network& network, const std::vector<std::string>& names, const Layout* layout);

}  // namespace metavox
