#include "cli/commands/commands.hpp"
#include "cli/job_file.hpp"
#include "cli/session.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "io/results/shards.hpp"

namespace metavox {
namespace {

/// Runs the shards' own job, which finds its long work done.
void run(const Invocation& invocation) {
  const Arguments& given = invocation.arguments;
  const std::vector<Path> shards = find_shards(given.sources());
  std::vector<Step> steps = read_job(shards[0] / "job.toml");
  Step& step = steps.at(0);
  step.typed["output"] = {std::filesystem::absolute(given.get<std::string>("output")).string()};
  step.inherit_flags(given);
  step.typed["device"] = {given.get<std::string>("device")};
  if (given.is_set("threads")) step.typed["threads"] = {std::to_string(given.count("threads"))};
  invocation.session.shards = shards;
  execute(*step.command,
          {step.command->name, step.arguments(), invocation.out, invocation.progress, invocation.session});
  invocation.session.shards.clear();
}

}  // namespace

Command merge_command() {
  const Options shards{{.name = "inputs",
                        .type = Option::Type::inputs,
                        .value_name = "DIR...",
                        .help = "The output of runs with --shard",
                        .required = true}};
  return {
      "merge", "Make the result of a run from its shards",
      shards + options::result_folder() + Options{options::checkpoints()[0], options::device()} + options::threads(),
      run, true};
}

}  // namespace metavox
