#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/shared_options.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Kind = Finding::Kind;

Json listed(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"kind", finding.kind_name()},
                    {"file", finding.file},
                    {"line", finding.line > 0 ? Json(finding.line) : Json()},
                    {"experiment", finding.experiment},
                    {"message", finding.message}});
  }
  return list;
}

Json counts_of(const Gathered& input, const Findings& findings) {
  Json counts{{"studies", input.census.studies}};
  counts.update(input_counts(input, findings));
  // Unlike a run's record, this counts every experiment that has a focus.
  counts["experiments"] = input.experiments.size() + findings.count(Kind::other_sign);
  counts["foci"] = input.census.foci + findings.faulty_rows;
  counts["experiments_used"] = input.experiments.size();
  counts["without_subjects"] = std::ranges::count(input.experiments, 0, &FociGroup::subjects);
  return counts;
}

void print_text(std::ostream& out, const Json& counts, const Json& spaces, const Job& job) {
  for (const auto& entry : counts.items()) {
    std::string label = entry.key();
    std::ranges::replace(label, '_', ' ');
    out << fmt::format("{:24}{:>10}\n", label, entry.value().dump());
  }
  for (const auto& entry : spaces.items())
    out << fmt::format("{:24}{:>10}\n", "foci in " + entry.key(), entry.value().dump());
  job.print_notes();
  if (!job.arguments.flag("list")) return;
  for (const Finding& finding : job.findings.kept()) out << finding.place() << ": " << finding.message << '\n';
}

void run(const Invocation& invocation) {
  const bool list = invocation.arguments.flag("list");
  Job job(invocation, list ? Findings(std::numeric_limits<std::size_t>::max()) : Findings());
  const Mask mask = job.mask();
  const Gathered input = gather_foci(Inputs(job).select(job.choice()), job.choice(), job.conversion,
                                     job.arguments.flag("keep-repeats"), mask, job.findings);
  remark_on_conversion(input.census, job.conversion, job.findings);
  Json report = counts_of(input, job.findings);
  if (const std::size_t count = report["without_subjects"]; count > 0) {
    job.findings.remark(
        fmt::format("{} without a sample size: ale will need --subjects or --fwhm", count_of(count, "experiment")));
  }
  Json spaces = Json::object();
  for (const auto& [space, count] : input.census.foci_by_space)
    spaces[space == Space::unstated ? "no stated space" : space_name(space)] = count;

  if (job.arguments.flag("json")) {
    report["spaces"] = spaces;
    report["output_space"] = space_name(job.conversion.target());
    report["notes"] = job.findings.notes();
    report["errors"] = listed(job.findings.errors());
    if (list) report["findings"] = listed(job.findings.kept());
    invocation.out << json_text(report);
  } else {
    print_text(invocation.out, report, spaces, job);
  }
  job.findings.throw_errors();
}

}  // namespace

Command check_command() {
  const Options own{
      {"json", Option::Type::flag, "", "Print the report as JSON"},
      {"list", Option::Type::flag, "", "List every repeated focus, focus outside the mask and other finding"}};
  return {"check", "Count what the inputs hold, and report all that is wrong or doubtful in them",
          options::inputs() + own + options::analysis() + options::choice("positive") + options::threads(), run};
}

}  // namespace metavox
