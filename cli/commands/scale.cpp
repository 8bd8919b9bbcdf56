#include "cli/commands/commands.hpp"
#include "cli/main_effect_run.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  MainEffectRun analysis(invocation, Method::ale);
  const Gathered input = Inputs(analysis.job).gather(analysis.mask, analysis.choice());
  const Inputs background(analysis.job, "background", "select-background");
  analysis.against_background(input, background.preview(background.select(analysis.job.choice()), analysis.mask));
}

}  // namespace

Command scale_command() {
  const Options own{{.name = "background",
                     .type = Option::Type::paths,
                     .value_name = "FILE...",
                     .help = "The literature from whose foci the null draws",
                     .required = true},
                    {"select-background", Option::Type::text, "EXPR", "Choose among its experiments"},
                    options::ale_width()};
  return {"scale", "ALE against how often a whole literature reports each place", options::main_effect(own, false),
          run};
}

}  // namespace metavox
