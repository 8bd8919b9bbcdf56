#pragma once

#include "host/model/image.hpp"

namespace metavox {

/// Triangles run anticlockwise, seen from outside.
struct Mesh {
  /// Of unit length, for each point.
  [[nodiscard]] std::vector<Vec3> normals() const;

  /// For each point, the way to the mean of its neighbours.
  [[nodiscard]] std::vector<Vec3> pulls() const;

  [[nodiscard]] Mesh moved(const Affine& affine) const;

  std::vector<Vec3> points;
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

/// The closed surface of the voxels whose value exceeds `level`, by surface nets. The image's border must lie below it.
Mesh isosurface(const Image& image, float level);

/// Takes the steps of voxels out, by Taubin's method, which hardly shrinks.
void smooth(Mesh& mesh, int rounds);

/// Of radius 1: an octahedron whose faces are split in four so many times.
Mesh sphere(int splits);

inline Vec3 moved(const Vec3& from, const Vec3& by, double times = 1) {
  return {from[0] + times * by[0], from[1] + times * by[1], from[2] + times * by[2]};
}

inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// Upward for a vector without length.
Vec3 direction_of(const Vec3& vector);

}  // namespace metavox
