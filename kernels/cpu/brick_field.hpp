#pragma once

#include <span>
#include <vector>

#include "kernels/cpu/slab_index.hpp"
#include "kernels/domain.hpp"
#include "kernels/focus_kernels.hpp"

namespace metavox {

/// Foci with separable kernels, at given voxels.
class FocusIndex : public SlabIndex {
 public:
  FocusIndex(const Domain& domain, const FocusKernels& kernels) : SlabIndex(domain.bricks), kernels_(kernels) {}

  /// Puts foci first, first + 1, ... at these voxels, in place of any earlier ones.
  void place(std::size_t first, std::span<const Int3> voxels);

  [[nodiscard]] const FocusKernels& kernels() const { return kernels_; }
  [[nodiscard]] std::span<const PlacedFocus> foci() const { return foci_; }

 private:
  const FocusKernels& kernels_;
  std::vector<PlacedFocus> foci_;
};

/// A brick's exact hazards, or counts of spheres, for one thread.
class BrickField {
 public:
  /// Computes the voxels of `wanted`. Returns false, having computed nothing, if no
  /// focus reaches the brick.
  bool evaluate(const FocusIndex& index, const Int3& brick, BrickBits wanted);

  /// Calls visit(experiment) with the field of each experiment alone that reaches the brick.
  template <class Visit>
  void for_each_experiment(const FocusIndex& index, const Int3& brick, BrickBits wanted, Visit visit) {
    for (std::span<const std::uint32_t> rest = index.nearby(brick, nearby_); !rest.empty();) {
      const std::uint32_t experiment = index.foci()[rest[0]].experiment;
      std::size_t count = 1;
      while (count < rest.size() && index.foci()[rest[count]].experiment == experiment) ++count;
      evaluate(index, rest.first(count), brick, wanted);
      visit(experiment);
      rest = rest.subspan(count);
    }
  }

  /// Of the last brick evaluated. Zero outside the wanted voxels.
  [[nodiscard]] const BrickValues& values() const { return values_; }
  [[nodiscard]] float max() const { return max_; }

 private:
  void evaluate(const FocusIndex& index, std::span<const std::uint32_t> foci, const Int3& brick, BrickBits wanted);

  alignas(64) BrickValues values_{};
  float max_ = 0;
  std::vector<std::uint32_t> nearby_;
};

BrickBits voxels_above(const BrickValues& values, float threshold);

/// The voxels of a brick that lie in a sphere whose tables reach it.
BrickBits voxels_inside(const FocusKernels& kernels, const PlacedFocus& focus, const Int3& brick);

}  // namespace metavox
