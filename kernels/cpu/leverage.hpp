#pragma once
// The inner loops of a collapsed sampler. Let A be a cluster's moments plus the prior's, and a = (1, x). The density of
// x in the cluster depends on x only through its leverage a' inverse(A) a.

#include "kernels/cpu/aligned.hpp"
#include "kernels/mixture.hpp"

namespace metavox {

/// Rows of doubles are padded to a multiple of this.
inline constexpr int double_lanes = 8;

/// One cluster's inverse(A), as rows join and leave it.
class InverseMoments {
 public:
  explicit InverseMoments(int features);

  /// From a packed triangle.
  void set(const double* inverse);

  double leverage(const float* row);

  /// Adds the row whose leverage was last asked for, or with a sign of -1 takes it away.
  void change(double sign);

  [[nodiscard]] const double* row(int index) const { return &values_[std::size_t{1} * index * width_]; }

 private:
  int side_, width_;
  double leverage_ = 0;
  Aligned<double> values_;  ///< The matrix, then its product with the last row.
};

/// A row's weight in a cluster is its prior weight times e^base (1 + leverage)^power; in its own cluster it is
/// e^base (1 - leverage)^power with other terms.
struct Predictive {
  double base, power;
};

/// All clusters side by side, a cluster to a lane.
class ClusterBank {
 public:
  struct Query {
    const float* row;
    std::size_t slots;
    const double* priors;  ///< By slot, padded with zeros.
    Slot own;              ///< If it is not no_slot, the row counts in that cluster and its prior.
    Predictive without;    ///< That cluster's terms for its own rows.
    const std::array<Slot, face_count>* neighbours;  ///< May be null.
    double spatial, uniform;
  };

  explicit ClusterBank(int features);

  void set(Slot slot, const InverseMoments& inverse, const Predictive& terms);

  [[nodiscard]] Slot draw(const Query& query);

 private:
  int features_;
  std::size_t group_size_;
  Aligned<double> values_;  ///< By group of lanes: the triangle with its off-diagonal doubled, then the two terms.
  Aligned<double> weights_;
};

}  // namespace metavox
