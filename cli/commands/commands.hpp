#pragma once

#include "cli/command.hpp"

namespace metavox {

Command ale_command();
Command check_command();
Command coactivation_command();
Command conjunction_command();
Command contrast_command();
Command decode_command();
Command devices_command();
Command effects_command();
Command example_command();
Command export_command();
Command factor_command();
Command graph_command();
Command import_command();
Command kda_command();
Command kde_command();
Command learn_command();
Command loadings_command();
Command merge_command();
Command mixture_command();
Command mkda_command();
Command outliers_command();
Command parcellate_command();
Command plot_command();
Command project_command();
Command reference_command();
Command related_command();
Command report_command();
Command run_command();
Command scale_command();
Command segregation_command();
Command simulate_command();
Command site_command();
Command terms_command();
Command voxelize_command();

}  // namespace metavox
