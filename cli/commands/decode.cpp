#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/methods.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "cli/term_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/term_result.hpp"

namespace metavox {
namespace {

using Work = Methods::Work;

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const auto path = arguments.find<std::string>("map");
  if (!path && !arguments.values().contains("sphere") && !arguments.values().contains("region"))
    throw InputError("give --sphere, --region or --map");
  path ? refuse_options(arguments, {"sphere", "region", "label", "prior", "correction"}, "a region; give that or --map")
       : refuse_options(arguments, {"radius", "map-space", "mask", "mask-space", "voxel-size"}, "--map");
  const Destination folder = job.destination(Destination::Kind::folder);
  const Mask mask = job.mask();
  const SeedRegion region = path ? SeedRegion() : seed_region(job);
  std::vector<float> map = path ? job.map_on(mask, *path) : std::vector<float>();
  const TermInput input(job, mask);
  const FociSet& experiments = input.gathered.experiments;

  Result result = job.result(input.counts, mask);
  Methods methods(job, input.gathered.census, path ? &mask : nullptr);
  methods.add(input.description());
  Table table;
  std::string details;
  if (path) {
    const double radius = kernel_choice(arguments, Method::mkda).radius;
    const TermCounts counts(experiments, input.terms, mask, radius, job.resources);
    table = decoding_table(input.terms, decode_map(counts, input.terms, std::move(map), job.resources.threads));
    details = describe(table, {"term", "experiments", "r"});
    add_device(result, counts.device(), 0);
    methods.add(fmt::format(
        "The map was correlated over voxels with each term's association map {}, made with spheres of {:g} mm.",
        methods.cite({Work::yarkoni_2011}), radius));
  } else {
    const bool dependent = arguments.get<std::string>("correction") != "fdr";
    const std::vector<RegionTerm> rows = decode_region(experiments, input.terms, region.contains, dependent);
    table = decoding_table(input.terms, rows, arguments.get<double>("prior"));
    const auto active = static_cast<std::size_t>(rows[0].table.active);
    details = fmt::format("{} with a focus {}\n", count_of(active, "experiment"), region.description) +
              describe(table, {"term", "experiments", "in_region", "z_value", "logp_fdr"});
    result.record["experiments_in_region"] = active;
    methods.add(
        fmt::format("The {} with a focus {} were compared with the others {} by Fisher's exact test, one-sided, with p "
                    "adjusted for the false discovery rate over terms {}.",
                    count_of(active, "experiment"), region.description, methods.cite({Work::yarkoni_2011}),
                    methods.cite({dependent ? Work::benjamini_2001 : Work::benjamini_1995})));
  }
  result.tables.emplace_back("terms", std::move(table));
  result.methods = methods.text();
  job.publish(folder, std::move(result),
              fmt::format("{} of {}", count_of(input.terms.size(), "term"), describe(experiments)), details);
}

}  // namespace

Command decode_command() {
  const Options own{
      {"map", Option::Type::path, "FILE", "In place of a region, a NIfTI map to correlate with each term's"},
      options::one_of("map-space", {"mni", "talairach"}, "The space of --map, if its header is wrong"),
      options::radius(),
      options::one_of("correction", {"fdr", "fdr-dependent"}, "How a region's p-values are adjusted over terms", "fdr"),
      options::prior(),
      options::device()};
  return {"decode", "Rank the terms that go with a region or a map",
          options::inputs() + options::result_folder() + options::seed_region() + own + options::terms() +
              options::grid() + options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
