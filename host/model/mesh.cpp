#include "host/model/mesh.hpp"

#include <cmath>
#include <utility>

namespace metavox {
namespace {

/// The mean of the places where a cell's edges cross the level, from its first corner.
Vec3 crossing_in(const std::array<float, 8>& corners, float level) {
  Vec3 sum{};
  int count = 0;
  for (int from = 0; from < 8; ++from) {
    for (int axis = 0; axis < 3; ++axis) {
      const int to = from | 1 << axis;
      if ((corners[from] > level) == (corners[to] > level)) continue;
      Vec3 at{1.0 * (from & 1), 1.0 * (from >> 1 & 1), 1.0 * (from >> 2)};
      const double share = (1.0 * level - corners[from]) / (1.0 * corners[to] - corners[from]);
      at[axis] = std::isfinite(share) ? share : 0.5;
      sum = moved(sum, at);
      ++count;
    }
  }
  return moved({}, sum, 1.0 / count);
}

}  // namespace

Vec3 direction_of(const Vec3& vector) {
  const double square = dot(vector, vector);
  return square > 0 ? moved({}, vector, 1 / std::sqrt(square)) : Vec3{0, 0, 1};
}

std::vector<Vec3> Mesh::normals() const {
  std::vector<Vec3> sums(points.size());
  for (const auto& corners : triangles) {
    const Vec3& first = points[corners[0]];
    const Vec3 area =
        cross(metavox::moved(points[corners[1]], first, -1), metavox::moved(points[corners[2]], first, -1));
    for (const std::uint32_t corner : corners) sums[corner] = metavox::moved(sums[corner], area);
  }
  for (Vec3& sum : sums) sum = direction_of(sum);
  return sums;
}

std::vector<Vec3> Mesh::pulls() const {
  std::vector<Vec3> sums(points.size());
  std::vector<int> counts(points.size());
  for (const auto& corners : triangles) {
    for (int i = 0; i < 3; ++i) {
      sums[corners[i]] = metavox::moved(sums[corners[i]], points[corners[(i + 1) % 3]]);
      ++counts[corners[i]];
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (counts[i] > 0) sums[i] = metavox::moved(metavox::moved({}, points[i], -1), sums[i], 1.0 / counts[i]);
  }
  return sums;
}

Mesh Mesh::moved(const Affine& affine) const {
  Mesh other = *this;
  for (Vec3& point : other.points) point = affine(point);
  if (affine.determinant() >= 0) return other;
  for (auto& corners : other.triangles) std::swap(corners[0], corners[1]);
  return other;
}

Mesh isosurface(const Image& image, float level) {
  const Int3& size = image.grid.size;
  const std::array<std::size_t, 3> strides{1, std::size_t{1} * size[0], std::size_t{1} * size[0] * size[1]};
  std::vector<std::uint32_t> point_of_cell(image.values.size());
  Mesh mesh;
  const auto visit = [&](const Int3& at, std::size_t cell) {
    std::array<float, 8> corners{};
    int inside = 0;
    for (int i = 0; i < 8; ++i) {
      corners[i] = image.values[cell + (i & 1) + (i >> 1 & 1) * strides[1] + (i >> 2) * strides[2]];
      inside += corners[i] > level ? 1 : 0;
    }
    if (inside % 8 == 0) return;
    point_of_cell[cell] = mesh.points.size();
    mesh.points.push_back(
        image.grid.to_mm(moved({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]}, crossing_in(corners, level))));
    // An edge that crosses the level is ringed by four cells, of which this is the last.
    for (int axis = 0; axis < 3; ++axis) {
      int u = (axis + 1) % 3;
      int v = (axis + 2) % 3;
      if ((corners[0] > level) == (corners[1 << axis] > level) || at[u] == 0 || at[v] == 0) continue;
      if (corners[0] <= level) std::swap(u, v);
      const std::uint32_t across = point_of_cell[cell - strides[u] - strides[v]];
      mesh.triangles.push_back({point_of_cell[cell], point_of_cell[cell - strides[u]], across});
      mesh.triangles.push_back({point_of_cell[cell], across, point_of_cell[cell - strides[v]]});
    }
  };
  for (int z = 0; z + 1 < size[2]; ++z) {
    for (int y = 0; y + 1 < size[1]; ++y) {
      for (int x = 0; x + 1 < size[0]; ++x) visit({x, y, z}, x + y * strides[1] + z * strides[2]);
    }
  }
  return mesh;
}

void smooth(Mesh& mesh, int rounds) {
  for (int step = 0; step < 2 * rounds; ++step) {
    const std::vector<Vec3> pulls = mesh.pulls();
    for (std::size_t i = 0; i < pulls.size(); ++i)
      mesh.points[i] = moved(mesh.points[i], pulls[i], step % 2 == 0 ? 0.5 : -0.53);
  }
}

Mesh sphere(int splits) {
  Mesh mesh{{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}},
            {{0, 2, 4}, {2, 1, 4}, {1, 3, 4}, {3, 0, 4}, {2, 0, 5}, {1, 2, 5}, {3, 1, 5}, {0, 3, 5}}};
  for (int round = 0; round < splits; ++round) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> middles;
    const auto middle = [&](std::uint32_t a, std::uint32_t b) {
      const auto [entry, is_new] = middles.try_emplace(std::minmax(a, b), mesh.points.size());
      if (is_new) mesh.points.push_back(direction_of(moved(mesh.points[a], mesh.points[b])));
      return entry->second;
    };
    for (const auto& [a, b, c] : std::exchange(mesh.triangles, {})) {
      const std::array m{middle(a, b), middle(b, c), middle(c, a)};
      mesh.triangles.insert(mesh.triangles.end(), {{a, m[0], m[2]}, {b, m[1], m[0]}, {c, m[2], m[1]}, m});
    }
  }
  return mesh;
}

}  // namespace metavox
