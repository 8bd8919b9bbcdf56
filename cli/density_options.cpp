#include "cli/density_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/literature/terms.hpp"
#include "host/strings.hpp"
#include "io/foci/open.hpp"
#include "io/inputs/built_in.hpp"

namespace metavox {
namespace {

/// The voxels of the job's mask that the atlas gives a fitting name.
Mask named_regions(Job& job, std::span<const std::string> patterns) {
  const Atlas atlas = job.atlas();
  if (atlas.names.empty()) throw InputError("--regions: this atlas has no names; give numbers with --label");
  require_fits(patterns, atlas.names | std::views::values | std::ranges::to<std::vector>(), "region");
  std::set<float> labels;
  for (const auto& [label, name] : atlas.names) {
    if (fits_any(patterns, name)) labels.insert(static_cast<float>(label));
  }
  const ImageSampler label_at(atlas.labels, job.conversion);
  const auto is_named = [&](const Vec3& mm) {
    const float label = std::round(label_at(mm));
    return !std::isnan(label) && labels.contains(label);
  };
  return job.mask().where(is_named, job.resources.threads);
}

}  // namespace

Options options::region(bool lists_clusters) {
  const Options shapes{
      numbers("box", "X0 X1 Y0 Y1 Z0 Z1", "A box as the region, limits included", -max_coordinate_mm, max_coordinate_mm,
              6),
      numbers("sphere", "X Y Z RADIUS", "A sphere as the region", -max_coordinate_mm, max_coordinate_mm, 4),
  };
  const Options atlas{{"atlas", Option::Type::path, "FILE", "A NIfTI atlas"}};
  return shapes + (lists_clusters ? Options() : atlas) +
         Options{
             numbers("label", "N...", "The labels of --atlas that are the region", -1e9, 1e9),
             {"regions", Option::Type::texts, "NAME...",
              "In place of that, their names, by default in Harvard-Oxford; * stands for anything"},
             one_of("foci", {"inside", "all"},
                    "Which foci take part; by default, for a density, those inside a region or --mask, and all for the "
                    "whole brain"),
         };
}

Options options::bandwidth(const std::string& default_help) {
  return {
      {"bandwidth", Option::Type::text, "RULE",
       "plugin, scv, normal, loo, loo-focus, a standard deviation in mm, or a covariance as xx,xy,xz,yy,yz,zz; by "
       "default " +
           default_help},
      {"fwhm", Option::Type::number, "MM", "One kernel width for all foci, as a full width at half maximum", "", 0.5,
       500},
      {"at", Option::Type::path, "FILE", "Points, in any format of foci, at which to give exact values"},
  };
}

Option options::weights(const std::string& default_value, const std::string& default_help) {
  return one_of("weights", weights_names, "What counts the same" + default_help, default_value);
}

Options options::classes(const std::string& default_by) {
  return {{"by", Option::Type::text, "label|words|file|TAG",
           "Classes of foci: by anatomical label, its runs of words, input file or a tag's values", default_by},
          {"terms", Option::Type::texts, "EXPR...", "In place of that, a class for each term or other selection"}};
}

Region::Region(Job& job) : job_(job), mask_(base_mask()) {
  if (own_ || box_ || sphere_) brain_ = built_in_mask(2, job.conversion, job.resources.threads);
  if (sphere_ || (box_ && own_)) {
    mask_ = mask_.where(
        [&](const Vec3& mm) { return (!box_ || box_->contains(mm)) && (!sphere_ || sphere_->contains(mm)); },
        job.resources.threads);
  }
  if (mask_.size() == 0) throw InputError("the region is empty: no voxel's centre lies in it");
}

Mask Region::base_mask() {
  const Arguments& arguments = job_.arguments;
  if (const auto v = arguments.find<std::vector<double>>("box"))
    box_ = {{(*v)[0], (*v)[2], (*v)[4]}, {(*v)[1], (*v)[3], (*v)[5]}};
  if (const auto v = arguments.find<std::vector<double>>("sphere")) sphere_ = {{(*v)[0], (*v)[1], (*v)[2]}, (*v)[3]};
  if (sphere_ && sphere_->radius < 0) throw InputError("the region is empty: the sphere's radius is negative");
  const auto atlas = arguments.find<std::string>("atlas");
  const auto labels = arguments.find<std::vector<double>>("label");
  if (const auto names = arguments.find<std::vector<std::string>>("regions")) {
    if (labels) throw InputError("give --label or --regions, not both");
    return own_.emplace(named_regions(job_, *names));
  }
  // Only commands that list clusters have another use for an atlas.
  if (labels ? !atlas : atlas && !arguments.declares("connectivity"))
    throw InputError("--atlas and --label go together; --regions takes names, and needs no --atlas");
  if (labels && arguments.find<std::string>("mask")) throw InputError("give --atlas with --label, or --mask, not both");
  if (labels) return own_.emplace(job_.mask_from(*atlas, *labels));
  if (arguments.find<std::string>("mask")) return own_.emplace(job_.mask());
  if (!box_ && !sphere_) return job_.mask();
  const double spacing = arguments.find<double>("voxel-size").value_or(2);
  return (box_ ? *box_ : sphere_->box(spacing)).mask(spacing, job_.conversion.target());
}

bool Region::contains(const Vec3& mm) const {
  return (!box_ || box_->contains(mm)) && (!sphere_ || sphere_->contains(mm)) &&
         (own_ ? own_->contains(mm) : brain_ || mask_.contains(mm));
}

Mask Region::relocation() const {
  if (own_ || !brain_) return mask_;
  Mask inside = mask_.where([&](const Vec3& mm) { return brain_->contains(mm); }, job_.resources.threads);
  return inside.size() > 0 ? inside : mask_;
}

void Region::restrict(FociSet& experiments, Json& counts, const std::string& whose, bool keeps_all) const {
  const std::size_t before = experiments.size();
  const std::size_t foci_before = count_foci(experiments);
  if (job_.arguments.find<std::string>("foci").value_or(brain_ && !keeps_all ? "inside" : "all") == "inside") {
    keep_foci(experiments, [&](const Vec3& mm) { return contains(mm); });
  }
  const std::string prefix = whose.empty() ? "" : whose + ": ";
  if (experiments.empty())
    throw InputError("{}the region is empty: none of the {} lies in it", prefix,
                     count_of(foci_before, "focus", "foci"));
  counts.update({{"experiments", experiments.size()},
                 {"foci_used", count_foci(experiments)},
                 {"experiments_outside_region", before - experiments.size()}});
  if (count_foci(experiments) == foci_before) return;
  job_.findings.remark(fmt::format("{}{} outside the region left out, and {} with none inside", prefix,
                                   count_of(foci_before - count_foci(experiments), "focus", "foci"),
                                   count_of(before - experiments.size(), "experiment")));
}

std::optional<BandwidthRule> bandwidth_rule(const Arguments& arguments, const std::string& option) {
  const auto text = arguments.find<std::string>(option);
  const auto fwhm = option == "bandwidth" ? arguments.find<double>("fwhm") : std::nullopt;
  if (text && fwhm) throw InputError("give --bandwidth or --fwhm, not both");
  if (fwhm) return BandwidthRule{BandwidthRule::Kind::given, std::pow(*fwhm / fwhm_per_sigma, 2) * Matrix3::Identity()};
  return text ? std::optional(BandwidthRule::parse(*text)) : std::nullopt;
}

std::string review_bandwidth(const Matrix3& bandwidth, const Mask& mask, Job& job) {
  const double narrowest = std::sqrt(Spectrum(bandwidth).values[0]);
  if (narrowest < 0.5 * std::ranges::max(mask.grid().spacing())) {
    job.findings.remark(fmt::format(
        "the kernel's standard deviation, {:.2g} mm, is under half a voxel; a smaller --voxel-size would resolve it",
        narrowest));
  }
  return fmt::format("Kernel standard deviations: {:.3g} mm\n",
                     fmt::join(as_array(bandwidth.diagonal().cwiseSqrt()), ", "));
}

std::vector<Vec3> places_of(Job& job) {
  std::vector<Vec3> places;
  const auto path = job.arguments.find<std::string>("at");
  if (!path) return places;
  const Sources sources = open_sources({*path}, job.files, job.findings);
  job.findings.throw_errors();
  std::vector<Focus> foci;
  sources[0]->for_each(sources[0]->all_rows(), {.foci = true}, [&](std::uint32_t, const Experiment& experiment) {
    foci.insert(foci.end(), experiment.foci.begin(), experiment.foci.end());
  });
  std::ranges::stable_sort(foci, {}, &Focus::line);  // A table's rows were grouped by name.
  for (const Focus& focus : foci)
    places.push_back(focus.space == Space::unstated ? focus.mm : job.conversion(focus.mm, focus.space));
  return places;
}

std::vector<FociClass> classes_of(Job& job, const Region& region, Json& counts) {
  const Inputs inputs(job);
  Gathered all = inputs.gather(region.brain(), job.choice(), true);
  counts = input_counts(all, job.findings);
  region.restrict(all.experiments, counts);
  const auto terms = job.arguments.find<std::vector<std::string>>("terms");
  if (!terms) return classes_by(all.experiments, job.arguments.get<std::string>("by"));

  std::vector<FociClass> classes;
  for (const std::string& term : *terms) {
    Findings reported_above;
    Json own_counts;
    classes.push_back({term, gather_foci(inputs.select(job.choice(), term), job.choice(), job.conversion,
                                         job.arguments.flag("keep-repeats"), region.brain(), reported_above, true)
                                 .experiments});
    region.restrict(classes.back().experiments, own_counts, term);
  }
  return classes;
}

}  // namespace metavox
