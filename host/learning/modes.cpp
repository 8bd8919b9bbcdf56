#include "host/learning/modes.hpp"

#include "kernels/cpu/algebra_parts.hpp"

namespace metavox::learning {
namespace {

/// Calls visit(a value of the tensor, its place in a block with a row for each fibre).
template <class Visit>
void with_fibres(const Tensor& tensor, std::size_t mode, const Block& fibres, Visit visit) {
  const std::size_t step = tensor.stride(mode);
  for (std::size_t fibre = 0; fibre < fibres.rows; ++fibre) {
    float* start = tensor.data.get() + fibre / step * step * fibres.columns + fibre % step;
    float* row = fibres.row(fibre);
    for (std::size_t i = 0; i < fibres.columns; ++i) visit(start[i * step], row[i]);
  }
}

Block fibres_of(const Tensor& tensor, std::size_t mode) {
  Block fibres = Block::zeros(size_of(tensor.shape) / tensor.shape[mode], tensor.shape[mode]);
  with_fibres(tensor, mode, fibres, [](float value, float& place) { place = value; });
  return fibres;
}

}  // namespace

Small mode_scatter(const Tensor& tensor, std::size_t mode) {
  const Block fibres = fibres_of(tensor, mode);
  Team alone(1);
  return Eigen::Map<const Small>(cpu_cross(fibres, fibres, alone).data(), fibres.columns, fibres.columns);
}

Tensor mode_product(const Tensor& tensor, std::size_t mode, const Small& matrix) {
  const Block fibres = fibres_of(tensor, mode);
  const Block right = Block::zeros(matrix.rows(), matrix.cols());
  for (std::size_t row = 0; row < right.rows; ++row) std::copy_n(&matrix(row, 0), right.columns, right.row(row));
  const Block products = Block::zeros(fibres.rows, right.columns);
  Team alone(1);
  cpu_multiply(fibres, Side::plain, right, products, Output::replace, alone);
  TensorShape shape = tensor.shape;
  shape[mode] = right.columns;
  Tensor out = Tensor::zeros(shape);
  with_fibres(out, mode, products, [](float& value, float place) { value = place; });
  return out;
}

Small leading_axes(const Small& scatter, std::size_t most, double share) {
  const auto side = static_cast<std::size_t>(scatter.rows());
  const Eigenpairs pairs = eigenpairs_on_host(values_of(scatter), side);
  std::size_t count = 1;
  for (double held = pairs.values.back(); count < std::min(most, side) && !(held >= share * scatter.trace());)
    held += pairs.values[side - ++count];
  return Eigen::Map<const Small>(pairs.vectors.data(), side, side).bottomRows(count).colwise().reverse().transpose();
}

}  // namespace metavox::learning
