#pragma once
// How far apart two sets of foci lie.

#include <span>

#include "host/density/matrix.hpp"

namespace metavox {

/// The sums from which a set's mean and scatter follow. Those of two sets add.
struct Moments {
  explicit Moments(std::span<const Vec3> points = {});

  Moments& operator+=(const Moments& other) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += other.sums[i];
    return *this;
  }

  [[nodiscard]] double count() const { return sums[0]; }
  [[nodiscard]] Vector3 mean() const { return Vector3(sums[1], sums[2], sums[3]) / count(); }

  std::array<double, 10> sums{};  ///< Of 1; of x, y and z; and of xx, xy, xz, yy, yz and zz.
};

double hotelling_t2(const Moments& a, const Moments& b);

/// The mean of what is left when the corners of the convex hull are removed again and again, until nothing would be
/// left or the rest is flat. Repeats of a corner go with it.
Vec3 peeled_centre(std::vector<Vec3> points);

}  // namespace metavox
