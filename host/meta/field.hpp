#pragma once
// The maps of ALE, MKDA and KDA.

#include <optional>

#include "host/model/foci_set.hpp"
#include "host/model/mask.hpp"
#include "kernels/backend.hpp"

namespace metavox {

enum class Method { ale, mkda, kda };

struct KernelChoice {
  [[nodiscard]] bool needs_subjects() const { return method == Method::ale ? !fwhm : weighted; }

  /// A Gaussian's standard deviation or a sphere's radius, in mm.
  [[nodiscard]] double width(int subjects) const;

  Method method = Method::ale;
  std::optional<double> fwhm{};  ///< One width in mm for all of ALE's experiments, in place of the one from N.
  double radius = 10;
  bool weighted = false;  ///< Whether MKDA weighs experiments by the root of N.
};

/// The kernel's standard deviation in mm for an experiment with this many subjects (Eickhoff et al. 2009).
double ale_sigma(int subjects);

/// A point's position in the voxels of a domain.
class DomainPlaces {
 public:
  DomainPlaces(const Grid& grid, const Domain& domain) : to_voxel_(grid.to_mm.inverse()), origin_(domain.origin) {}
  Vec3 operator()(const Vec3& mm) const;

 private:
  Affine to_voxel_;
  Int3 origin_;
};

/// The kernels of some experiments, on some of a grid's voxels. KDA's count each focus as an experiment.
struct PlacedKernels {
  PlacedKernels(const FociSet& experiments, const Grid& grid, std::span<const VoxelRun> runs,
                const KernelChoice& choice, int offset_steps = FocusKernels::exact_steps);

  /// What one focus adds nearby, in the field's units: half of a Gaussian's peak, or one sphere.
  [[nodiscard]] double focus_value() const { return kernels.peak_value / (kernels.are_spheres() ? 1 : 2); }

  Domain domain;
  FocusKernels kernels;
};

struct FociField : PlacedKernels {
  FociField(const FociSet& experiments, const Mask& mask, const KernelChoice& choice, int threads);

  /// Throws if no kernel reaches the mask.
  void require_reach() const;

  [[nodiscard]] FieldKind kind() const { return kernels.are_spheres() ? FieldKind::plain : FieldKind::hazard; }

  /// The ALE value or the count.
  [[nodiscard]] double statistic(std::size_t voxel) const {
    return ClusterRule{.kind = kind()}.statistic(values[voxel]);
  }

  std::vector<float> values;          ///< -log(1 - ALE), or the count, at each voxel of the mask.
  std::vector<std::uint32_t> starts;  ///< Each experiment's first focus, and their number.
};

/// The mass of each experiment's map in foci: less than their number where their kernels overlap.
std::vector<double> kernel_masses(const FociSet& experiments, const KernelChoice& choice, int threads);

}  // namespace metavox
