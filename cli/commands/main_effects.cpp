#include "cli/commands/commands.hpp"
#include "cli/main_effect_run.hpp"

namespace metavox {
namespace {

template <Method Chosen>
void run(const Invocation& invocation) {
  MainEffectRun analysis(invocation, Chosen);
  analysis.against_relocation(Inputs(analysis.job).gather(analysis.mask, analysis.choice()));
}

}  // namespace

Command ale_command() {
  return {"ale", "Activation likelihood estimation, corrected for family-wise error",
          options::main_effect({options::ale_width()}), run<Method::ale>};
}

Command mkda_command() {
  const Option weighted{"weighted", Option::Type::flag, "",
                        "Weigh each experiment by the square root of its sample size"};
  return {"mkda", "Multilevel kernel density analysis: count the experiments near each voxel",
          options::main_effect({options::radius(), weighted}), run<Method::mkda>};
}

Command kda_command() {
  return {"kda", "Kernel density analysis: count the foci near each voxel", options::main_effect({options::radius()}),
          run<Method::kda>};
}

}  // namespace metavox
