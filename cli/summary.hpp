#pragma once
// Lines of the summary that a command prints.

#include "host/model/foci_set.hpp"
#include "io/results/inference_result.hpp"

namespace metavox {

/// "21 experiments with 267 foci"
std::string describe(const FociSet& experiments);

/// "228,483 voxels of 2 x 2 x 2 mm"
std::string describe(const Mask& mask);

std::string describe(const NullRun& run, std::size_t permutations);

/// The first few clusters. `level` says what they survived.
std::string describe(const Survivors& survivors, const std::string& level, const Layout& layout,
                     const VoxelValue& stat);

/// The null's run and the clusters, as far as there are any.
std::string describe(const Inference& inference, const Layout& layout, const VoxelValue& stat);

/// The first rows of a table, in the named columns.
std::string describe(const Table& table, const std::vector<std::string_view>& names);

}  // namespace metavox
