#pragma once
// Specific coactivation likelihood estimation: ALE against foci drawn from those of a whole literature.

#include "host/inference/tally_test.hpp"
#include "host/meta/main_effect.hpp"

namespace metavox {

struct ScaleResult {
  FociField field;
  TallyResult test{};  ///< Empty without permutations.
};

ScaleResult scale(const FociSet& experiments, const FociSet& background, const Mask& mask,
                  const MainEffectOptions& options, const Resources& resources);

}  // namespace metavox
