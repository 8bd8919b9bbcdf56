#pragma once

#include "host/model/space.hpp"
#include "kernels/common/portable.hpp"

namespace metavox {

/// Voxels in the canonical orientation: the axes run as nearly as possible right, forward and up. Results
/// therefore do not depend on how a file stores its mask.
struct Grid {
  static constexpr int max_side = 4096;

  /// Turns a file's grid to the canonical orientation, and remembers the way back.
  static Grid from_file(const Int3& file_size, const Affine& file_to_mm, Space space);

  [[nodiscard]] Vec3 spacing() const;
  [[nodiscard]] double voxel_volume() const;
  [[nodiscard]] Vec3 centre(const Int3& voxel) const { return to_mm({1.0 * voxel[0], 1.0 * voxel[1], 1.0 * voxel[2]}); }

  /// The voxel nearest to a position given in voxels, if the grid has it.
  [[nodiscard]] std::optional<Int3> nearest(const Vec3& position) const {
    // A point on the face between two voxels goes to the upper one, whichever way the affine rounded.
    constexpr double half = 0.5 + 1e-6;
    Int3 voxel{};
    for (int axis = 0; axis < 3; ++axis) {
      const double shifted = position[axis] + half;
      if (!(shifted >= 0 && shifted < size[axis])) return std::nullopt;
      voxel[axis] = static_cast<int>(shifted);
    }
    return voxel;
  }

  /// Whether their voxels are the same, but for the rounding of a header.
  [[nodiscard]] bool is_like(const Grid& other) const;

  /// Whether the axes are at right angles, without which no kernel separates.
  [[nodiscard]] bool is_rectangular() const;

  [[nodiscard]] Int3 file_size() const;
  [[nodiscard]] Affine file_to_mm() const;

  /// A voxel's place in the file's array is start + strides . voxel.
  struct FileLayout {
    std::int64_t start;
    std::array<std::int64_t, 3> strides;

    [[nodiscard]] std::int64_t operator()(int x, int y, int z) const {
      return start + x * strides[0] + y * strides[1] + z * strides[2];
    }
  };
  [[nodiscard]] FileLayout file_layout() const;

  Int3 size{};
  Affine to_mm{};
  Space space = Space::mni;
  Int3 file_axis{0, 1, 2};        ///< The file's axis for each of ours.
  std::array<bool, 3> flipped{};  ///< Whether the file runs the other way along each of ours.
};

}  // namespace metavox
