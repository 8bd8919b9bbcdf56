#pragma once

#include <Eigen/Core>

#include "host/inference/device.hpp"
#include "host/random.hpp"
#include "kernels/algebra.hpp"

namespace metavox {

/// A matrix of components by components, or near that size. It lives on the host.
using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::VectorXd;

inline std::span<const double> values_of(const Small& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

/// A device's algebra, in the terms in which solvers are written. Its small results are the same on all ranks.
class Workspace {
 public:
  Workspace(const Device& device, Resources limits);

  /// On the device that will finish `work` multiplications sooner.
  Workspace(const Resources& limits, double work);

  [[nodiscard]] Algebra& algebra() const { return *algebra_; }
  [[nodiscard]] Block zeros(std::size_t rows, std::size_t columns) const { return algebra_->zeros(rows, columns); }

  /// From value(row, column), which is called in order.
  template <class Value>
  [[nodiscard]] Block block_of(std::size_t rows, std::size_t columns, Value value) const {
    const Block block = Block::zeros(rows, columns);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column)
        block.row(row)[column] = static_cast<float>(value(row, column));
    }
    return algebra_->put(block);
  }

  [[nodiscard]] Block filled(std::size_t rows, double value) const;

  /// Uniform between the limits.
  [[nodiscard]] Block uniform(std::size_t rows, std::size_t columns, double low, double high, Random random) const;

  /// A block's columns, one after another, and the other way.
  [[nodiscard]] std::vector<float> columns_of(const Block& block) const;
  [[nodiscard]] Block from_columns(std::span<const float> values, std::size_t columns) const;

  [[nodiscard]] Small cross(const Block& a, const Block& b) const;
  [[nodiscard]] Vector dots(const Block& a, const Block& b) const;

  /// Every rank gets the sum of their blocks.
  void sum_over_ranks(const Block& block) const;

  /// a x weights
  void combine(const Block& a, const Small& weights, const Block& out, Output output = Output::replace) const;
  [[nodiscard]] Block combined(const Block& a, const Small& weights) const;
  [[nodiscard]] Block scaled(const Block& a, const Vector& by_column) const;

  void copy(const Block& from, const Block& to) const { algebra_->blend({Blend::Kind::sum}, from, from, to); }

  /// By falling value, a vector to a column.
  struct Axes {
    Vector values;
    Small vectors;
  };
  [[nodiscard]] Axes axes_of(const Small& symmetric) const;

  Resources resources;
  DeviceChoice choice;
  mutable std::string scope;  ///< Names the piece of work that is under way, for checkpoints.

 private:
  std::unique_ptr<Algebra> algebra_;
};

/// 1 / x, or 0 where x is not above 0.
inline Vector inverses(const Vector& values) {
  return values.unaryExpr([](double x) { return x > 0 ? 1 / x : 0.0; });
}

}  // namespace metavox
