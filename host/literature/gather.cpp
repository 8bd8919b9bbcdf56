#include "host/literature/gather.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "host/strings.hpp"

namespace metavox {
namespace {

using Kind = Finding::Kind;

std::string shown(const Focus& focus) { return fmt::format("({:g})", fmt::join(focus.mm, ", ")); }

/// Finds earlier experiments with the same set of foci, in any order.
class DuplicateFinder {
 public:
  /// Returns the index of an earlier twin of experiments.back(), whose distinct foci are `sorted`.
  std::optional<std::size_t> add(const FociSet& experiments, const std::vector<Vec3>& sorted) {
    const std::size_t hash =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(sorted.data()), sorted.size() * sizeof(Vec3)});
    const auto [entry, added] = first_with_hash_.try_emplace(hash, experiments.size() - 1);
    if (added || distinct(experiments[entry->second].foci) != sorted) return std::nullopt;
    return entry->second;
  }

  static std::vector<Vec3> distinct(std::vector<Vec3> foci) {
    std::ranges::sort(foci);
    foci.erase(std::unique(foci.begin(), foci.end()), foci.end());
    return foci;
  }

 private:
  std::unordered_map<std::size_t, std::size_t> first_with_hash_;
};

}  // namespace

Gathered gather_foci(const Selected& selected, const Choice& choice, const SpaceConversion& conversion,
                     bool keep_repeats, const Mask& mask, Findings& findings, bool with_details) {
  FociSet experiments;
  DuplicateFinder duplicates;
  const Census census = choose_experiments(
      selected, choice, with_details ? Parts::all() : Parts(), findings, [&](Experiment&& experiment) {
        if (experiment.foci.empty()) return;
        std::vector<Vec3> converted;
        for (const Focus& focus : experiment.foci) {
          Vec3& mm = converted.emplace_back(conversion(focus.mm, focus.space));
          for (double& coordinate : mm) coordinate += 0.0;  // Makes -0 the same as 0.
        }
        const std::vector<Vec3> sorted = DuplicateFinder::distinct(converted);
        std::vector<bool> seen(sorted.size());
        FociGroup& group = experiments.emplace_back(FociGroup{
            full_name(experiment), experiment.subjects, {}, squeezed(experiment.paper->id), experiment.origins});
        group.foci.reserve(keep_repeats ? converted.size() : sorted.size());
        for (std::size_t i = 0; i < converted.size(); ++i) {
          const Focus& focus = experiment.foci[i];
          const std::size_t rank = std::ranges::lower_bound(sorted, converted[i]) - sorted.begin();
          if (seen[rank])
            findings.add(finding_in(experiment, Kind::repeated_focus, shown(focus) + " is repeated", &focus));
          if (!seen[rank] || keep_repeats) {
            group.foci.push_back(converted[i]);
            if (with_details) group.rows.push_back(i);
          }
          seen[rank] = true;
          if (!mask.contains(converted[i])) {
            findings.add(finding_in(experiment, Kind::outside_mask, shown(focus) + " is outside the mask", &focus));
          }
        }
        if (const auto twin = duplicates.add(experiments, sorted)) {
          findings.add(finding_in(experiment, Kind::duplicate_experiment,
                                  "it has the same foci as " + quote(experiments[*twin].name)));
        }
        if (with_details) group.details = std::make_shared<const Experiment>(std::move(experiment));
      });
  if (findings.count(Kind::repeated_focus) > 0) {
    findings.remark(keep_repeats ? "a focus repeated within an experiment counts each time"
                                 : "a focus repeated within an experiment counts once");
  }
  return {std::move(experiments), census};
}

std::size_t converted_foci(const Census& census, const SpaceConversion& conversion) {
  std::size_t moved = 0;
  for (const auto& [space, count] : census.foci_by_space) moved += conversion.converts(space) ? count : 0;
  return moved;
}

void remark_on_conversion(const Census& census, const SpaceConversion& conversion, Findings& findings,
                          std::string_view label) {
  const std::size_t moved = converted_foci(census, conversion);
  if (moved == 0) return;
  findings.remark(fmt::format("{}{} converted from {} to {} by {}", label, count_of(moved, "focus", "foci"),
                              space_name(conversion.target() == Space::mni ? Space::talairach : Space::mni),
                              space_name(conversion.target()), conversion.method()));
}

}  // namespace metavox
