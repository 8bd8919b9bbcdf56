#include "cli/commands/commands.hpp"

namespace metavox {

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      ale_command(),         mkda_command(),         kda_command(),     kde_command(),      contrast_command(),
      conjunction_command(), coactivation_command(), scale_command(),   terms_command(),    decode_command(),
      mixture_command(),     outliers_command(),     factor_command(),  loadings_command(), related_command(),
      segregation_command(), parcellate_command(),   learn_command(),   project_command(),  voxelize_command(),
      effects_command(),     graph_command(),        plot_command(),    report_command(),   site_command(),
      check_command(),       import_command(),       export_command(),  simulate_command(), run_command(),
      merge_command(),       example_command(),      devices_command(), reference_command()};
  return all;
}

}  // namespace metavox
