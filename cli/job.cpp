#include "cli/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <thread>
#include <unordered_set>

#include "cli/job_file.hpp"
#include "cli/resumption.hpp"
#include "cli/session.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/machine.hpp"
#include "io/inputs/built_in.hpp"
#include "io/inputs/matrix_file.hpp"
#include "io/inputs/name_tables.hpp"
#include "io/report/publish.hpp"
#include "io/results/shards.hpp"

namespace metavox {
namespace {

Space space_option(const Arguments& arguments, const std::string& name) {
  return *parse_space(arguments.find<std::string>(name).value_or(""));
}

SpaceConversion conversion_of(const Arguments& arguments) {
  const Space target = space_option(arguments, "output-space");
  return SpaceConversion(target == Space::unstated ? Space::mni : target,
                         arguments.choice<Lancaster>("transform").value_or(Lancaster::pooled));
}

Resources resources_of(const Invocation& invocation) {
  MachineLimits machine = machine_limits();
  const std::shared_ptr<Peers>& peers = invocation.session.peers;
  if (peers) {
    // The launcher may or may not have bound each rank to cores of its own.
    machine.cores = std::clamp<int>(std::thread::hardware_concurrency() / peers->local_size, 1, machine.cores);
    machine.memory_bytes /= peers->local_size;
  }
  return {.threads = static_cast<int>(invocation.arguments.find<std::int64_t>("threads").value_or(machine.cores)),
          .memory_bytes = machine.memory_bytes,
          .device = DeviceRequest::parse(invocation.arguments.find<std::string>("device").value_or("cpu")),
          .progress = invocation.progress,
          .peers = peers,
          .shard = shard_of(invocation.arguments)};
}

}  // namespace

Job::Job(const Invocation& invocation, Findings log)
    : arguments(invocation.arguments),
      session(invocation.session),
      resources(resources_of(invocation)),
      conversion(conversion_of(arguments)),
      findings(std::move(log)),
      invocation_(invocation),
      checkpoints_(checkpoints_of(invocation, files, findings)) {
  session.rehearsal ? rehearse() : void(resources.checkpoints = checkpoints_);
}

Job::~Job() {
  // Finished work outlasts a failure, as far as the disk allows.
  try {
    if (checkpoints_ && !is_done_) checkpoints_->flush();
  } catch (const std::exception&) {
    return;  // The first failure is the one to report.
  }
}

/// A dry run is the run itself, until a stage is known to be long.
void Job::rehearse() {
  constexpr double long_seconds = 1;
  const auto stop = [this](double seconds_left) {
    if (checkpoints_) checkpoints_->open();
    print_notes();
    throw Rehearsal::Enough{seconds_left};
  };
  resources.is_rehearsal = true;
  resources.foresee = [this, stop](double seconds, double bytes) {
    Rehearsal& found = *session.rehearsal;
    found.bytes = std::max(found.bytes, bytes);
    if (seconds > long_seconds) stop(seconds * found.repeats);
  };
  resources.progress = [stop, watch = Stopwatch()](std::string_view, std::size_t done, std::size_t total) mutable {
    if (done == 0) watch = {};
    if (done > 0 && done < total && watch.seconds() > long_seconds)
      stop(watch.seconds() * static_cast<double>(total - done) / static_cast<double>(done));
  };
}

Destination Job::destination(Destination::Kind kind) const {
  std::vector<Path> sources = arguments.sources();
  for (Path& source : sources) source = DatasetPath::of(source).file;
  if (const Path output = arguments.get<std::string>("output");
      resources.shard && std::filesystem::exists(output / "run.json"))
    throw InputError("{}: holds a finished result; give the shards another folder", output.string());
  using Role = Destination::Role;
  const Role role = session.rehearsal && !resources.shard             ? Role::rehearse
                    : resources.rank().index > 0 || session.rehearsal ? Role::look_on
                    : resources.shard                                 ? Role::claim
                                                                      : Role::publish;
  const bool repeats = session.resumes_job && !arguments.declares("resume") && !arguments.flag("force");
  claimed_.emplace(own_output(arguments), kind, arguments.flag("force") || arguments.flag("resume") || repeats, sources,
                   role);
  if (repeats) claimed_->expect_same();
  return *claimed_;
}

Choice Job::choice() const {
  return {.default_space = space_option(arguments, "space"),
          .default_subjects = static_cast<int>(arguments.find<std::int64_t>("subjects").value_or(0)),
          .sign = arguments.choice<SignChoice>("sign").value_or(SignChoice::both),
          .pool = arguments.find<std::string>("pool").value_or("")};
}

Mask Job::mask() {
  if (const auto path = arguments.find<std::string>("mask")) return mask_from(*path);
  return built_in_mask(arguments.find<double>("voxel-size").value_or(2), conversion, resources.threads);
}

Mask Job::labelled(const Path& path, MaskReading how) {
  Mask read = read_mask(path, files, how, resources.threads);
  if (how.labels.size() < 2) return read;
  InputFiles recorded_above;
  std::set<double> absent(how.labels.begin(), how.labels.end());
  for (const float value : read_image(path, recorded_above, how).values) {
    if (!std::isnan(value)) absent.erase(std::round(value));
  }
  if (!absent.empty())
    findings.remark(fmt::format("{}: no voxel has the label {:g}", path.string(), fmt::join(absent, " or ")));
  return read;
}

Mask Job::mask_from(const std::string& path, std::span<const double> labels) {
  const auto size = arguments.find<double>("voxel-size");

  const Space stated = space_option(arguments, "mask-space");
  Mask mask = labelled(path, {stated, conversion.target(), labels});
  const bool converts = conversion.converts(mask.grid().space);
  // Some programs mark every template as Talairach, so such a header alone is no ground to move a mask.
  if (converts && stated == Space::unstated && mask.grid().space == Space::talairach) {
    throw InputError(
        "{}: its header says Talairach, but the output is in MNI space. Give --output-space talairach to "
        "work on its grid, --mask-space talairach to convert it, or --mask-space mni if the header is wrong",
        path);
  }
  if (converts)
    findings.remark(fmt::format("{}: the mask was converted to {} space", path, space_name(conversion.target())));
  if (size || converts) {
    mask = mask.resampled(size ? Vec3{*size, *size, *size} : mask.grid().spacing(), conversion, resources.threads);
    if (mask.size() == 0)
      throw InputError("{}: no voxel of the mask is left on the new grid; use a smaller --voxel-size", path);
  }
  if (!mask.grid().is_rectangular()) {
    throw InputError("{}: its axes are sheared; give --voxel-size to resample it to an upright grid", path);
  }
  return mask;
}

Mask Job::region(const Path& path, std::span<const double> labels) {
  Mask read = labelled(path, {.fallback = conversion.target(), .labels = labels});
  if (conversion.converts(read.grid().space))
    findings.remark(
        fmt::format("{}: taken to be in {} space, as its header says", path.string(), space_name(read.grid().space)));
  return read;
}

Image Job::image(const std::string& path, const std::string& option) {
  const Space stated = space_option(arguments, option);
  Image read = read_image(path, files, {stated, conversion.target()});
  if (!conversion.converts(read.grid.space)) return read;
  if (stated == Space::unstated && read.grid.space == Space::talairach) {
    throw InputError(
        "{0}: its header says Talairach, but the output is in MNI space. Give --{1} talairach to convert it, or --{1} "
        "mni if the header is wrong",
        path, option);
  }
  findings.remark(fmt::format("{}: converted from {} space", path, space_name(read.grid.space)));
  return read;
}

std::vector<float> Job::map_on(const Mask& mask, const std::string& path) {
  return values_on(mask, image(path, "map-space"), conversion);
}

Atlas Job::atlas() {
  const auto path = arguments.find<std::string>("atlas");
  const auto table = arguments.find<std::string>("atlas-labels");
  if (!path && (table || arguments.is_set("atlas-space")))
    throw InputError("--atlas-labels and --atlas-space describe --atlas, which is missing");
  if (!path) return built_in_atlas();
  const bool is_the_mask = arguments.values().contains("label") && arguments.values().contains("mask-space");
  Atlas read{image(*path, is_the_mask ? "mask-space" : "atlas-space"), {}};
  if (table) read.names = parse_atlas_names(files.read_text(*table), *table);
  std::set<std::int64_t> unnamed;
  for (const float label : read.labels.values) {
    if (label == 0 || std::isnan(label)) continue;
    if (!(std::abs(label - std::round(label)) < 0.01 && std::abs(label) < 0x1p24F) &&
        !arguments.values().contains("label"))
      throw InputError("{}: holds {:g}, but an atlas's labels are whole numbers below 2^24", *path, label);
    if (table && !read.names.contains(std::llround(label))) unnamed.insert(std::llround(label));
  }
  // A table that counts from 0 where the atlas counts from 1 lacks just the last.
  if (!unnamed.empty() &&
      (unnamed.contains(read.names.rbegin()->first + 1) || unnamed.size() > read.names.size() / 2)) {
    throw InputError(
        "{}: does not name {} of the atlas, such as {}; check that both belong together, and that the table counts as "
        "the atlas does",
        *table, count_of(unnamed.size(), "label"), *unnamed.rbegin());
  }
  if (!unnamed.empty())
    findings.remark(fmt::format("{}: lacks {} of the atlas, such as {}, given as numbers", *table,
                                count_of(unnamed.size(), "label"), *unnamed.begin()));
  return read;
}

void Job::publish(const Destination& file, std::string_view bytes, const Literature& literature) const {
  file.publish([&](const Path& staged) { write_file(staged, bytes); });
  print_notes();
  std::unordered_set<std::string_view> studies;
  std::size_t unnamed = 0;
  for (const Experiment& experiment : literature.experiments) {
    experiment.paper->id.empty() ? void(++unnamed) : void(studies.insert(experiment.paper->id));
  }
  std::size_t terms = 0;
  for (const Features& features : literature.features) terms += features.columns.size();
  invocation_.out << fmt::format(
      "Wrote {}: {}, {}, {}{}\n", file.path().string(), count_of(studies.size() + unnamed, "study", "studies"),
      count_of(literature.experiments.size(), "experiment"),
      count_of(count_foci(literature.experiments), "focus", "foci"), terms > 0 ? ", " + count_of(terms, "term") : "");
}

Json input_counts(const Gathered& gathered, const Findings& findings) {
  using Kind = Finding::Kind;
  return {{"experiments", gathered.experiments.size()},
          {"foci", gathered.census.foci},
          {"foci_used", count_foci(gathered.experiments)},
          {"positive_foci", gathered.census.foci - gathered.census.negative_foci},
          {"negative_foci", gathered.census.negative_foci},
          {"repeated_foci", findings.count(Kind::repeated_focus)},
          {"outside_mask", findings.count(Kind::outside_mask)},
          {"empty_experiments", findings.count(Kind::empty_experiment)},
          {"duplicate_experiments", findings.count(Kind::duplicate_experiment)}};
}

Result Job::result(const Json& counts) const {
  Result made;
  made.has_report = !arguments.flag("no-report");
  Json& record = made.record = {{"program", "metavox"}, {"version", METAVOX_VERSION}, {"command", invocation_.command}};
  for (const auto& entry : arguments.values()) {
    std::visit([&](const auto& value) { record["options"][entry.first] = value; }, entry.second);
  }
  if (const auto seed = arguments.find<std::int64_t>("seed")) record["seed"] = *seed;
  record["threads"] = resources.threads;
  for (const InputFiles::Checksum& input : files.checksums()) {
    record["inputs"].push_back({{"file", input.file}, {"sha256", input.sha256}});
  }
  record.update(counts);
  record["notes"] = findings.notes();
  return made;
}

Result Job::result(const Json& counts, const Mask& mask) const {
  Result made = result(counts);
  made.mask = &mask;
  made.record["grid"] = {{"space", space_name(mask.grid().space)},
                         {"shape", mask.grid().file_size()},
                         {"voxel_mm3", mask.grid().voxel_volume()},
                         {"mask_voxels", mask.size()}};
  return made;
}

void Job::publish(const Destination& folder, Result result, const std::string& headline,
                  const std::string& details) const {
  publish(folder, [&](hdf5::Writer&) { return std::move(result); }, headline, details);
}

void Job::publish(const Destination& folder, const MakeResult& make, const std::string& headline,
                  const std::string& details) const {
  if (checkpoints_) checkpoints_->open();
  if (resources.shard && resources.checkpoints && resources.rank().index == 0) {
    checkpoints_->flush(true);
    mark_finished(checkpoints_->folder(), *resources.shard,
                  job_text(invocation_.command, arguments, checkpoints_->folder()));
    invocation_.out << fmt::format("Wrote {} in {:.2f} s; metavox merge makes the result from all shards\n",
                                   folder.path().string(), invocation_.clock.seconds());
  }
  is_done_ = resources.rank().index != 0;
  if (!writes_result()) return;
  const auto completed = [&](hdf5::Writer& file) {
    Result result = make(file);
    result.files.emplace_back("job.toml", job_text(invocation_.command, arguments, folder.path()));
    result.record["ranks"] = resources.rank().count;
    if (!checkpoints_) return result;
    result.files.emplace_back(resume_file, checkpoints_->for_result());
    result.record.update(
        {{"resumed", checkpoints_->was_used()}, {"checkpoints", checkpoints_->saves()}, {"notes", findings.notes()}});
    result.record["seconds"]["checkpoints"] = checkpoints_->seconds_saving();
    return result;
  };
  const std::string report_note = write_result(folder, completed, invocation_.clock, resources.threads);
  if (checkpoints_) checkpoints_->remove();
  invocation_.out << headline << '\n';
  print_notes();
  if (!report_note.empty()) invocation_.out << "Note: " << report_note << '\n';
  invocation_.out << details
                  << fmt::format("Wrote {} in {:.2f} s\n", folder.path().string(), invocation_.clock.seconds());
}

void Job::note_if_too_few(const Inference& inference, const InferenceOptions& options) {
  if (!inference.survivors && arguments.is_set("correction"))
    findings.remark("nothing is corrected without permutations");
  if (inference.sides.empty() || inference.sides[0].max_value.critical(options.alpha)) return;
  findings.remark(fmt::format("nothing can reach {}p < {} with {}", is_fdr(options.correction) ? "a family-wise " : "",
                              options.alpha, count_of(options.permutations, "permutation")));
}

void Job::note_if_too_few(const TallyResult& test, const InferenceOptions& options) {
  note_if_too_few(test.inference, options);
  if (!test.inference.survivors || !test.inference.survivors->clusters.empty()) return;
  const double least = 1 / static_cast<double>(1 + test.permutations);
  const Survivors::Control control = test.inference.survivors->control;
  if (control == Survivors::Control::uncorrected && least >= options.cluster_forming_p)
    findings.remark(fmt::format("nothing can reach p < {} with {}", options.cluster_forming_p,
                                count_of(test.permutations, "permutation")));
  if (control == Survivors::Control::fdr) {
    findings.remark(fmt::format("with {}, FDR cannot find an effect in under {:.2g}% of the mask, however strong",
                                count_of(test.permutations, "permutation"),
                                std::min(100.0, 100 * test.sides * least / options.alpha)));
  }
}

void Job::print_notes() const {
  if (session.rehearsal) session.rehearsal->notes = findings.notes();
  for (const std::string& note : findings.notes()) invocation_.out << "Note: " << note << '\n';
}

}  // namespace metavox
