#pragma once

#include <span>

#include "kernels/common/scatter.hpp"

namespace metavox {

/// Fills `voxels` with the places of one permutation's foci.
void draw_voxels(const Placement& placement, std::uint64_t permutation, std::span<Int3> voxels);

}  // namespace metavox
