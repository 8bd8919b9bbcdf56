#pragma once
// What a browsable literature needs of its volumes, in a form from which the next build can start.

#include "host/factor/factorize.hpp"
#include "host/model/foci_set.hpp"
#include "host/model/mask.hpp"

namespace metavox {

struct Likeness {
  static constexpr std::size_t each = 8;

  std::vector<std::int64_t> digests;  ///< Of each experiment's foci, and distinct.
  std::vector<std::int32_t> nearest;  ///< `each` for an experiment, the most alike first; -1 where there are no more.
  std::vector<float> cosines;
  Vectors loadings{}, components{};
};

/// Compares only the experiments that `earlier` lacks, or that have lost a neighbour, and returns their number.
/// `coarse` has voxels of about 12 mm.
std::size_t find_nearest(Likeness& likeness, const Likeness& earlier, const FociSet& experiments, const Mask& coarse,
                         const Resources& resources);

/// By NMF of rows of unit length.
void find_components(Likeness& likeness, std::size_t count, const FociSet& experiments, const Mask& mask,
                     const Resources& resources);

}  // namespace metavox
