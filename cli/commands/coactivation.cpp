#include <set>

#include "cli/commands/commands.hpp"
#include "cli/main_effect_run.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  const auto& method = invocation.arguments.get<std::string>("method");
  MainEffectRun analysis(invocation, method == "mkda" ? Method::mkda : Method::ale);
  const SeedRegion region = seed_region(analysis.job);
  const Inputs inputs(analysis.job);
  const Selected selected = inputs.select(analysis.job.choice());
  const FociSet all = inputs.preview(selected, analysis.mask);
  std::set<std::uint32_t> origins;
  for (const FociGroup& experiment : all) {
    if (std::ranges::any_of(experiment.foci, region.contains)) origins.insert(experiment.origins[0]);
  }
  if (origins.empty())
    throw InputError("none of the {} has a focus {}", count_of(all.size(), "experiment"), region.description);

  const Gathered input =
      inputs.gather(narrowed(selected, [&](std::uint32_t origin) { return origins.contains(origin); }), analysis.mask,
                    analysis.choice());
  const std::string chosen = fmt::format("{} of {} were chosen for having a focus {}", origins.size(),
                                         count_of(all.size(), "experiment"), region.description);
  analysis.job.findings.remark(chosen + "; that region's own cluster follows from the choice");
  method == "scale" ? analysis.against_background(input, all, chosen) : analysis.against_relocation(input, chosen);
}

}  // namespace

Command coactivation_command() {
  const Options own{options::one_of("method", {"ale", "mkda", "scale"},
                                    "The analysis; scale allows for how often all the input reports each place", "ale"),
                    options::ale_width(), options::radius()};
  return {"coactivation", "Analyse the experiments that have a focus in a region",
          options::main_effect(options::seed_region() + own), run};
}

}  // namespace metavox
