#pragma once
// Masks and foci for the kernels' tests: the awkward cases by name, and random ones by seed.

#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/backend.hpp"

namespace metavox::test {

struct ScatterCase {
  struct Recipe {
    std::string name;
    Int3 size{22, 17, 19};
    double fill = 1;  ///< The share of the box's voxels in the mask, at random.
    int experiments = 6;
    int foci_each = 5;
    std::array<double, 3> sigma{1.93, 1.93, 1.93};  ///< In voxels; experiments are up to `spread` times wider.
    double spread = 1.2;
    double beyond = 0;  ///< How far outside the box foci may lie.
    bool on_centres = false;
    double threshold_in_peaks = 1.2;
    unsigned seed = 1;
    enum class Kernel {
      gaussian,
      sphere,
      weighted_sphere
    } kernel = Kernel::gaussian;  ///< A sphere's radius is 2.5 sigma.
    Connectivity connectivity = Connectivity::faces;
    int tfce_levels = 0;
  };

  explicit ScatterCase(const Recipe& recipe);

  [[nodiscard]] RelocationNull null(bool prune = true) const { return {domain, kernels, rule, 7, prune, heights}; }

  /// The foci at these voxels, with their offsets.
  [[nodiscard]] FocusKernels moved_to(const std::vector<Int3>& places) const;

  /// Of a map in the domain's order.
  template <class Values>
  [[nodiscard]] std::map<Int3, double> field_of(const Values& values) const {
    std::map<Int3, double> field;
    for (std::size_t i = 0; i < voxels.size(); ++i) field[voxels[i]] = values[i];
    return field;
  }

  std::vector<Int3> voxels;  ///< In the domain's order and coordinates.
  Domain domain;
  std::vector<ShapedFocus> foci;
  FocusKernels kernels;
  ClusterRule rule;
  std::vector<float> heights;
};

std::vector<ScatterCase::Recipe> scatter_recipes();

/// Spheres, wider connectivity and TFCE.
std::vector<ScatterCase::Recipe> variant_recipes();

std::vector<NullSummary> run_worker(const Backend& backend, const RelocationNull& null, std::size_t count,
                                    std::size_t batch = 1 << 20, std::uint64_t first = 0);

/// Calls check() with each instruction set of this CPU in force.
void for_each_instruction_set(const std::function<void()>& check);

inline std::ostream& operator<<(std::ostream& out, const ScatterCase::Recipe& recipe) { return out << recipe.name; }

}  // namespace metavox::test

namespace metavox {

std::ostream& operator<<(std::ostream& out, const NullSummary& summary);

}  // namespace metavox
