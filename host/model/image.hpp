#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/model/mask.hpp"

namespace metavox {

/// A value for every voxel of a grid, x fastest.
struct Image {
  Grid grid;
  std::vector<float> values;
};

/// Reads an image, which must outlive it, at points of the output space.
class ImageSampler {
 public:
  ImageSampler(const Image& image, const SpaceConversion& conversion);

  /// The nearest voxel's value, or NaN outside the image.
  float operator()(const Vec3& mm) const;

 private:
  const Image& image_;
  Affine to_voxel_;
};

/// The same at each voxel of a mask.
std::vector<float> values_on(const Mask& mask, const Image& image, const SpaceConversion& conversion);

struct Atlas {
  /// Empty for label 0 and outside the image. A label without a name is given as its number.
  [[nodiscard]] std::string name_of(float label) const;

  Image labels;
  std::map<std::int64_t, std::string> names;
};

}  // namespace metavox
