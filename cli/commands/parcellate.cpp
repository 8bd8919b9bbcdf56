#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/seed_profiles.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/hdf5_writer.hpp"
#include "io/parcellation/tables.hpp"
#include "io/parcellation/volumes.hpp"

namespace metavox {
namespace {

SamplingOptions sampling_options(const Arguments& arguments) {
  constexpr std::size_t least_kept = 4;  // Two for each half of a chain.
  const std::size_t sweeps = arguments.count("sweeps");
  const std::size_t burn_in = arguments.find<std::int64_t>("burn-in").value_or(sweeps / 2);
  if (burn_in + least_kept > sweeps)
    throw InputError("--burn-in {} leaves fewer than {} of the {} sweeps", burn_in, least_kept, sweeps);
  return {arguments.chosen<Sampler>("sampler"),
          arguments.chosen<Start>("start"),
          arguments.count("chains"),
          sweeps,
          burn_in,
          arguments.count("split-merges"),
          arguments.count("seed")};
}

std::optional<double> concentration_of(const Arguments& arguments) {
  const std::string text = arguments.find<std::string>("concentration").value_or("sampled");
  if (text == "sampled") return std::nullopt;
  const std::optional<double> value = parse_number(text);
  if (!value || !(*value >= 1e-6 && *value <= 1e3))
    throw InputError("--concentration is `sampled`, or a number from 1e-6 to 1000, not {}", quote(text));
  return value;
}

ParcellationOptions parcellation_options(const Job& job) {
  const Arguments& arguments = job.arguments;
  const auto count = [&](const std::string& name) -> std::size_t {
    return arguments.find<std::int64_t>(name).value_or(0);
  };
  if (count("components") > 0)
    refuse_options(arguments, {"concentration", "split-merges"}, "a free number of components");
  ParcellationOptions options{{count("features"), arguments.get<std::string>("standardize") == "subject"},
                              {{}, concentration_of(arguments), arguments.get<double>("spatial"), count("components")},
                              sampling_options(arguments),
                              arguments.chosen<Linkage>("linkage"),
                              count("parcels")};
  if (options.sampling.sampler == Sampler::collapsed && job.resources.device.kind == DeviceRequest::Kind::cuda)
    throw InputError("the collapsed sampler runs on the CPU; give --sampler blocked, or --device cpu");
  return options;
}

void describe_method(Methods& methods, const Parcellation& found, const Profiles& profiles,
                     const ParcellationOptions& options) {
  const Observations& observations = found.features.observations;
  const ModelOptions& model = options.model;
  const SamplingOptions& sampling = options.sampling;
  const bool is_group = observations.subjects > 1;
  methods.add(fmt::format(
      "The profiles of {}{} over {}{} were {}standardized{}.", count_of(observations.rows(), "voxel"),
      is_group ? " of " + count_of(observations.subjects, "subject") : "", count_of(found.features.targets, "target"),
      profiles.kind == Profiles::Values::counts ? ", as ln(1 + count)," : "",
      found.features.explained
          ? fmt::format("reduced to {} with {:.0f}% of the variance, and ",
                        count_of(observations.features, "principal component"), 100 * *found.features.explained)
          : "",
      options.features.by_subject && is_group ? " within each subject" : ""));
  const std::string process = fmt::format("a {}Dirichlet process mixture of Gaussians {}, with {}",
                                          is_group ? "hierarchical " : "", methods.cite({Methods::Work::jbabdi_2009}),
                                          model.concentration ? fmt::format("concentration {:g}", *model.concentration)
                                                              : "a Gamma(1, 1) prior on concentration");
  methods.add(fmt::format(
      "They were modelled as {} and a normal-inverse-Wishart prior (kappa {:g}, nu {:g}, scale {:g} I){}.",
      model.fixed_count > 0
          ? fmt::format("a mixture of {}, with uniform weights a priori", count_of(model.fixed_count, "Gaussian"))
          : process,
      model.gaussians.mean_weight, observations.features + model.gaussians.extra_freedom, model.gaussians.scatter,
      model.spatial > 0 ? fmt::format(", under a Potts prior of weight {:g} on face neighbours", model.spatial) : ""));
  methods.add(
      fmt::format("A {} Gibbs sampler{} ran {} of {} (seed {}), and the first {} of each were discarded; the largest "
                  "split R-hat was {:.2f}.",
                  found.posterior.sampler == Sampler::blocked ? "blocked" : "collapsed",
                  sampling.split_merges > 0 && model.fixed_count == 0 ? " with split-merge moves" : "",
                  count_of(sampling.chains, "chain"), count_of(sampling.sweeps, "sweep"), sampling.seed,
                  count_of(sampling.burn_in, "sweep"), found.convergence.worst()));
  methods.add(
      fmt::format("The sample with the least mean variation of information to the others, with each voxel moved to the "
                  "cluster that it "
                  "most often shared, gave {}, which need not be anatomical areas.",
                  count_of(found.separations.size(), "mixture component")));
  if (found.joined)
    methods.add(fmt::format("They were joined into {} by {} linkage of their mean profiles.",
                            count_of(found.joined->stability.size(), "parcel"),
                            options.linkage == Linkage::ward ? "Ward's" : "average"));
}

std::string summary_of(const Result& result, const Parcellation& found, const Profiles& profiles) {
  const Histogram& large = found.posterior.group.large;
  const std::size_t components = found.separations.size();
  std::string text = found.joined
                         ? fmt::format("{}, joined from {}\n", count_of(found.joined->stability.size(), "parcel"),
                                       count_of(components, "mixture component"))
                         : fmt::format(
                               "{}: groups of similar profiles, which may be many more than the anatomical areas. "
                               "--parcels K joins them\n",
                               count_of(components, "mixture component"));
  std::vector<std::string_view> shown{"label", "voxels"};
  if (result.mask != nullptr) shown.insert(shown.end(), {"x", "y", "z"});
  shown.insert(shown.end(), {"confidence", "stability"});
  if (!found.joined && components > 1) shown.emplace_back("separation");
  if (profiles.subjects.size() > 1) shown.emplace_back("subjects");
  text += describe(result.tables[0].second, shown);
  if (found.parcels().stability.size() > 10) text += "  The rest are in parcels.tsv.\n";
  text += fmt::format(
      "Components with 1% of the voxels or more: {} in {:.0f}% of the sweeps{}\n", large.mode(),
      100 * large.share(large.mode()),
      found.without_spatial ? fmt::format(", and {} without the spatial prior", *found.without_spatial) : "");
  const auto lacking = lacking_parcels(found.features.observations, found.parcels());
  for (std::size_t subject = 0, lines = 0; subject < lacking.size(); ++subject) {
    if (lacking[subject].empty() || ++lines > 11) continue;
    text += lines > 10 ? "What others lack is in subjects.tsv\n"
                       : fmt::format("Subject {} lacks label {}\n", printable(profiles.subjects[subject].name),
                                     fmt::join(lacking[subject], ", "));
  }
  return text;
}

void run(const Invocation& invocation) {
  Job job(invocation);
  ParcellationOptions options = parcellation_options(job);
  require_device(job.resources);
  const Destination folder = job.destination(Destination::Kind::folder);
  const SeedProfiles input(job);
  const Profiles& profiles = input.profiles;
  if (profiles.subjects.size() > 1 && !job.arguments.is_set("concentration")) options.model.concentration = 1;
  const Parcellation found = parcellate(profiles, options, job.resources, job.findings);

  const std::optional<Mask> mask = group_mask(profiles);
  Result result = mask ? job.result(input.counts, *mask) : job.result(input.counts);
  add_device(result, found.posterior.device);
  add_parcel_tables(result, found, profiles);
  if (mask) add_group_volumes(result, found, profiles);
  Methods methods = input.methods(result.mask);
  describe_method(methods, found, profiles, options);
  result.methods = methods.text();
  const std::string details = summary_of(result, found, profiles);
  const auto make = [&](hdf5::Writer& file) {
    write_subject_volumes(file.path().parent_path(), found, profiles, result, job.resources.threads);
    return std::move(result);
  };
  job.publish(folder, make,
              fmt::format("Parcellation of {}{} by {}", count_of(found.features.rows.size(), "voxel"),
                          profiles.subjects.size() > 1 ? " of " + count_of(profiles.subjects.size(), "subject") : "",
                          count_of(found.features.targets, "target")),
              details);
}

}  // namespace

Command parcellate_command() {
  using Type = Option::Type;
  const SamplingOptions defaults;
  const Option inputs{
      .name = "inputs",
      .type = Type::inputs,
      .value_name = "INPUT...",
      .help = "For each subject, probtrackx's folder or files, a table or FILE.h5:/DATASET; or foci, with a region",
      .required = true};
  Option seed = options::seed();
  seed.help = "The same seed and sampler give the same result on every device";
  const Options own{
      {"parcels", Type::integer, "K", "Join the mixture's components into so many parcels", "", 1, max_slots},
      options::one_of("linkage", {"ward", "average"}, "How components are joined", "ward"),
      {"spatial", Type::number, "BETA", "The pull of neighbours to one component; 0.5 to 1 smooths", "0", 0, 10},
      {"components", Type::integer, "K", "Fix the number of components, in place of the Dirichlet process", "", 1, 100},
      {"concentration", Type::text, "sampled|A", "By default sampled for one subject, and 1 for several"},
      {"features", Type::integer, "N", "Model so many principal components; by default 10 if there are over 20 targets",
       "", 1, max_features},
      options::one_of("standardize", {"pooled", "subject"}, "Standardizing each subject removes offsets between them",
                      "pooled"),
      options::one_of("sampler", {"auto", "collapsed", "blocked"},
                      "auto takes the blocked one from 10,000 voxels on, and with --device cuda", "auto"),
      options::one_of("start", {"kmeans", "one"}, "Chains start from 20 clusters, or from one", "kmeans"),
      {"chains", Type::integer, "N", "They run in parallel", fmt::to_string(defaults.chains), 1, 200},
      {"sweeps", Type::integer, "N", "Of each chain", fmt::to_string(defaults.sweeps), 8, 1e7},
      {"burn-in", Type::integer, "N", "The first sweeps, which are discarded; by default half", "", 0, 1e7},
      {"split-merges", Type::integer, "N", "Proposals to split or merge in a sweep",
       fmt::to_string(defaults.split_merges), 0, 1000},
      seed,
      options::device()};
  return {"parcellate", "Split a region by its connections",
          Options{inputs} + options::result_folder() + own + options::profiles() + options::threads(), run};
}

}  // namespace metavox
