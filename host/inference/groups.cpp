#include "host/inference/groups.hpp"

#include <algorithm>
#include <set>

#include "host/random.hpp"
#include "host/strings.hpp"

namespace metavox {

std::array<std::vector<bool>, 2> find_overlap(const FociSet& a, const FociSet& b) {
  // Unrelated experiments do share one or two rounded coordinates by chance.
  const auto identity = [](const FociGroup& experiment, bool by_id) {
    constexpr std::size_t shortest_id = 5;
    const bool has_id = experiment.study.size() >= shortest_id && std::ranges::all_of(experiment.study, is_digit);
    std::vector<Vec3> foci = by_id && has_id ? std::vector<Vec3>() : experiment.foci;
    std::ranges::sort(foci);
    return std::pair(foci.size() < 3 ? experiment.name : "", foci);
  };
  const auto found_in = [&](const FociSet& own, const FociSet& other) {
    std::set<std::pair<std::string, std::vector<Vec3>>> known;
    for (const FociGroup& experiment : other) known.insert({identity(experiment, false), identity(experiment, true)});
    std::vector<bool> found;
    for (const FociGroup& experiment : own)
      found.push_back(known.contains(identity(experiment, false)) || known.contains(identity(experiment, true)));
    return found;
  };
  return {found_in(a, b), found_in(b, a)};
}

std::vector<float> subsample_stability(const FociSet& a, const FociSet& b, std::size_t repeats, std::uint64_t seed,
                                       const std::function<Survivors(const FociSet&, const FociSet&)>& test) {
  if (a.size() == b.size()) repeats = 1;  // There is only one subsample.
  std::vector<float> shares;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    FociSet cut = a.size() > b.size() ? a : b;
    const std::size_t size = std::min(a.size(), b.size());
    if (cut.size() > size) Random(seed, Stream::subsample, repeat).choose(std::span(cut), size);
    cut.resize(size);
    const Survivors found = a.size() > b.size() ? test(cut, b) : test(a, cut);
    shares.resize(found.labels.size());
    for (std::size_t voxel = 0; voxel < shares.size(); ++voxel) {
      if (found.labels[voxel] > 0) shares[voxel] += static_cast<float>(found.clusters[found.labels[voxel] - 1].sign);
    }
  }
  for (float& share : shares) share /= static_cast<float>(repeats);
  return shares;
}

}  // namespace metavox
