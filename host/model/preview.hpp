#pragma once
// Images made small enough to draw.

#include "host/model/image.hpp"
#include "host/model/region.hpp"
#include "host/model/volume.hpp"

namespace metavox {

/// Joins cubes of voxels, so that at most about `most_voxels` are left. Each keeps the value furthest from zero, so no
/// peak and no small cluster is lost. NaN becomes 0.
class Pooling {
 public:
  Pooling(const Grid& fine, std::size_t most_voxels);

  /// The side of a cube, in voxels.
  [[nodiscard]] int factor() const { return factor_; }

  /// Values from a voxel on, along an axis, in steps of 1 or -1. Threads may add to different cubes.
  void add(Int3 first, int axis, int step, std::span<const float> values);

  /// Its axes are x, y and z, and it is cut to the voxels that are not zero, with one more on each side.
  [[nodiscard]] Image finish() &&;

 private:
  int factor_ = 1;
  std::array<std::vector<std::size_t>, 3> offsets_;
  Image image_;
};

Image preview(const Image& image, std::size_t most_voxels);
Image preview(const Mask& mask, const Volume& volume, std::size_t most_voxels, int threads);

/// The outer faces of a preview's voxels.
Box extent_of(const Grid& grid);

}  // namespace metavox
