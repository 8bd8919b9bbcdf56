#include "tests/support/scatter_cases.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

namespace metavox {

std::ostream& operator<<(std::ostream& out, const NullSummary& summary) {
  return out << std::hexfloat << summary.max_value << " " << summary.max_size << " " << summary.max_mass << " "
             << summary.max_tfce;
}

}  // namespace metavox

namespace metavox::test {
namespace {

using Recipe = ScatterCase::Recipe;

/// Both corners are always in, so that the domain's box is the recipe's.
std::vector<Int3> random_voxels(const Recipe& recipe) {
  std::mt19937 random(recipe.seed);
  std::vector<Int3> voxels;
  const int count = recipe.size[0] * recipe.size[1] * recipe.size[2];
  for (int flat = 0; flat < count; ++flat) {
    if (std::bernoulli_distribution(recipe.fill)(random) || flat == 0 || flat == count - 1) {
      voxels.push_back(from_flat_index(flat, recipe.size));
    }
  }
  return voxels;
}

std::vector<VoxelRun> runs_of(const std::vector<Int3>& voxels) {
  std::vector<VoxelRun> runs;
  for (std::uint32_t i = 0; i < voxels.size(); ++i) {
    const auto [x, y, z] = voxels[i];
    if (i == 0 || voxels[i - 1] != Int3{x - 1, y, z}) {
      runs.push_back({i, 0, static_cast<std::uint16_t>(x + 3), static_cast<std::uint16_t>(y + 1),
                      static_cast<std::uint16_t>(z + 2)});
    }
    ++runs.back().length;
  }
  return runs;
}

std::vector<ShapedFocus> random_foci(const Recipe& recipe) {
  std::mt19937 random(recipe.seed + 1000);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  std::vector<ShapedFocus> foci;
  for (int experiment = 0; experiment < recipe.experiments; ++experiment) {
    const double width = between(1, recipe.spread);
    for (int i = 0; i < recipe.foci_each; ++i) {
      ShapedFocus& focus = foci.emplace_back(ShapedFocus{{}, {}, static_cast<std::uint32_t>(experiment)});
      for (int axis = 0; axis < 3; ++axis) {
        const double position = between(-recipe.beyond, recipe.size[axis] - 1 + recipe.beyond);
        focus.position[axis] = recipe.on_centres ? std::round(position) : position;
        focus.width[axis] = recipe.sigma[axis] * width * (recipe.kernel == Recipe::Kernel::gaussian ? 1 : 2.5);
      }
    }
  }
  return foci;
}

std::vector<float> sphere_weights(const Recipe& recipe) {
  std::vector<float> weights(recipe.kernel == Recipe::Kernel::gaussian ? 0 : recipe.experiments, 1);
  for (std::size_t i = 0; recipe.kernel == Recipe::Kernel::weighted_sphere && i < weights.size(); ++i)
    weights[i] += static_cast<float>(i * 37 % 100) / 2048;
  return weights;
}

}  // namespace

ScatterCase::ScatterCase(const Recipe& recipe)
    : voxels(random_voxels(recipe)),
      domain(runs_of(voxels)),
      foci(random_foci(recipe)),
      kernels(foci, FocusKernels::exact_steps, sphere_weights(recipe)),
      rule{static_cast<float>(recipe.threshold_in_peaks * kernels.peak_value), 0x1p40,
           kernels.are_spheres() ? FieldKind::plain : FieldKind::hazard, recipe.connectivity} {
  for (int level = 0; level < recipe.tfce_levels; ++level)
    heights.push_back(2 * rule.threshold * static_cast<float>(level) / static_cast<float>(recipe.tfce_levels));
}

FocusKernels ScatterCase::moved_to(const std::vector<Int3>& places) const {
  std::vector<ShapedFocus> moved = foci;
  for (std::size_t i = 0; i < moved.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      moved[i].position[axis] += places[i][axis] - std::floor(moved[i].position[axis] + 0.5);
  }
  return FocusKernels(moved, FocusKernels::exact_steps, kernels.sphere_weights);
}

std::vector<Recipe> variant_recipes() {
  using enum Recipe::Kernel;
  using enum Connectivity;
  return {
      {.name = "Spheres", .kernel = sphere},
      {.name = "SpheresThroughVoxelCentres",
       .sigma = {2, 2, 2},
       .spread = 1,
       .on_centres = true,
       .threshold_in_peaks = 2,
       .kernel = sphere,
       .tfce_levels = 4},
      {.name = "SpheresBeyondTheEdge", .size = {9, 10, 7}, .beyond = 8, .threshold_in_peaks = 0, .kernel = sphere},
      {.name = "TinySpheres",
       .sigma = {0.36, 0.36, 0.36},
       .threshold_in_peaks = 0,
       .kernel = sphere,
       .connectivity = corners},
      {.name = "SpheresWiderThanTheMask", .size = {6, 9, 5}, .sigma = {9, 5, 1}, .kernel = sphere},
      {.name = "SpheresBelowTheThreshold", .threshold_in_peaks = 500, .kernel = sphere},
      {.name = "MoreSpheresThanAByteCounts",
       .size = {7, 6, 5},
       .experiments = 700,
       .foci_each = 1,
       .spread = 1,
       .on_centres = true,
       .threshold_in_peaks = 500,
       .kernel = sphere,
       .tfce_levels = 5},
      {.name = "WeightedSpheres", .fill = 0.7, .kernel = weighted_sphere, .connectivity = edges},
      {.name = "MoreWeightThanTwoBytesCount",
       .size = {7, 6, 5},
       .experiments = 60,
       .foci_each = 2,
       .threshold_in_peaks = 50,
       .kernel = weighted_sphere},
      {.name = "EdgesOfASparseMask",
       .size = {13, 14, 12},
       .fill = 0.16,
       .threshold_in_peaks = 0.2,
       .connectivity = edges,
       .tfce_levels = 6},
      {.name = "CornersOfASparseMask",
       .size = {13, 14, 12},
       .fill = 0.12,
       .threshold_in_peaks = 0.2,
       .connectivity = corners,
       .tfce_levels = 6},
      {.name = "FacesOfASparseMask", .size = {13, 14, 12}, .fill = 0.4, .tfce_levels = 9},
      {.name = "MoreLevelsThanLanes", .size = {11, 9, 10}, .tfce_levels = 70},
      {.name = "TfceOfOneVoxel", .size = {1, 1, 1}, .tfce_levels = 3},
  };
}

std::vector<Recipe> scatter_recipes() {
  std::vector<Recipe> recipes{
      {.name = "Typical"},
      {.name = "FociOnCentres", .on_centres = true},
      {.name = "OneExperiment", .experiments = 1, .threshold_in_peaks = 0.5},
      {.name = "OneFocus", .experiments = 1, .foci_each = 1, .threshold_in_peaks = 0.3},
      {.name = "FociOnTheEdgeAndBeyond", .size = {9, 10, 7}, .beyond = 14, .on_centres = true},
      {.name = "SevenHundredFociInOneExperiment", .experiments = 1, .foci_each = 700, .threshold_in_peaks = 0.9},
      {.name = "MoreFociThanAWarpListsAtOnce",
       .size = {11, 9, 10},
       .experiments = 300,
       .foci_each = 4,
       .threshold_in_peaks = 112},
      {.name = "OneSubject", .sigma = {4.05, 4.05, 4.05}, .threshold_in_peaks = 2.5},
      {.name = "NarrowAndWideKernels", .spread = 3, .threshold_in_peaks = 0.6},
      {.name = "FineGrid", .size = {37, 33, 30}, .experiments = 3, .foci_each = 2, .sigma = {7.7, 7.7, 7.7}},
      {.name = "KnotsBetweenVoxels", .sigma = {1.2, 1.25, 1.6}, .threshold_in_peaks = 0.8},
      {.name = "CoarseGrid", .sigma = {0.46, 0.46, 0.46}, .threshold_in_peaks = 0.1},
      {.name = "SlabVoxels", .sigma = {3.9, 2.6, 0.1}, .threshold_in_peaks = 0.2},
      {.name = "MaskOfOneVoxel", .size = {1, 1, 1}},
      {.name = "MaskOfAFewVoxels", .fill = 0.0005},
      {.name = "ManyPiecesInABrick", .fill = 0.35, .threshold_in_peaks = 0.3},
      {.name = "NoClusterAtAll", .threshold_in_peaks = 7},
      {.name = "ThresholdFarAboveTheField", .threshold_in_peaks = 1e4},
      {.name = "ClusterFillsTheMask", .size = {9, 9, 9}, .foci_each = 20, .threshold_in_peaks = 0},
  };
  for (unsigned seed = 2; seed < 22; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    recipes.push_back({"Random" + std::to_string(seed),
                       {up_to(30), up_to(30), up_to(30)},
                       between(0.3, 1),
                       up_to(12),
                       up_to(12),
                       {between(0.5, 5), between(0.5, 5), between(0.5, 5)},
                       between(1, 2),
                       between(0, 5),
                       seed % 2 == 0,
                       between(0.1, 2.5),
                       seed});
  }
  return recipes;
}

std::vector<NullSummary> run_worker(const Backend& backend, const RelocationNull& null, std::size_t count,
                                    std::size_t batch, std::uint64_t first) {
  std::vector<NullSummary> summaries(count, {-1, 0xCDCDCDCD, 0xCDCDCDCD});
  const NullWorkers workers = backend.workers(null);
  for (std::size_t done = 0; done < count; done += batch) {
    workers.front()->run(first + done, std::span(summaries).subspan(done, std::min(batch, count - done)));
  }
  return summaries;
}

void for_each_instruction_set(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace metavox::test
