#include "cli/contrast_run.hpp"

#include "cli/inference_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/inference/groups.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

/// Looks before pooling, which would hide an experiment among others. Returns the origins to leave out of each group.
std::array<std::set<std::uint32_t>, 2> settle_overlap(Job& job, const std::array<FociSet, 2>& groups) {
  const std::array<std::vector<bool>, 2> shared = find_overlap(groups[0], groups[1]);
  std::array<std::set<std::uint32_t>, 2> origins;
  std::vector<std::string> names;
  for (int group = 0; group < 2; ++group) {
    for (std::size_t i = 0; i < groups[group].size(); ++i) {
      if (!shared[group][i]) continue;
      origins[group].insert(groups[group][i].origins[0]);
      if (group == 1) names.push_back(groups[group][i].name);
    }
  }
  if (names.empty()) return origins;
  const std::string listed =
      fmt::format("{} in both groups ({})", count_of(names.size(), "experiment"), quote_some(names));
  if (job.arguments.get<std::string>("overlap") != "drop")
    throw InputError("{}; remove them from one, or give --overlap drop", listed);
  if (origins[0].size() == groups[0].size() || origins[1].size() == groups[1].size())
    throw InputError("{}, and without them a group is empty", listed);
  job.findings.remark(listed + " left out of both");
  return origins;
}

}  // namespace

ContrastRun::ContrastRun(const Invocation& invocation, bool is_density, bool needs_subjects,
                         Correction default_correction)
    : job(invocation),
      folder(job.destination(Destination::Kind::folder)),
      region(job),
      shuffles{inference_options(job.arguments, {.correction = default_correction}), job.arguments.count("block-size")},
      layout{region.mask(), shuffles.inference, job.atlas(), job.conversion} {
  const std::array inputs{Inputs(job, "a", "select-a"), Inputs(job, "b", "select-b")};
  const std::array selected{inputs[0].select(job.choice()), inputs[1].select(job.choice())};
  const std::array previews{inputs[0].preview(selected[0], region.brain()),
                            inputs[1].preview(selected[1], region.brain())};
  const std::array<std::set<std::uint32_t>, 2> dropped = settle_overlap(job, previews);
  shared = dropped[1].size();
  Choice choice = job.choice();
  choice.needs_subjects = needs_subjects;
  std::array<Json, 2> own;
  for (int i = 0; i < 2; ++i) {
    Gathered input =
        inputs[i].gather(narrowed(selected[i], [&](std::uint32_t origin) { return !dropped[i].contains(origin); }),
                         region.brain(), choice);
    own[i]["foci"] = input.census.foci;
    census.foci += input.census.foci;
    for (const auto& [space, count] : input.census.foci_by_space) census.foci_by_space[space] += count;
    groups[i] = std::move(input.experiments);
    gathered_foci += count_foci(groups[i]);
    region.restrict(groups[i], own[i], i == 0 ? "--a" : "--b", !is_density);
  }
  counts = {{"experiments", groups[0].size() + groups[1].size()}, {"foci", census.foci}, {"a", own[0]}, {"b", own[1]}};
}

void ContrastRun::add_stability(const std::function<Survivors(const FociSet&, const FociSet&)>& test) {
  if (const std::size_t repeats = job.arguments.count("subsamples"); repeats > 0)
    stability = subsample_stability(groups[0], groups[1], repeats, shuffles.inference.seed, test);
}

std::string ContrastRun::both() const {
  return fmt::format("Group a ({}) and group b ({})", describe(groups[0]), describe(groups[1]));
}

Result ContrastRun::result() const {
  Result made = job.result(counts, region.mask());
  add_foci(made, groups[0], "a");
  add_foci(made, groups[1], "b");
  // Its default depends on the test.
  if (!job.arguments.values().contains("correction"))
    made.record["options"]["correction"] = shuffles.inference.correction == Correction::voxel ? "voxel" : "size";
  return made;
}

Methods ContrastRun::methods() const {
  Methods made(job, census, &region.mask());
  if (shared > 0) made.add(fmt::format("Experiments in both groups ({}) were left out of both.", shared));
  if (count_foci(groups[0]) + count_foci(groups[1]) < gathered_foci)
    made.add("Foci outside that region were left out.");
  return made;
}

void ContrastRun::publish(Result result, Methods& methods, const std::string& details) const {
  if (!stability.empty()) {
    result.add("stability", Volume::Meaning::statistic, [&](std::size_t voxel) { return stability[voxel]; });
    methods.add(fmt::format("The test was repeated {} with the larger group cut at random to the size of the smaller.",
                            count_of(job.arguments.count("subsamples"), "time")));
  }
  result.methods = methods.text();
  job.publish(
      folder, std::move(result),
      fmt::format("Contrast of {} against {} on {}", describe(groups[0]), describe(groups[1]), describe(region.mask())),
      details);
}

}  // namespace metavox
