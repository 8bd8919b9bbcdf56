#include "cli/commands/commands.hpp"
#include "cli/job_file.hpp"
#include "cli/session.hpp"
#include "host/errors.hpp"
#include "io/inputs/matrix_file.hpp"

namespace metavox {
namespace {

Path real_path(const Path& path) { return std::filesystem::weakly_canonical(std::filesystem::absolute(path)) / ""; }

/// Hands the options of `run` on to a step.
void pass_on(const Arguments& given, Step& step) {
  step.inherit_flags(given);
  if (!given.is_set("shard")) return;
  if (!std::ranges::contains(step.command->options, "shard", &Option::name))
    throw InputError("{}: {} cannot be run in shards", step.place, step.command->name);
  step.typed["shard"] = {given.get<std::string>("shard")};
}

void run(const Invocation& invocation) {
  // Every step is checked before the first one starts.
  std::vector<std::pair<Step, Arguments>> steps;
  std::set<Path> outputs;
  std::set<std::pair<std::string, Path>> of_one_step;
  for (const std::string& file : invocation.arguments.get<std::vector<std::string>>("inputs")) {
    for (Step& step : read_job(file)) {
      const bool replaces = step.typed.contains("force") || step.typed.contains("resume");
      pass_on(invocation.arguments, step);
      const Arguments& arguments = steps.emplace_back(step, step.arguments()).second;
      const auto output = arguments.find<std::string>("output");
      if (output && (!of_one_step.emplace(step.place, real_path(*output)).second ||
                     (!outputs.insert(real_path(*output)).second && !replaces)))
        throw InputError("{}: an earlier step or case writes {} too", step.place, *output);
    }
  }

  Session& session = invocation.session;
  session.resumes_job = invocation.arguments.flag("resume");
  session.keeps_inputs = steps.size() > 1;
  outputs.clear();
  const auto is_to_come = [&](const Path& source) {
    const Path path = real_path(DatasetPath::of(source).file);
    return !std::filesystem::exists(DatasetPath::of(source).file) &&
           std::ranges::any_of(outputs, [&](const Path& own) { return path.string().starts_with(own.string()); });
  };
  const bool is_dry = invocation.arguments.flag("dry-run");
  for (const auto& [step, arguments] : steps) {
    if (is_dry && (std::ranges::any_of(arguments.sources(), is_to_come) || !arguments.declares("dry-run"))) {
      invocation.out << step.place << ": the options are sound; " << step.command->name
                     << " is not tried before the earlier steps have run\n";
    } else {
      execute(*step.command, {step.command->name, arguments, invocation.out, invocation.progress, session});
    }
    if (const auto output = arguments.find<std::string>("output")) outputs.insert(real_path(*output));
  }
}

}  // namespace

Command run_command() {
  using Type = Option::Type;
  return {
      "run",
      "Run the steps of job files",
      {{.name = "inputs", .type = Type::inputs, .value_name = "JOB.toml...", .help = "The job files", .required = true},
       {"force", Type::flag, "", "Replace earlier results in every step"},
       {"resume", Type::flag, "",
        "Go on from where the job stopped; steps without checkpoints are run again, and must give what is there"},
       {"no-report", Type::flag, "", "Write no report.html in any step"},
       {"shard", Type::text, "I/N", "Run this shard of every step"},
       {"dry-run", Type::flag, "", "Check each step, estimate its time and memory, and write nothing"}},
      run,
      true};
}

}  // namespace metavox
