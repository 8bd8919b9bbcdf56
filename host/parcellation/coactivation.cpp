#include "host/parcellation/coactivation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

/// Finds a region's voxels near a point.
class Reach {
 public:
  explicit Reach(const Mask& region)
      : runs_(region.runs()), to_voxel_(region.grid().to_mm.inverse()), spacing_(region.grid().spacing()) {}

  /// Calls visit(first, end) with the numbers of each run's voxels within the radius, until it returns true.
  template <class Visit>
  bool any(const Vec3& mm, double radius, Visit visit) const {
    const Vec3 at = to_voxel_(mm);
    const double square = radius * radius + 1e-6;
    const double planes = std::sqrt(square) / spacing_[2];
    const auto z_of = [](const VoxelRun& run) { return static_cast<double>(run.z); };
    for (auto run = std::ranges::lower_bound(runs_, at[2] - planes, {}, z_of);
         run != runs_.end() && run->z <= at[2] + planes; ++run) {
      const double dy = (run->y - at[1]) * spacing_[1];
      const double dz = (run->z - at[2]) * spacing_[2];
      const double rest = square - dy * dy - dz * dz;
      if (rest < 0) continue;
      const double half = std::sqrt(rest) / spacing_[0];
      const double first = std::max(std::ceil(at[0] - half) - run->x, 0.0);
      const double end = std::min(std::floor(at[0] + half) + 1 - run->x, 1.0 * run->length);
      if (first < end &&
          visit(run->first + static_cast<std::uint32_t>(first), run->first + static_cast<std::uint32_t>(end)))
        return true;
    }
    return false;
  }

 private:
  std::span<const VoxelRun> runs_;
  Affine to_voxel_;
  Vec3 spacing_;
};

/// Adds the targets' names, and returns those that each experiment reports.
std::vector<std::vector<std::uint32_t>> find_targets(const FociSet& experiments, const Reach& reach,
                                                     const CoactivationOptions& options, Profiles& profiles) {
  std::map<Int3, std::vector<std::uint32_t>> reporters;
  for (std::uint32_t index = 0; index < experiments.size(); ++index) {
    for (const Vec3& focus : experiments[index].foci) {
      if (reach.any(focus, options.margin, [](auto...) { return true; })) continue;
      const auto cube = [&](int axis) { return static_cast<int>(std::floor(focus[axis] / options.target_size)); };
      std::vector<std::uint32_t>& own = reporters[{cube(0), cube(1), cube(2)}];
      if (own.empty() || own.back() != index) own.push_back(index);
    }
  }
  std::vector<std::vector<std::uint32_t>> reported(experiments.size());
  for (const auto& [cube, own] : reporters) {
    if (static_cast<double>(own.size()) < options.min_target_share * static_cast<double>(experiments.size())) continue;
    for (const std::uint32_t index : own) reported[index].push_back(profiles.targets.size());
    const auto centre = [&, at = cube](int axis) { return (at[axis] + 0.5) * options.target_size; };
    profiles.targets.push_back(fmt::format("t_{:g}_{:g}_{:g}", centre(0), centre(1), centre(2)));
  }
  if (profiles.targets.empty())
    throw InputError(
        "no cube of {:g} mm that lies {:g} mm from the region is reported by {:g}% of the experiments; choose a "
        "smaller "
        "region, or change --target-size, --margin or --min-target-share",
        options.target_size, options.margin, 100 * options.min_target_share);
  return reported;
}

}  // namespace

Profiles coactivation_profiles(const FociSet& experiments, const Mask& region, const CoactivationOptions& options,
                               const Resources& resources, Findings& findings) {
  Profiles profiles{.kind = Profiles::Values::coactivation, .subjects = {{"1", region.grid()}}};
  const Reach reach(region);
  const std::vector<std::vector<std::uint32_t>> reported = find_targets(experiments, reach, options, profiles);
  const std::size_t width = profiles.values.columns = profiles.targets.size();
  resources.require_memory(44.0 * region.size() * static_cast<double>(width), "a matrix of coactivation");

  std::vector<std::uint32_t> counts(region.size() * width);
  std::vector<std::uint32_t> totals(region.size());
  std::vector<std::uint32_t> last_reporter(region.size(), experiments.size());
  for (std::uint32_t index = 0; index < experiments.size(); ++index) {
    const auto add = [&](std::size_t first, std::size_t end) {
      for (std::size_t voxel = first; voxel < end; ++voxel) {
        if (std::exchange(last_reporter[voxel], index) == index) continue;
        ++totals[voxel];
        for (const std::uint32_t target : reported[index]) ++counts[voxel * width + target];
      }
      return false;
    };
    for (const Vec3& focus : experiments[index].foci) reach.any(focus, options.radius, add);
  }
  region.for_each([&](std::size_t voxel, const Int3& at) {
    for (std::size_t target = 0; totals[voxel] >= options.min_experiments && target < width; ++target) {
      if (const double count = counts[voxel * width + target]; count > 0)
        profiles.values.add(target, count / totals[voxel]);
    }
    profiles.values.end_row();
    profiles.voxels.push_back(at);
  });
  profiles.subject_of.resize(region.size());

  const std::size_t rare = std::ranges::count_if(totals, [&](auto total) { return total < options.min_experiments; });
  if (rare == region.size())
    throw InputError(
        "no voxel of the region has a focus of {} within {:g} mm, and the most is {}; use a larger corpus, "
        "or change --radius or --min-experiments",
        count_of(options.min_experiments, "experiment"), options.radius, std::ranges::max(totals));
  if (rare > 0)
    findings.remark(fmt::format("{} no profile, since fewer than {} experiments have a focus within {:g} mm",
                                count_of(rare, "voxel has", "voxels have"), options.min_experiments, options.radius));
  return profiles;
}

}  // namespace metavox
