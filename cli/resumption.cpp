#include "cli/resumption.hpp"

#include "cli/job_file.hpp"
#include "cli/session.hpp"
#include "io/formats/staging.hpp"
#include "io/inputs/matrix_file.hpp"
#include "io/results/shards.hpp"

namespace metavox {
namespace {

/// Files count by their content, so that a job may move.
RunIdentity identity_of(const Invocation& invocation, const InputFiles& files) {
  const Arguments& arguments = invocation.arguments;
  InputJson run{{"version", METAVOX_VERSION},
                {"command", invocation.command},
                {"permutations", arguments.find<std::int64_t>("permutations").value_or(0)}};
  for (const char* key : {"options", "files", "inputs"}) run[key] = InputJson::object();
  const std::vector<InputFiles::Checksum> read = files.checksums();
  const auto add_input = [&](const Path& path, const std::string& checksum) {
    run["inputs"][checksum] = path.filename().string();
  };
  for (const InputFiles::Checksum& own : read) add_input(own.file, own.sha256);
  const auto add_path = [&](const std::string& option, const std::string& typed) {
    const auto [path, dataset] = DatasetPath::of(typed);
    if (dataset) run["options"]["dataset"] = *dataset;
    std::set<std::string> checksums;
    for (const InputFiles::Checksum& own : read) {
      if (own.file == path || own.file.starts_with((path / "").string())) checksums.insert(own.sha256);
    }
    if (checksums.empty() && std::filesystem::is_regular_file(path))
      add_input(path, *checksums.insert(sha256_of_file(path)).first);
    run["files"][option].push_back(checksums);
  };
  for (const Option& option : command_named(invocation.command).options) {
    if (!arguments.values().contains(option.name) || is_incidental(option.name) || option.name == "permutations")
      continue;
    if (!option.takes_paths()) {
      std::visit([&](const auto& value) { run["options"][option.name] = value; }, arguments.values().at(option.name));
    } else if (!option.takes_many()) {
      add_path(option.name, arguments.get<std::string>(option.name));
    } else {
      for (const std::string& path : arguments.get<std::vector<std::string>>(option.name)) add_path(option.name, path);
    }
  }
  return {run};
}

}  // namespace

std::optional<Share> shard_of(const Arguments& arguments) {
  const auto text = arguments.find<std::string>("shard");
  return text ? std::optional(parse_shard(*text)) : std::nullopt;
}

Path own_output(const Arguments& arguments) {
  const Path output = arguments.get<std::string>("output");
  const std::optional<Share> shard = shard_of(arguments);
  return shard ? output / shard_name(*shard) : output;
}

std::shared_ptr<CheckpointFolder> checkpoints_of(const Invocation& invocation, const InputFiles& files,
                                                 Findings& findings) {
  const Arguments& arguments = invocation.arguments;
  if (!arguments.declares("resume")) return nullptr;
  const bool is_shard = arguments.is_set("shard");
  const bool replaces = arguments.flag("force") && !arguments.flag("resume");
  const Path output = real_output(own_output(arguments));
  return std::make_shared<CheckpointFolder>(CheckpointFolder::Plan{
      .folder = is_shard ? output : Path(output.string() + ".checkpoint"),
      .identity = [&] { return identity_of(invocation, files); },
      .remark = [&](std::string text) { findings.remark(std::move(text)); },
      .seconds = arguments.get<double>("checkpoint-every"),
      .replaces = replaces,
      .result = arguments.flag("resume") && !arguments.flag("force") && !is_shard ? output : Path(),
      .shards = invocation.session.shards,
      .peers = invocation.session.peers,
      .only_checks = invocation.session.rehearsal.has_value()});
}

}  // namespace metavox
