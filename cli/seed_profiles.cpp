#include "cli/seed_profiles.hpp"

#include <fmt/format.h>

#include "cli/density_options.hpp"
#include "cli/inference_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/parcellation/open.hpp"

namespace metavox {
namespace {

std::vector<std::string> texts(const Arguments& arguments, const std::string& name) {
  return arguments.find<std::vector<std::string>>(name).value_or(std::vector<std::string>());
}

ProfileReading reading_of(const Arguments& arguments) {
  std::vector<std::string> masks = texts(arguments, "masks");
  if (const auto mask = arguments.find<std::string>("mask")) {
    if (!masks.empty()) throw InputError("give --mask or --masks, not both");
    masks = {*mask};
  }
  if (masks.empty()) refuse_options(arguments, {"row-order"}, "--mask");
  const auto space = arguments.find<std::string>(arguments.is_set("mask-space") ? "mask-space" : "space");
  return {{masks.begin(), masks.end()},
          *parse_space(space.value_or("")),
          {texts(arguments, "columns"), texts(arguments, "ignore")},
          arguments.choice<RowOrder>("row-order"),
          arguments.choice<Profiles::Values>("values")};
}

}  // namespace

Options options::profiles() {
  using Type = Option::Type;
  const CoactivationOptions defaults;
  const Options given{
      {"masks", Type::paths, "FILE...", "A seed mask for each input, in place of one --mask"},
      one_of("values", {"counts", "plain"},
             "Counts are modelled as ln(1 + count); by default, probtrackx's values and whole numbers from 0 up are "
             "counts"),
      {"columns", Type::texts, "NAME...", "The columns of a table that are targets; * stands for anything"},
      {"ignore", Type::texts, "NAME...", "Columns that are not"},
      one_of("row-order", {"x", "fsl", "numpy"},
             "How rows without coordinates run through the mask; by default, as the format and the data suggest")};
  const Options computed{
      {"radius", Type::number, "MM", "For foci: an experiment reports a voxel if it has a focus so near",
       fmt::to_string(defaults.radius), 0.5, 50},
      {"target-size", Type::number, "MM", "For foci: the side of the cubes that are the targets",
       fmt::to_string(defaults.target_size), 4, 100},
      {"margin", Type::number, "MM", "For foci: those so near to the region report no target",
       fmt::to_string(defaults.margin), 0, 200},
      {"min-experiments", Type::integer, "N", "For foci: leave out voxels that fewer report",
       fmt::to_string(defaults.min_experiments), 1, 1e9},
      {"min-target-share", Type::number, "S", "For foci: leave out cubes that a smaller share reports",
       fmt::to_string(defaults.min_target_share), 0, 1}};
  Options shapes = region();
  std::erase_if(shapes, [](const Option& option) { return option.name == "foci"; });
  Options voxels = grid();
  std::ranges::find(voxels, "mask", &Option::name)->help = "The seed region, as a NIfTI mask";
  return given + shapes + computed + voxels + reading() + choice("positive");
}

SeedProfiles::SeedProfiles(Job& job) : job_(job) {
  const Arguments& arguments = job.arguments;
  const auto& typed = arguments.get<std::vector<std::string>>("inputs");
  const bool has_region =
      arguments.is_set("box") || arguments.is_set("sphere") || arguments.is_set("label") || arguments.is_set("regions");
  InputFiles files;
  std::optional<Profiles> read;
  if (!has_region)
    read = open_profiles(std::vector<Path>(typed.begin(), typed.end()), reading_of(arguments), files, job.findings,
                         job.resources);
  if (!read && !has_region && !arguments.is_set("mask"))
    throw InputError("{}: holds foci, so give the region to split with --mask, --box, --sphere, or --atlas and --label",
                     typed[0]);
  if (!read) {
    compute();
    return;
  }
  refuse_options(arguments,
                 {"radius", "target-size", "margin", "min-experiments", "min-target-share", "atlas", "voxel-size",
                  "output-space", "subjects", "select", "sign", "pool", "transform"},
                 "foci, but the input holds profiles");
  job.files.add(files.log());
  profiles = std::move(*read);
}

void SeedProfiles::compute() {
  const Arguments& arguments = job_.arguments;
  refuse_options(arguments, {"masks", "values", "columns", "ignore", "row-order"},
                 "profiles, but the input is read as foci");
  const CoactivationOptions how{arguments.get<double>("radius"), arguments.get<double>("target-size"),
                                arguments.get<double>("margin"), arguments.count("min-experiments"),
                                arguments.get<double>("min-target-share")};
  const Region region(job_);
  const Gathered gathered = Inputs(job_).gather(region.brain(), job_.choice());
  counts = input_counts(gathered, job_.findings);
  census_ = gathered.census;
  profiles = coactivation_profiles(gathered.experiments, region.mask(), how, job_.resources, job_.findings);
  source_ = fmt::format(
      "Among {}, a voxel's profile was the share of those with a focus within {:g} mm of it that also had one in each "
      "of "
      "{} cubes of {:g} mm. Foci within {:g} mm of the region counted for no cube, and voxels with fewer than {} were "
      "left out.",
      describe(gathered.experiments), how.radius, profiles.targets.size(), how.target_size, how.margin,
      count_of(how.min_experiments, "experiment"));
}

Methods SeedProfiles::methods(const Mask* mask) const {
  Methods text = mask != nullptr ? Methods(job_, census_, mask) : Methods(job_);
  if (!source_.empty()) text.add(source_);
  return text;
}

}  // namespace metavox
