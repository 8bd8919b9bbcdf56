#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/contrast_run.hpp"
#include "cli/inference_options.hpp"
#include "cli/shared_options.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto& test = arguments.get<std::string>("test");
  if (test != "gingerale") refuse_options(arguments, {"min-volume"}, "--test gingerale");
  test == "balanced" ? refuse_options(arguments, {"subsamples"}, "tests other than the balanced one")
                     : refuse_options(arguments, {"subsample-size"}, "--test balanced");
  if (arguments.get<std::string>("method") != "chi2") refuse_options(arguments, {"prior"}, "--method chi2");
  if (test == "gingerale" || test == "balanced") refuse_options(arguments, {"block-size"}, "--test permutation");
  if (test == "balanced") refuse_options(arguments, {"cluster-forming"}, "tests that form clusters");
  if (test != "local" && arguments.count("permutations") == 0)
    refuse_options(arguments, {"subsamples", "conjunction"}, "a test with permutations");
  (arguments.get<std::string>("method") == "kde" ? run_density_contrast : run_group_contrast)(invocation);
}

}  // namespace

Command contrast_command() {
  using Type = Option::Type;
  const ShuffleOptions defaults;
  Options groups{{"a", Type::paths, "FILE...", "The first group's inputs"},
                 {"b", Type::paths, "FILE...", "The second group's"},
                 options::one_of("method", {"ale", "chi2", "kde"},
                                 "What is compared: ALE maps, shares of active experiments, or densities")};
  for (Option& option : groups) option.required = true;
  const Options own{
      {"select-a", Type::text, "EXPR", "Choose the first group's experiments"},
      {"select-b", Type::text, "EXPR", "Choose the second group's"},
      options::one_of("overlap", {"error", "drop"}, "What to do with experiments that are in both groups", "error"),
      options::one_of("test", {"permutation", "gingerale", "balanced", "local"},
                      "Shuffle whole experiments; for ale, GingerALE's convention or JALE's balanced contrast; for "
                      "kde, the local test of R's ks",
                      "permutation"),
      options::correction("", "; by default size, and voxel for the balanced test"),
      options::alpha(),
      {"cluster-forming", Type::number, "P", "The one-sided permutation p at which clusters form",
       fmt::format("{}", defaults.inference.cluster_forming_p), 0.001, 0.25},
      {"block-size", Type::integer, "N",
       "Shuffle within blocks of this many experiments with like numbers of foci; 0 shuffles freely",
       std::to_string(defaults.block_size), 0, 1e6},
      {"conjunction", Type::flag, "", "Also analyse each group alone, and find what survives in both"},
      {"subsamples", Type::integer, "N",
       "Also repeat the test this often with the larger group cut to the smaller's size", "0", 0, 1e5},
      {"subsample-size", Type::integer, "N",
       "The experiments in each subsample of the balanced test; by default as in JALE", "", 1, 1e6},
      {"min-volume", Type::number, "MM3", "The least cluster of GingerALE's convention", "", 0, 1e7},
      options::radius(),
      options::prior(),
      options::weights("", " in a density; by default experiment, and focus for the local test"),
      {"bandwidth-b", Type::text, "RULE", "The second group's bandwidth in the local test"}};
  return {"contrast", "Find where two groups of experiments differ",
          groups + options::result_folder() + own + options::bandwidth("normal, and plugin for the local test") +
              options::region(true) + options::clusters() + options::permutations() + options::reading() +
              options::analysis() + options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
