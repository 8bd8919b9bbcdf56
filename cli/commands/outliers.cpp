#include "host/density/outliers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/density_options.hpp"
#include "cli/shared_options.hpp"
#include "host/strings.hpp"
#include "io/results/class_result.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  constexpr std::size_t max_shown = 10;
  Job job(invocation);
  const Destination folder = job.destination(Destination::Kind::folder);
  const Region region(job);
  Json counts;
  const std::vector<FociClass> classes = classes_of(job, region, counts);
  const Outliers outliers =
      find_outliers(classes, job.arguments.count("min-foci"), job.arguments.count("seed"), job.resources.threads);
  if (const std::size_t skipped = classes.size() - outliers.models.size(); skipped > 0) {
    job.findings.remark(count_of(skipped, "class", "classes") + " with too few foci or studies skipped");
  }

  std::string details = "Least expected:\n";
  for (const Outlier& focus : std::span(outliers.foci).first(std::min(max_shown, outliers.foci.size()))) {
    details += fmt::format("  p = {:.4f}  ({:g}) of {}, as {}{}\n", focus.p,
                           fmt::join(focus.experiment->foci[focus.focus], ", "), quote(focus.experiment->name),
                           quote(focus.of_class->name), focus.suggests_slip() ? ": left and right swapped?" : "");
  }
  Result result = job.result(counts, region.mask());
  add_outliers(result, outliers);
  job.publish(folder, std::move(result),
              fmt::format("{} scored in {}", count_of(outliers.foci.size(), "focus", "foci"),
                          count_of(outliers.models.size(), "class", "classes")),
              details);
}

}  // namespace

Command outliers_command() {
  const Options own{{"min-foci", Option::Type::integer, "N", "Skip classes with fewer foci", "10", 4, 1e6},
                    options::seed()};
  return {"outliers", "Rank foci by how unexpected they are, given their anatomical label or term",
          options::inputs() + options::result_folder() + options::classes("words") + own + options::analysis() +
              options::choice("both") + options::threads(),
          run};
}

}  // namespace metavox
