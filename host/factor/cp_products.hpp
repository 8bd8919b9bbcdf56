#pragma once

#include "host/factor/tensor.hpp"
#include "host/factor/workspace.hpp"

namespace metavox {

/// a b and a' a, for a narrow `a`.
Small narrow_product(const Small& a, const Small& b);
Small narrow_gram(const Small& a);

/// A tensor of two to four modes on a device, with the factors of a CP model of it.
///
/// The tensor is read as a matrix with one or two modes along each side. Its product with one side's factors serves
/// both modes of the other, so a sweep reads it twice, whatever its order, and never unfolds it.
class TensorProducts {
 public:
  TensorProducts(Algebra& algebra, Tensor tensor, std::size_t rank, int threads);

  [[nodiscard]] const TensorShape& shape() const { return tensor_.shape; }
  [[nodiscard]] double squares() const { return squares_; }
  [[nodiscard]] const std::vector<Small>& factors() const { return factors_; }
  [[nodiscard]] const Small& gram(std::size_t mode) const { return grams_[mode]; }

  void set(std::size_t mode, Small factor);

  /// The tensor times the factors of all other modes; and the element-wise product of their Gram matrices.
  [[nodiscard]] Small product(std::size_t mode);
  [[nodiscard]] Small other_grams(std::size_t mode) const;

  /// The least-squares factor for a mode's product.
  [[nodiscard]] Small solve(std::size_t mode, const Small& product) const;

  /// The squared distance of the model, with these weights, from the tensor. `product` is that of `mode`.
  [[nodiscard]] double residual(std::size_t mode, const Small& product, const Vector& weights) const;

 private:
  struct Half {
    std::vector<std::size_t> modes;  ///< The slower first.
    Block pairs{};                   ///< The Khatri-Rao product of their factors.
    Block partial{};                 ///< The matrix times the other half's pairs.
    bool is_current = false;
  };

  [[nodiscard]] std::size_t half_of(std::size_t mode) const;
  [[nodiscard]] const Block& pairs_of(const Half& half) const;
  [[nodiscard]] double summed_residual(const Vector& weights) const;

  Algebra& algebra_;
  Tensor tensor_;
  int threads_;
  double squares_ = 0;
  Block matrix_;
  std::array<Half, 2> halves_;
  std::vector<Small> factors_, grams_;
  std::vector<Block> staged_, on_device_, products_;
};

/// What those take, with the tensor.
double cp_bytes(const TensorShape& shape, std::size_t rank);

}  // namespace metavox
