#include "kernels/mixture.hpp"

#include <algorithm>

namespace metavox {

void MixtureProblem::add_row(std::size_t index, double sign, double* moments) const {
  std::array<double, max_features + 1> point{1};
  std::copy_n(row(index), features, &point[1]);
  for (int i = 0; i <= features; moments += ++i) {
    const double factor = sign * point[i];
    for (int j = 0; j <= i; ++j) moments[j] += factor * point[j];
  }
}

std::size_t MixtureProblem::equal_pairs(std::span<const Slot> labels) const {
  std::size_t count = 0;
  for (const Segment& segment : segments) {
    for (std::size_t i = segment.first; segment.colour == 1 && i < segment.end; ++i) {
      for (const std::uint32_t other : neighbours[i]) count += labels[other] == labels[i] ? 1 : 0;
    }
  }
  return count;
}

std::vector<float> MixtureProblem::columns(std::size_t stride) const {
  std::vector<float> turned(stride * features);
  for (std::size_t i = 0; i < rows(); ++i) {
    for (int j = 0; j < features; ++j) turned[j * stride + i] = row(i)[j];
  }
  return turned;
}

}  // namespace metavox
