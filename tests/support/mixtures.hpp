#pragma once
// Small problems for the samplers of mixtures, and the measures by which partitions are compared.

#include <map>
#include <random>

#include "host/parcellation/model.hpp"

namespace metavox::test {

/// Hubert and Arabie's index, from the counts of pairs.
template <class A, class B>
double adjusted_rand(const std::vector<A>& a, const std::vector<B>& b) {
  std::map<std::pair<A, B>, double> both;
  std::map<A, double> first;
  std::map<B, double> second;
  for (std::size_t i = 0; i < a.size(); ++i) ++both[{a[i], b.at(i)}], ++first[a[i]], ++second[b[i]];
  const auto pairs = [](const auto& counts) {
    double sum = 0;
    for (const auto& entry : counts) sum += entry.second * (entry.second - 1) / 2;
    return sum;
  };
  const double expected = pairs(first) * pairs(second) / (0.5 * a.size() * (a.size() - 1.0));
  return (pairs(both) - expected) / ((pairs(first) + pairs(second)) / 2 - expected);
}

/// Slabs along y of a box that is 7 by 5 across x and z. Slab k has its mean on axis k, and unit noise.
struct Planted {
  Planted(std::size_t rows, int features, int slabs, std::size_t subjects, double distance, unsigned seed)
      : observations{features, subjects} {
    std::mt19937 engine(seed);
    std::normal_distribution<double> noise;
    const double height = distance / std::sqrt(2.0);
    const double scale = 1 / std::sqrt(1 + height * height / slabs);
    for (std::uint32_t subject = 0; subject < subjects; ++subject) {
      for (int row = 0; row < static_cast<int>(rows); ++row) {
        const int slab = truth.emplace_back(static_cast<int>(1.0 * row * slabs / rows));
        for (int i = 0; i < features; ++i)
          observations.values.push_back(static_cast<float>(scale * (noise(engine) + (i == slab ? height : 0))));
        observations.subject_of.push_back(subject);
        observations.voxels.push_back({row % 7, row / 35, row / 7 % 5});
      }
    }
  }

  Observations observations;
  std::vector<int> truth;
};

}  // namespace metavox::test
