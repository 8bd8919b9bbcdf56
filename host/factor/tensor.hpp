#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace metavox {

using TensorShape = std::vector<std::size_t>;

std::size_t size_of(std::span<const std::size_t> shape);

/// "40 x 20 x 1452"
std::string shape_text(std::span<const std::size_t> shape);

/// A dense array in the host's memory. Copies share their values.
struct Tensor {
  /// NumPy's usual order, and NIfTI's.
  enum class Order { last_fastest, first_fastest };

  static Tensor zeros(TensorShape shape, Order order = Order::last_fastest);

  [[nodiscard]] std::span<float> values() const { return {data.get(), size_of(shape)}; }
  [[nodiscard]] std::size_t stride(std::size_t mode) const;

  /// Itself, or a copy.
  [[nodiscard]] Tensor in_order(Order wanted) const;

  /// One index of the slowest mode.
  [[nodiscard]] Tensor slice(std::size_t index) const;

  /// The indices of a value, counted from 0, for a message.
  [[nodiscard]] std::string place(std::size_t offset) const;

  TensorShape shape;
  Order order = Order::last_fastest;
  std::shared_ptr<float> data{};
};

}  // namespace metavox
