#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/inputs.hpp"
#include "cli/methods.hpp"
#include "cli/row_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "host/text/regions.hpp"
#include "io/inputs/name_tables.hpp"
#include "io/results/segregation_result.hpp"

namespace metavox {
namespace {

using Regions = std::function<std::vector<Term>(const FociSet&)>;

/// Reads the files that define them before the foci are read.
Regions regions_of(Job& job) {
  const Arguments& arguments = job.arguments;
  if (arguments.is_set("sphere") || arguments.is_set("region")) {
    refuse_options(arguments, {"atlas", "atlas-labels", "atlas-space", "ontology", "regions"},
                   "many regions, not --sphere or --region");
    return [seed = seed_region(job)](const FociSet& papers) {
      return std::vector{region_where(seed.description, papers, seed.contains)};
    };
  }
  refuse_options(arguments, {"label"}, "--region");
  std::vector<OntologyLink> ontology;
  if (const auto path = arguments.find<std::string>("ontology"))
    ontology = parse_ontology(job.files.read_text(*path), *path);
  return [&job, ontology, atlas = job.atlas()](const FociSet& papers) {
    std::vector<Term> regions = atlas_regions(papers, atlas, job.conversion);
    if (!ontology.empty()) regions = ontology_regions(papers, std::move(regions), ontology, job.findings);
    if (const auto patterns = job.arguments.find<std::vector<std::string>>("regions"))
      keep_fitting(regions, *patterns, "region");
    if (regions.empty()) throw InputError("no focus lies in a region of the atlas");
    return regions;
  };
}

/// Returns those that have a test, and notes the others.
std::span<const Segregation> tested_among(const std::vector<Segregation>& results, std::size_t min_cluster,
                                          Findings& findings) {
  std::vector<std::string> untested;
  std::vector<std::string> unsettled;
  for (const Segregation& region : results) {
    if (region.pairs.empty()) untested.push_back(region.name);
    if (!region.converged) unsettled.push_back(region.name);
  }
  const std::string cause =
      fmt::format("no two clusters of at least {} (see --min-cluster)", count_of(min_cluster, "paper"));
  if (untested.size() == results.size()) {
    throw InputError("nothing can be tested: {} {}",
                     results.size() == 1 ? fmt::format("with {}, the region has", count_of(results[0].papers, "paper"))
                                         : "each region has",
                     cause);
  }
  if (!untested.empty())
    findings.remark(
        fmt::format("left out {} with {}: {}", count_of(untested.size(), "region"), cause, quote_some(untested)));
  if (!unsettled.empty())
    findings.remark("the clusters did not converge in " + quote_some(unsettled) + "; their tests still hold");
  return std::span(results).first(results.size() - untested.size());
}

std::string methods_of(Methods methods, const Bag& bag, const SegregationOptions& options, std::size_t regions) {
  methods.add(describe(bag, options.words));
  methods.add(fmt::format(
      "In {}, the papers with a focus there were clustered by non-negative matrix factorization of their words into 2 "
      "to {} "
      "clusters {}, and the foci of every two clusters of one level were compared by Hotelling's T²{}. Whole papers "
      "traded their foci in {} (seed {}), within blocks of at least {} with similar numbers of foci. The family-wise "
      "error over "
      "a region's levels and pairs was controlled by the greatest T² relative to its mean in the permutations.",
      regions == 1 ? "the region" : "each of " + count_of(regions, "region"), options.components,
      methods.cite({Methods::Work::nielsen_2005}), options.mirror ? ", with the hemispheres folded together" : "",
      count_of(options.permutations, "permutation"), options.seed, options.block_size));
  if (regions > 1)
    methods.add(fmt::format("The false discovery rate was controlled over regions {}.",
                            methods.cite({Methods::Work::benjamini_1995})));
  return methods.text();
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  SegregationOptions options{.components = arguments.count("components"),
                             .min_cluster = arguments.count("min-cluster"),
                             .permutations = arguments.count("permutations"),
                             .mirror = !arguments.flag("keep-sides"),
                             .seed = arguments.count("seed"),
                             .words = word_choice(job)};
  const double pairs = std::pow(options.components, 3) / 6;
  if (4 * pairs * options.permutations * job.resources.threads > job.resources.memory_bytes)
    throw InputError("there is no memory for so many pairs of clusters; lower --components or --permutations");
  const Destination folder = job.destination(Destination::Kind::folder);
  const Regions find_regions = regions_of(job);
  const Inputs inputs(job);
  const Choice choice = by_study(job);
  const Selected selected = inputs.select(choice);
  const Gathered gathered = inputs.gather(selected, job.mask(), choice, arguments.is_set("ontology"));
  const Bag counts = count_words(selected, gathered.experiments, options.words);
  require_words(counts);
  const std::vector<Term> regions = find_regions(gathered.experiments);
  options.peelings = arguments.find<std::int64_t>("peelings").value_or(regions.size() == 1 ? 1000 : 0);

  const std::vector<Segregation> results = segregate(gathered.experiments, counts, regions, options, job.resources);
  const std::span<const Segregation> tested = tested_among(results, options.min_cluster, job.findings);
  Result result = job.result(input_counts(gathered, job.findings));
  result.record["regions"] = tested.size();
  result.record["min_p_fwe"] = tested[0].pairs[0].p_fwe;
  add_segregation(result, tested, options.peelings > 0);
  result.methods = methods_of({job, gathered.census, nullptr}, counts, options, tested.size());
  const std::string details =
      tested.size() == 1 ? describe(result.tables[1].second, {"level", "distance_mm", "p_fwe", "a_terms", "b_terms"})
                         : describe(result.tables[0].second, {"region", "distance_mm", "p_fdr", "a_terms", "b_terms"});
  job.publish(
      folder, std::move(result),
      fmt::format("Segregation in {}, from {}", count_of(tested.size(), "region"), describe(gathered.experiments)),
      details);
}

}  // namespace

Command segregation_command() {
  using Type = Option::Type;
  const SegregationOptions defaults;
  Options atlas = options::atlas();
  atlas[0].help = "A NIfTI atlas whose regions are all tested; by default Harvard-Oxford";
  const Options own{
      {"ontology", Type::path, "FILE",
       "A table of regions and their parents; each takes the foci whose label names it or a descendant"},
      {"regions", Type::texts, "NAME...", "Only these regions; * stands for anything"},
      {"components", Type::integer, "K", "Cluster the papers into 2, 3, ... and this many",
       std::to_string(defaults.components), 2, 30},
      {"min-cluster", Type::integer, "N", "Test no cluster of fewer papers", std::to_string(defaults.min_cluster), 3,
       1e9},
      {"keep-sides", Type::flag, "", "Compare x itself, not its distance from the midline"},
      {"permutations", Type::integer, "N", "For Hotelling's T²", std::to_string(defaults.permutations), 1, 1e7},
      {"peelings", Type::integer, "N",
       "Permutations for the peeled centres; by default 1000 for one region and none for many", "", 0, 1e7},
      options::seed(),
      options::keep_repeats()};
  return {"segregation", "Test whether papers with different words report different parts of a region",
          options::inputs() + options::result_folder() + options::seed_region() + atlas + own + options::words() +
              options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
