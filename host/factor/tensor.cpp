#include "host/factor/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "kernels/block.hpp"

namespace metavox {

std::size_t size_of(std::span<const std::size_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::string shape_text(std::span<const std::size_t> shape) { return fmt::to_string(fmt::join(shape, " x ")); }

Tensor Tensor::zeros(TensorShape shape, Order order) {
  const std::size_t size = size_of(shape);
  return {std::move(shape), order, Block::packed(1, size).values};
}

std::size_t Tensor::stride(std::size_t mode) const {
  return size_of(order == Order::first_fastest ? std::span(shape).first(mode) : std::span(shape).subspan(mode + 1));
}

Tensor Tensor::in_order(Order wanted) const {
  if (wanted == order || shape.size() < 2) return {shape, wanted, data};
  // The outer modes are swapped in tiles, so that both sides use whole cache lines.
  constexpr std::size_t tile = 32;
  Tensor copy = zeros(shape, wanted);
  const std::size_t last = shape.size() - 1;
  const std::array from_steps{stride(0), stride(last)};
  const std::array to_steps{copy.stride(0), copy.stride(last)};
  for (std::size_t middle = 0; middle < size_of(std::span(shape).subspan(1, last - 1)); ++middle) {
    const float* from = data.get();
    float* to = copy.data.get();
    for (std::size_t mode = 1, rest = middle; mode < last; rest /= shape[mode++]) {
      from += rest % shape[mode] * stride(mode);
      to += rest % shape[mode] * copy.stride(mode);
    }
    for (std::size_t first = 0; first < shape[0]; first += tile) {
      for (std::size_t j = 0; j < shape[last]; ++j) {
        for (std::size_t i = first; i < std::min(first + tile, shape[0]); ++i)
          to[i * to_steps[0] + j * to_steps[1]] = from[i * from_steps[0] + j * from_steps[1]];
      }
    }
  }
  return copy;
}

Tensor Tensor::slice(std::size_t index) const {
  TensorShape rest = shape;
  rest.erase(order == Order::first_fastest ? rest.end() - 1 : rest.begin());
  return {rest, order, {data, data.get() + index * size_of(rest)}};
}

std::string Tensor::place(std::size_t offset) const {
  TensorShape indices;
  for (std::size_t mode = 0; mode < shape.size(); ++mode) indices.push_back(offset / stride(mode) % shape[mode]);
  return fmt::format("[{}]", fmt::join(indices, ", "));
}

}  // namespace metavox
