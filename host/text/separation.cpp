#include "host/text/separation.hpp"

#include <libqhull_r/libqhull_r.h>

#include <Eigen/LU>
#include <algorithm>
#include <cstdio>
#include <memory>

namespace metavox {
namespace {

/// The indices of the hull's corners; none if the points have no volume.
std::vector<int> corners_of(std::vector<Vec3>& points) {
  static const std::unique_ptr<std::FILE, int (*)(std::FILE*)> unheard(std::fopen("/dev/null", "w"), std::fclose);
  const auto hull = std::make_unique<qhT>();
  qh_zero(hull.get(), unheard.get());
  std::string command = "qhull";
  const int status = qh_new_qhull(hull.get(), 3, static_cast<int>(points.size()), points[0].data(), False,
                                  command.data(), nullptr, unheard.get());
  std::vector<int> corners;
  for (vertexT* vertex = hull->vertex_list; status == qh_ERRnone && vertex->next != nullptr; vertex = vertex->next)
    corners.push_back(qh_pointid(hull.get(), vertex->point));
  qh_freeqhull(hull.get(), False);
  std::array<int, 2> unfreed{};
  qh_memfreeshort(hull.get(), unfreed.data(), &unfreed[1]);
  if (status == qh_ERRmem) throw std::bad_alloc();
  return corners;
}

}  // namespace

Moments::Moments(std::span<const Vec3> points) {
  for (const auto& [x, y, z] : points) {
    const std::array own{1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += own[i];
  }
}

double hotelling_t2(const Moments& a, const Moments& b) {
  const auto scatter = [](const Moments& set) -> Matrix3 {
    return symmetric(std::span(set.sums).last<6>()) - set.count() * set.mean() * set.mean().transpose();
  };
  const double total = a.count() + b.count();
  // The ridge, a micrometre squared, keeps foci in one plane from dividing by zero.
  const Matrix3 pooled = (scatter(a) + scatter(b)) / (total - 2) + 1e-6 * Matrix3::Identity();
  const Vector3 difference = a.mean() - b.mean();
  return a.count() * b.count() / total * difference.dot(pooled.inverse() * difference);
}

Vec3 peeled_centre(std::vector<Vec3> points) {
  std::ranges::sort(points);
  std::vector<Vec3> left = points;
  left.erase(std::unique(left.begin(), left.end()), left.end());
  constexpr Vec3 removed{INFINITY, 0, 0};
  while (left.size() > 4) {
    const std::vector<int> corners = corners_of(left);
    if (corners.empty() || corners.size() == left.size()) break;
    for (const int corner : corners) left[corner] = removed;
    std::erase(left, removed);
  }
  std::erase_if(points, [&](const Vec3& point) { return !std::ranges::binary_search(left, point); });
  return as_array(Moments(points).mean());
}

}  // namespace metavox
