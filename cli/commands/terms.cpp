#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/methods.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "cli/term_options.hpp"
#include "host/cluster/stage.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/term_result.hpp"

namespace metavox {
namespace {

std::string methods_of(const Job& job, const TermInput& input, const TermOptions& options, double radius,
                       const Mask& mask) {
  using Work = Methods::Work;
  Methods methods(job, input.gathered.census, &mask);
  methods.add(input.description());
  methods.add(
      fmt::format("An experiment was active at the voxels within {:g} mm of its foci, and each term's association map "
                  "{} compared its experiments with all others.",
                  radius, methods.cite({Work::yarkoni_2011})));
  if (options.correction == TermCorrection::resample) {
    methods.add(
        fmt::format("The share of a term's experiments that were active at a voxel was compared with its maximum over "
                    "voxels in {} (seed {}) of as many experiments "
                    "from all of them, which controlled the family-wise error over voxels at p < {} for each term.",
                    count_of(options.permutations, "random draw"), options.seed, options.alpha));
  } else {
    methods.add(fmt::format(
        "Voxels were tested by Fisher's exact test, one-sided, and the false discovery rate over voxels was controlled "
        "at {} for each term {}.",
        options.alpha,
        methods.cite({options.correction == TermCorrection::fdr ? Work::benjamini_1995 : Work::benjamini_2001})));
  }
  methods.labels();
  return methods.text();
}

/// The thresholded maps of the strongest terms, as one file of four dimensions.
void add_top_maps(Result& result, const TermAnalysis& analysis, std::span<const Term> terms,
                  std::span<const std::uint32_t> order, std::size_t voxels) {
  if (order.empty()) return;
  std::vector<Term> top;
  for (const std::uint32_t i : order) top.push_back(terms[i]);
  std::vector<Volume>& volumes = result.volumes.emplace_back("z_thresholded", std::vector<Volume>()).second;
  const auto z = std::make_shared<std::vector<float>>();
  analysis.run(top, [&](const TermMaps& maps) {
    for (std::size_t i = 0; i < maps.z.size(); ++i) z->push_back(maps.significant[i] != 0 ? maps.z[i] : 0);
  });
  for (std::size_t i = 0; i < top.size(); ++i)
    volumes.push_back(
        Volume::of(Volume::Meaning::z, [z, first = i * voxels](std::size_t voxel) { return (*z)[first + voxel]; }));
}

/// Only rank 0 of a whole run gets the summaries, and writes the maps.
std::vector<TermSummary> map_terms(const TermAnalysis& analysis, std::span<const Term> terms, std::size_t batch_size,
                                   TermMapWriter& writer, const Resources& resources) {
  const std::size_t batches = divide_up(terms.size(), batch_size);
  const auto make = [&](std::size_t batch) {
    const auto [first, end] = Share{batch, batches}.of(terms.size());
    WorkRecord record;
    record.put<TermSummary>("summaries", analysis.run(terms.subspan(first, end - first),
                                                      [&](const TermMaps& maps) { writer.pack(maps, record); }));
    return record;
  };
  std::vector<TermSummary> summaries;
  const auto take = [&](std::size_t, WorkRecord& record) {
    writer.write(summaries.size(), record);
    std::ranges::copy(record.get<TermSummary>("summaries"), std::back_inserter(summaries));
  };
  // Maps that are thresholded by a null are another's once it has more permutations.
  drive_items("Terms", "terms-" + std::to_string(analysis.null_size()), batches, make, take, resources);
  return summaries;
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const TermOptions options{arguments.chosen<TermCorrection>("correction"), arguments.get<double>("alpha"),
                            arguments.count("permutations"), arguments.count("seed")};
  const bool resampled = options.correction == TermCorrection::resample;
  if (resampled && options.alpha * static_cast<double>(options.permutations + 1) <= 1)
    throw InputError("nothing can reach p < {} with {}", options.alpha, count_of(options.permutations, "permutation"));
  if (!resampled && options.alpha > 0.4) throw InputError("--alpha is at most 0.4 for the terms' FDR");
  if (!resampled) refuse_options(arguments, {"permutations"}, "--correction resample");
  const double radius = kernel_choice(arguments, Method::mkda).radius;
  const Destination folder = job.destination(Destination::Kind::folder);
  const Mask mask = job.mask();
  const Layout layout{mask, {}, job.atlas(), job.conversion};
  const TermInput input(job, mask);
  const std::size_t top = std::min(arguments.count("maps"), input.terms.size());
  job.resources.require_memory(8.0 * static_cast<double>(top) * mask.size(), fmt::format("--maps {}", top));

  const Stopwatch watch;
  const TermCounts counts(input.gathered.experiments, input.terms, mask, radius, job.resources);
  const TermAnalysis analysis(counts, input.terms, options, job.resources);
  std::string details = resampled ? describe(analysis.null_run(), options.permutations) : "";
  // A shard has only a part of the null, so `merge` makes the maps that need it.
  if (!job.writes_result() && !(resampled && job.resources.shard)) {
    hdf5::Writer unwritten("", 0, job.resources.threads);
    TermMapWriter writer(unwritten, counts, input.terms.size(), mask);
    map_terms(analysis, input.terms, counts.batch_size(), writer, job.resources);
  }
  const auto make = [&](hdf5::Writer& file) {
    TermMapWriter writer(file, counts, input.terms.size(), mask);
    const std::vector<TermSummary> summaries =
        map_terms(analysis, input.terms, counts.batch_size(), writer, job.resources);
    Result result = job.result(input.counts, mask);
    add_device(result, resampled ? analysis.null_run().device : counts.device(), analysis.null_run().seconds);
    result.record["seconds"]["maps"] = watch.seconds() - writer.seconds() - analysis.null_run().seconds;
    const std::vector<std::uint32_t> order = ranked(summaries);
    const Table& table = result.tables
                             .emplace_back("terms", term_table(input.terms, summaries, order,
                                                               input.gathered.experiments, resampled, layout))
                             .second;
    const auto found = std::ranges::count_if(summaries, [](const TermSummary& summary) { return summary.voxels > 0; });
    details += fmt::format("Voxels survive for {}. The first in rank:\n", count_of(found, "term")) +
               describe(table, {"term", "experiments", "volume_mm3", "x", "y", "z", "z_value"});
    add_top_maps(result, analysis, input.terms, std::span(order).first(top), mask.size());
    result.methods = methods_of(job, input, options, radius, mask);
    return result;
  };
  job.publish(folder, make,
              fmt::format("{} of {} on {}", count_of(input.terms.size(), "term"), describe(input.gathered.experiments),
                          describe(mask)),
              details);
}

}  // namespace

Command terms_command() {
  const Options own{
      options::radius(),
      options::one_of("correction", {"fdr", "fdr-dependent", "resample"}, "How each term's map is thresholded", "fdr"),
      options::alpha(),
      {"maps", Option::Type::integer, "N",
       "Also write the thresholded maps of this many of the strongest terms as NIfTI", "10", 0, 32767}};
  Options permutations = options::permutations();
  permutations[0].help = "The draws of --correction resample";
  permutations[0].default_value = std::to_string(TermOptions().permutations);
  return {"terms", "Map and rank every term of a corpus",
          options::inputs() + options::result_folder() + options::terms() + own + options::atlas() + permutations +
              options::grid() + options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
