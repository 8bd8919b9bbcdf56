#pragma once
// Seeded tensors, and their files.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "host/factor/tensor.hpp"
#include "host/random.hpp"
#include "io/inputs/tensor_file.hpp"

namespace metavox::test {

inline Tensor noise_tensor(const TensorShape& shape, std::uint64_t seed,
                           Tensor::Order order = Tensor::Order::last_fastest) {
  Tensor tensor = Tensor::zeros(shape, order);
  Random random(seed, Stream::noise);
  for (float& value : tensor.values()) value = static_cast<float>(random.normal());
  return tensor;
}

inline std::string npy_of(const Tensor& tensor) {
  const std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': {}, 'shape': ({},), }}\n",
                  tensor.order == Tensor::Order::first_fastest ? "True" : "False", fmt::join(tensor.shape, ", "));
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(tensor.data.get()), tensor.values().size_bytes());
}

/// STEM_bold.nii.gz, with each voxel of STEM_mask.nii.gz standardized within each of the 12 runs, and 0 elsewhere.
inline Tensor standardized_haxby(const std::string& stem) {
  constexpr std::size_t length = 121;
  InputFiles files;
  Tensor scan = read_tensor(stem + "_bold.nii.gz", files, {}).tensor;
  const Tensor mask = read_tensor(stem + "_mask.nii.gz", files, {}).tensor;
  const std::size_t voxels = mask.values().size();
  for (std::size_t i = 0; i < 12 * voxels; ++i) {
    float* run = scan.data.get() + i / voxels * length * voxels + i % voxels;
    double mean = 0;
    double variance = 0;
    for (std::size_t t = 0; t < length; ++t) mean += double{run[t * voxels]} / length;
    for (std::size_t t = 0; t < length; ++t) variance += std::pow(run[t * voxels] - mean, 2) / length;
    for (std::size_t t = 0; t < length; ++t)
      run[t * voxels] =
          mask.values()[i % voxels] == 0 ? 0 : static_cast<float>((run[t * voxels] - mean) / std::sqrt(variance));
  }
  return scan;
}

/// 30 x 30 x 200 of unit noise, with a unit series in each of four boxes of 6 x 6. The first two correlate.
struct PlantedScan {
  static constexpr std::array<std::array<std::uint32_t, 2>, 5> corners{{{2, 2}, {20, 3}, {3, 20}, {21, 21}, {11, 11}}};

  /// The fifth holds no signal.
  static std::vector<std::uint32_t> box(std::size_t node, std::uint32_t shift) {
    std::vector<std::uint32_t> voxels;
    voxels.reserve(36);
    for (std::uint32_t i = 0; i < 36; ++i)
      voxels.push_back(corners[node][0] + shift + i % 6 + 30 * (corners[node][1] + shift + i / 6));
    return voxels;
  }

  PlantedScan() {
    std::array<double, 4> squares{};
    for (std::size_t t = 0; t < 200; ++t) {
      float* own = series.slice(t).data.get();
      own[1] = 0.8F * own[0] + 0.6F * own[1];
      for (std::size_t node = 0; node < 4; ++node) squares[node] += own[node] * own[node] / 200;
    }
    for (std::size_t t = 0; t < 200; ++t) {
      const float* own = series.slice(t).data.get();
      for (std::size_t node = 0; node < 4; ++node) {
        for (const std::uint32_t voxel : box(node, 0))
          scan.slice(t).values()[voxel] += static_cast<float>(own[node] / std::sqrt(squares[node]));
      }
    }
  }

  Tensor scan = noise_tensor({30, 30, 200}, 1, Tensor::Order::first_fastest);
  Tensor series = noise_tensor({200, 4}, 2);
};

}  // namespace metavox::test
