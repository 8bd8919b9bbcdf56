#include "io/parcellation/volumes.hpp"

#include <algorithm>
#include <set>

#include "host/indices.hpp"
#include "host/strings.hpp"
#include "io/formats/nifti.hpp"

namespace metavox {
namespace {

constexpr std::size_t most_levels = 20;

Mask mask_of(const Grid& grid, std::span<const Int3> voxels) {
  std::vector<bool> is_seed(std::size_t{1} * grid.size[0] * grid.size[1] * grid.size[2]);
  for (const Int3& at : voxels) is_seed[flat_index(at, grid.size)] = true;
  return {grid, [&](int y, int z, std::span<std::uint8_t> inside) {
            for (int x = 0; x < grid.size[0]; ++x) inside[x] = is_seed[flat_index({x, y, z}, grid.size)] ? 1 : 0;
          }};
}

/// The observations at each voxel of a mask: one for each subject that has it.
class Votes {
 public:
  Votes(const Mask& mask, const Parcellation& found, std::span<const std::uint32_t> chosen) : found_(found) {
    SparseRows voxel_of{mask.size()};
    for (const std::uint32_t row : chosen) {
      voxel_of.add(*mask.find(found.features.observations.voxels[row]), 1);
      voxel_of.end_row();
    }
    by_voxel_ = voxel_of.transposed();
    for (std::uint32_t& index : by_voxel_.indices) index = chosen[index];
  }

  struct Winner {
    std::size_t label = 0;  ///< From 1; 0 if no subject has a profile there.
    double confidence = 0;  ///< The mean over all subjects there, of which those with another label give 0.
  };

  /// The most frequent of label_of(observation); of several, that with the most confidence.
  template <class LabelOf>
  [[nodiscard]] Winner winner(std::size_t voxel, LabelOf label_of) const {
    std::map<Slot, std::pair<std::size_t, double>> tally;
    for (const std::uint32_t row : at(voxel)) {
      auto& [count, confidence] = tally[label_of(row)];
      ++count;
      confidence += found_.parcels().confidence[row];
    }
    if (tally.empty()) return {};
    const auto best = std::ranges::max_element(tally, {}, [](const auto& entry) { return entry.second; });
    return {best->first + 1U, best->second.second / static_cast<double>(at(voxel).size())};
  }

  [[nodiscard]] Winner winner(std::size_t voxel) const {
    return winner(voxel, [&](std::uint32_t row) { return found_.parcels().labels[row]; });
  }

  [[nodiscard]] double share(std::size_t voxel, Slot parcel) const {
    const auto count = std::ranges::count(at(voxel), parcel, [&](auto row) { return found_.parcels().labels[row]; });
    return count > 0 ? static_cast<double>(count) / static_cast<double>(at(voxel).size()) : 0;
  }

 private:
  [[nodiscard]] std::span<const std::uint32_t> at(std::size_t voxel) const {
    return std::span(by_voxel_.indices)
        .subspan(by_voxel_.starts[voxel], by_voxel_.starts[voxel + 1] - by_voxel_.starts[voxel]);
  }

  const Parcellation& found_;
  SparseRows by_voxel_;
};

Result::Named<std::vector<Volume>> labels_and_confidence(const std::shared_ptr<const Votes>& votes) {
  return {{"labels",
           {Volume::of(Volume::Meaning::label, [votes](std::size_t voxel) { return votes->winner(voxel).label; })}},
          {"confidence", {Volume::of(Volume::Meaning::statistic, [votes](std::size_t voxel) {
             return votes->winner(voxel).confidence;
           })}}};
}

/// The subjects' names as far as they are safe in a file's name, or their numbers if that would confuse two.
std::vector<std::string> file_names(const Profiles& profiles) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Profiles::Subject& subject : profiles.subjects) {
    std::string& name = names.emplace_back(subject.name.substr(subject.name.starts_with("sub-") ? 4 : 0, 100));
    std::ranges::replace_if(name, [](char c) { return (c & 0x80) != 0 || !(is_letter(c) || is_digit(c)); }, '-');
    seen.insert(lower(name));
  }
  return seen.size() == names.size() ? names : numbered_targets(names.size());
}

}  // namespace

std::optional<Mask> group_mask(const Profiles& profiles) {
  const std::optional<Grid>& grid = profiles.subjects[0].grid;
  const auto shares_it = [&](const Profiles::Subject& own) { return own.grid && own.grid->is_like(*grid); };
  if (!grid || !std::ranges::all_of(profiles.subjects, shares_it)) return std::nullopt;
  return mask_of(*grid, profiles.voxels);
}

void add_group_volumes(Result& result, const Parcellation& found, const Profiles& profiles) {
  std::vector<std::uint32_t> all = count_to(found.features.rows.size());
  const auto votes = std::make_shared<const Votes>(*result.mask, found, all);
  std::ranges::move(labels_and_confidence(votes), std::back_inserter(result.volumes));
  std::vector<Volume> levels;
  for (std::size_t count = 1; count <= std::min(most_levels, found.separations.size()); ++count) {
    levels.push_back(
        Volume::of(Volume::Meaning::label, [votes, &found, parcel_of = found.hierarchy.cut(count)](std::size_t voxel) {
          return votes->winner(voxel, [&](std::uint32_t row) { return parcel_of[found.components.labels[row]]; }).label;
        }));
  }
  result.volumes.emplace_back("hierarchy", std::move(levels));
  if (profiles.subjects.size() == 1) return;
  std::vector<Volume> shares;
  shares.reserve(found.parcels().stability.size());
  for (std::size_t parcel = 0; parcel < found.parcels().stability.size(); ++parcel)
    shares.push_back(Volume::of(Volume::Meaning::statistic,
                                [votes, parcel](std::size_t voxel) { return votes->share(voxel, parcel); }));
  result.volumes.emplace_back("frequency", std::move(shares));
}

void write_subject_volumes(const Path& folder, const Parcellation& found, const Profiles& profiles, Result& result,
                           int threads) {
  if (profiles.subjects.size() == 1 || profiles.voxels.empty()) return;
  const Observations& observations = found.features.observations;
  std::vector<std::vector<std::uint32_t>> rows(profiles.subjects.size());
  for (std::uint32_t row = 0; row < observations.rows(); ++row) rows[observations.subject_of[row]].push_back(row);
  const std::vector<std::string> names = file_names(profiles);
  for (std::size_t subject = 0; subject < rows.size(); ++subject) {
    const Mask mask = mask_of(*profiles.subjects[subject].grid, observations.some(rows[subject]).voxels);
    for (const auto& [kind, volumes] :
         labels_and_confidence(std::make_shared<const Votes>(mask, found, rows[subject]))) {
      const std::string name = "sub-" + names[subject] + "_" + kind + ".nii.gz";
      write_volumes(folder / name, mask, volumes, threads);
      result.record["files"].push_back(name);
    }
  }
}

}  // namespace metavox
