#pragma once

#include "host/inference/inference.hpp"
#include "host/model/image.hpp"
#include "io/results/result.hpp"

namespace metavox {

using VoxelValue = std::function<double(std::size_t voxel)>;

/// A test's maps. Without `z`, the thresholded map is of the statistic.
struct TestMaps {
  VoxelValue stat, z{};
  bool has_directions = false;
};

/// What the files of a test need beside its result.
struct Layout {
  [[nodiscard]] std::string label_at(const Vec3& mm) const {
    return atlas.name_of(ImageSampler(atlas.labels, conversion)(mm));
  }

  const Mask& mask;
  InferenceOptions options;
  Atlas atlas;
  SpaceConversion conversion;
};

/// Adds the thresholded map, the labels, and the tables of clusters and of their peaks. With `monte_carlo_sides`, the
/// p-values are from permutations, and get their intervals.
void add_survivors(Result& result, const Survivors& survivors, const TestMaps& maps, const Layout& layout,
                   int monte_carlo_sides = 0);

/// Appends a column to the table of clusters.
void add_to_clusters(Result& result, Table::Column added);

}  // namespace metavox
