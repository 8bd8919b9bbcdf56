#include "io/report/report.hpp"

#include "cli/commands/commands.hpp"
#include "cli/job.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"

namespace metavox {
namespace {

void rebuild(const Path& folder, int threads) {
  Json record = StoredResult(folder).record;
  const Destination claim(folder, Destination::Kind::folder, true, {}, Destination::Role::claim);
  const bool is_listed = std::ranges::contains(record["files"], Json(report_name));
  if (!is_listed && std::filesystem::exists(folder / report_name))
    throw InputError("{}: was not written by metavox; move it away", (folder / report_name).string());
  const std::string page =
      from_result(folder, [&](const StoredResult& result) { return report_html(result, threads); });
  if (!is_listed) {
    // Only a folder whose files are all listed can be replaced later.
    record["files"].push_back(report_name);
    replace_file(folder / "run.json", "report", [&](const Path& fresh) { write_file(fresh, json_text(record)); });
  }
  replace_file(folder / report_name, "report", [&](const Path& fresh) { write_file(fresh, page); });
}

void run(const Invocation& invocation) {
  const Job job(invocation);
  for (const Path folder : job.arguments.get<std::vector<std::string>>("inputs")) {
    rebuild(folder, job.resources.threads);
    invocation.out << "Wrote " << (folder / report_name).string() << '\n';
  }
}

}  // namespace

Command report_command() {
  const Options folders{{.name = "inputs",
                         .type = Option::Type::inputs,
                         .value_name = "DIR...",
                         .help = "Result folders",
                         .required = true}};
  return {"report", "Make a result's report.html again", folders + options::threads(), run};
}

}  // namespace metavox
