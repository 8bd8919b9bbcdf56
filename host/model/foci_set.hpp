#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "host/model/affine.hpp"

namespace metavox {

inline constexpr double fwhm_per_sigma = 2.3548200450309493;  // sqrt(8 ln 2)

struct Experiment;

/// An experiment as methods take it: at least one focus, all in the output space.
struct FociGroup {
  /// The same with only the foci whose index passes a test.
  template <class Keep>
  [[nodiscard]] FociGroup where(Keep keep) const {
    FociGroup kept{name, subjects, {}, study, origins, details};
    for (std::size_t i = 0; i < foci.size(); ++i) {
      if (!keep(i)) continue;
      kept.foci.push_back(foci[i]);
      if (details) kept.rows.push_back(rows[i]);
    }
    return kept;
  }

  std::string name;
  int subjects = 0;  ///< 0 only if the method needs none.
  std::vector<Vec3> foci;
  std::string study{};                   ///< Empty if it is a study of its own.
  std::vector<std::uint32_t> origins{};  ///< As in Experiment.

  // Only where a method asks for them: the experiment as reported, and each focus's index there.
  std::shared_ptr<const Experiment> details{};
  std::vector<std::uint32_t> rows{};
};

using FociSet = std::vector<FociGroup>;

/// Of FociGroups or of Experiments.
template <class Group>
std::size_t count_foci(const std::vector<Group>& groups) {
  std::size_t count = 0;
  for (const Group& group : groups) count += group.foci.size();
  return count;
}

}  // namespace metavox
