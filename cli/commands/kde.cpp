#include "host/density/kde.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/density_options.hpp"
#include "cli/inference_options.hpp"
#include "cli/methods.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/strings.hpp"
#include "io/results/density_result.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  KdeOptions options{.bandwidth = bandwidth_rule(arguments).value_or(BandwidthRule()),
                     .weights = arguments.chosen<Weights>("weights"),
                     .contours = arguments.get<std::vector<double>>("contours"),
                     .places = places_of(job),
                     .inference = inference_options(arguments, {.correction = Correction::voxel})};
  const Destination folder = job.destination(Destination::Kind::folder);
  const Region region(job);
  const Mask& mask = region.mask();
  const Layout layout{mask, options.inference, job.atlas(), job.conversion};
  Gathered input = Inputs(job).gather(region.brain(), job.choice());
  Json counts = input_counts(input, job.findings);
  const std::size_t gathered_foci = count_foci(input.experiments);
  region.restrict(input.experiments, counts);

  FociSet background;
  std::optional<Mask> relocation;
  if (arguments.find<std::vector<std::string>>("background")) {
    background = Inputs(job, "background", "select-background").gather(region.brain(), job.choice()).experiments;
    region.restrict(background, counts["background"], "--background");
    options.background = &background;
  } else if (options.inference.permutations > 0) {
    options.relocation = &relocation.emplace(region.relocation());
    if (!region.is_whole_brain()) options.moves = [&](const Vec3& mm) { return region.contains(mm); };
  }
  const KdeResult analysis = kde(input.experiments, mask, options, job.resources);

  std::string details = review_bandwidth(analysis.density.bandwidth, mask, job);
  const auto density = [&](std::size_t voxel) { return analysis.density.values[voxel]; };
  details += fmt::format("{}, the highest {:.4g} per mm3 at ({:g})\n", count_of(analysis.peaks.size(), "peak"),
                         density(analysis.peaks[0].voxel), fmt::join(analysis.peaks[0].mm, ", "));
  job.note_if_too_few(analysis.inference, options.inference);
  details += describe(analysis.inference, layout, density);
  Result result = job.result(counts, mask);
  add_kde(result, analysis, options, layout);
  add_foci(result, input.experiments);
  Methods methods(job, input.census, &mask);
  if (count_foci(input.experiments) < gathered_foci) methods.add("Foci outside that region were left out.");
  methods.density(input.experiments, analysis.density.bandwidth, options.weights);
  methods.density_null(options.inference, options.background);
  methods.correction(analysis.inference, layout);
  result.methods = methods.text();
  job.publish(folder, std::move(result),
              fmt::format("Density of {} on {}", describe(input.experiments), describe(mask)), details);
}

}  // namespace

Command kde_command() {
  Option contours =
      options::numbers("contours", "PERCENT...", "The shares of foci, and of mass, whose contours are listed", 0, 100);
  contours.default_value = fmt::to_string(fmt::join(KdeOptions().contours, " "));
  const Options own{options::weights("experiment"),
                    contours,
                    options::alpha(),
                    {"background", Option::Type::paths, "FILE...",
                     "Draw the null's experiments from these, in place of relocating foci"},
                    {"select-background", Option::Type::text, "EXPR", "Choose among them"}};
  return {"kde", "Kernel density estimation with a full bandwidth matrix",
          options::inputs() + options::result_folder() + options::bandwidth("plugin") + own + options::region(true) +
              options::clusters() + options::permutations() + options::analysis() + options::choice("positive") +
              options::threads(),
          run};
}

}  // namespace metavox
