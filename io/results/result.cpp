#include "io/results/result.hpp"

namespace metavox {

void add_foci(Result& result, const FociSet& experiments, const std::string& group) {
  const auto groups =
      std::ranges::count_if(result.arrays, [](const auto& own) { return own.first.ends_with("/foci"); });
  std::vector<Vec3> foci;
  for (const FociGroup& experiment : experiments)
    foci.insert(foci.end(), experiment.foci.begin(), experiment.foci.end());
  const std::string path = "groups/" + std::to_string(groups + 1);
  result.arrays.emplace_back(path, Table{{{"name", std::vector{group}}}});
  add_places(result.arrays.emplace_back(path + "/foci", Table()).second, "", foci, std::identity());
}

}  // namespace metavox
