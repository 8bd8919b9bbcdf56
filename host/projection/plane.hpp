#pragma once
// A way from a table's rows to the plane, fitted to some of them.

#include "host/projection/frame.hpp"
#include "host/projection/sammon.hpp"

namespace metavox::projection {

enum class Method { fourier, pca, sammon, radviz, star };
enum class Scale { none, columns, rows, range };
enum class Order { given, cluster, classes };

// In the order of their enums.
inline const std::vector<std::string> method_names{"fourier", "pca", "sammon", "radviz", "star"};

struct PlaneOptions {
  [[nodiscard]] bool uses_labels() const { return features > 0 || order == Order::classes; }

  Method method = Method::fourier;
  Scale scale = Scale::none;
  Order order = Order::given;
  Linkage linkage = Linkage::average;
  std::size_t features = 0;  ///< If not 0, only so many columns, those with the largest F.
  std::size_t harmonic = 1;
  std::vector<double> weights{};  ///< For each of the table's columns, or empty.
  SammonOptions sammon{};
};

struct Plane {
  /// The row's chosen columns, in their order, scaled and weighted.
  void features_of(std::span<const double> row, std::span<double> features) const;
  [[nodiscard]] Matrix features_of(const Matrix& table, const Rows& rows) const;

  [[nodiscard]] std::vector<Point> place(const Matrix& table, const Rows& rows, const Resources& resources) const;

  Method method;
  bool scales_rows;
  Rows columns{};
  std::vector<double> centres{}, scales{}, weights{};
  std::vector<Point> axes{};  ///< A row lies at the sum of these times its features, less the origin.
  Point origin{};
  Matrix anchors{};  ///< Of a Sammon map, in their place: the features that it was fitted to, and where they lie.
  std::vector<Point> anchor_places{};
};

struct PlaneFit {
  Plane plane;
  std::vector<Point> points{};      ///< Of the rows that it was fitted to.
  std::vector<double> variances{};  ///< Of the first principal components, with the divisor m - 1,
  double total_variance = 0;        ///< and of all.
  SammonFit sammon{};
};

/// `labels`, from 0, are those of `rows`; -1 or none where they are not known. It sees no other row.
PlaneFit fit_plane(const Matrix& table, const Rows& rows, std::span<const int> labels, const PlaneOptions& options,
                   const Resources& resources);

/// Column n pulls along the angle -2 pi k n / N.
std::vector<Point> harmonic_axes(std::size_t columns, std::size_t harmonic);

Point along(std::span<const Point> axes, std::span<const double> features);

/// For each of some harmonics, its share of the features' variance, once columns and then rows are centred.
std::vector<double> harmonic_shares(const Plane& plane, const Matrix& table, const Rows& rows,
                                    std::span<const std::size_t> harmonics, int threads);

}  // namespace metavox::projection
