#pragma once

#include <span>
#include <vector>

#include "kernels/common/scatter.hpp"

namespace metavox {

/// An axis-aligned Gaussian or sphere, in voxels of a Domain. Foci come in the order of their experiments.
struct ShapedFocus {
  std::array<double, 3> position;
  std::array<double, 3> width;  ///< Sigma, or the radius.
  std::uint32_t experiment;
};

/// Along one axis. A focus on the face between two voxels belongs to the upper one.
int nearest_voxel(double position);

/// The modelled activation at a focus's own position.
double peak_activation(const std::array<double, 3>& sigma);

/// The hazard series converges too slowly for a peak above this.
inline constexpr double activation_limit = 0.99;

/// The widest sphere, in voxels.
inline constexpr double max_sphere_radius = 100;

/// The tables of a set of foci; Gaussians are cut at 4 sigma. Foci with the same width and offset share them.
struct FocusKernels {
  /// Even exact offsets lose their last bits, which hold only the rounding of the grid's affine.
  static constexpr int exact_steps = 1 << 24;

  struct Shape {
    double width, offset;
  };

  /// Offsets are rounded to `steps` in a voxel. With a weight for each experiment, the foci are spheres.
  explicit FocusKernels(std::span<const ShapedFocus> shaped, int steps = exact_steps,
                        std::vector<float> weights_of_spheres = {});

  [[nodiscard]] bool are_spheres() const { return !sphere_weights.empty(); }
  [[nodiscard]] std::uint32_t experiments() const { return foci.back().experiment + 1; }

  /// The number of different kernels in three dimensions.
  [[nodiscard]] std::size_t distinct_kernels() const;

  [[nodiscard]] HazardSeries series() const {
    return {series_coefficients.data(), static_cast<int>(series_coefficients.size()), series_scale};
  }

  /// A factor by which a sum of activations, in any order of rounding, bounds the computed field.
  [[nodiscard]] float bound_factor() const;

  std::vector<float> weights;
  std::vector<AxisKernel> axes;
  std::vector<Shape> shapes;  ///< One for each of `axes`.
  std::vector<FocusKernel> foci;
  std::vector<Int3> home;             ///< The voxel nearest to each focus. It may lie outside the domain.
  std::vector<float> sphere_weights;  ///< Multiples of the unit, at most 2^12 of it each and 2^24 in all.
  float sphere_unit = 1;              ///< A power of two.
  std::vector<float> series_coefficients;
  float series_scale = 0;
  double peak = 0;        ///< No activation is greater.
  double peak_value = 0;  ///< The most that one experiment adds to the field: -log(1 - peak), or a weight.
};

}  // namespace metavox
