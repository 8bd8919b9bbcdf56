#include "host/model/image.hpp"

#include <cmath>
#include <limits>

#include "kernels/common/brick.hpp"

namespace metavox {

ImageSampler::ImageSampler(const Image& image, const SpaceConversion& conversion)
    : image_(image), to_voxel_(conversion.affine(image.grid.space).after(image.grid.to_mm).inverse()) {}

float ImageSampler::operator()(const Vec3& mm) const {
  const std::optional<Int3> voxel = image_.grid.nearest(to_voxel_(mm));
  return voxel ? image_.values[flat_index(*voxel, image_.grid.size)] : std::numeric_limits<float>::quiet_NaN();
}

std::vector<float> values_on(const Mask& mask, const Image& image, const SpaceConversion& conversion) {
  std::vector<float> values(mask.size());
  const ImageSampler value_at(image, conversion);
  const bool same_grid = image.grid.is_like(mask.grid()) && !conversion.converts(image.grid.space);
  mask.for_each([&](std::uint32_t number, const Int3& at) {
    values[number] = same_grid ? image.values[flat_index(at, image.grid.size)] : value_at(mask.grid().centre(at));
  });
  return values;
}

std::string Atlas::name_of(float label) const {
  const std::int64_t number = std::isnan(label) ? 0 : std::llround(label);
  if (number == 0) return "";
  const auto entry = names.find(number);
  return entry == names.end() ? std::to_string(number) : entry->second;
}

}  // namespace metavox
