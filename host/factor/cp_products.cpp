#include "host/factor/cp_products.hpp"

#include "kernels/cpu/algebra_parts.hpp"

namespace metavox {
namespace {

/// How many of the stored modes, the slowest first, make the matrix's rows.
std::size_t modes_in_rows(const TensorShape& stored) {
  return stored.size() == 3 ? (stored[0] < stored[2] ? 2 : 1) : stored.size() / 2;
}

double sum_of_squares(std::span<const float> values) {
  std::array<double, 8> sums{};
  const std::size_t whole = values.size() / sums.size() * sums.size();
  for (std::size_t first = 0; first < whole; first += sums.size()) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += double{values[first + i]} * values[first + i];
  }
  for (const double value : values.subspan(whole)) sums[0] += value * value;
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Small narrow_product(const Small& a, const Small& b) {
  Small out = Small::Zero(a.rows(), b.cols());
  for (Eigen::Index row = 0; row < a.rows(); ++row) {
    for (Eigen::Index inner = 0; inner < a.cols(); ++inner) out.row(row) += a(row, inner) * b.row(inner);
  }
  return out;
}

Small narrow_gram(const Small& a) {
  Small out = Small::Zero(a.cols(), a.cols());
  for (Eigen::Index row = 0; row < a.rows(); ++row) {
    for (Eigen::Index column = 0; column < a.cols(); ++column) out.row(column) += a(row, column) * a.row(row);
  }
  return out;
}

double cp_bytes(const TensorShape& shape, std::size_t rank) {
  const auto size = static_cast<double>(size_of(shape));
  double rows = shape.size() == 4 ? 1.0 * shape[0] * shape[1] + 1.0 * shape[2] * shape[3]
                                  : size / static_cast<double>(std::max(shape.front(), shape.back()));
  for (const std::size_t side : shape) rows += 8.0 * side;
  return sizeof(float) * (size + 2 * rows * static_cast<double>(padded(rank)));
}

TensorProducts::TensorProducts(Algebra& algebra, Tensor tensor, std::size_t rank, int threads)
    : algebra_(algebra), tensor_(std::move(tensor)), threads_(threads), squares_(sum_of_squares(tensor_.values())) {
  const bool is_reversed = tensor_.order == Tensor::Order::first_fastest;
  TensorShape stored = shape();
  if (is_reversed) std::ranges::reverse(stored);
  const std::size_t split = modes_in_rows(stored);
  for (std::size_t i = 0; i < stored.size(); ++i)
    halves_[i < split ? 0 : 1].modes.push_back(is_reversed ? stored.size() - 1 - i : i);
  const std::array sides{size_of(std::span(stored).first(split)), size_of(std::span(stored).subspan(split))};
  matrix_ = algebra.put({tensor_.data, sides[0], sides[1], sides[1]});
  for (std::size_t i = 0; i < 2; ++i) {
    halves_[i].partial = algebra.zeros(sides[i], rank);
    if (halves_[i].modes.size() == 2) halves_[i].pairs = algebra.zeros(sides[i], rank);
  }
  for (const std::size_t side : shape()) {
    factors_.emplace_back(Small::Zero(side, rank));
    grams_.emplace_back(Small::Zero(rank, rank));
    staged_.push_back(Block::zeros(side, rank));
    on_device_.push_back(algebra.zeros(side, rank));
    products_.push_back(algebra.zeros(side, rank));
  }
}

std::size_t TensorProducts::half_of(std::size_t mode) const {
  return std::ranges::contains(halves_[0].modes, mode) ? 0 : 1;
}

void TensorProducts::set(std::size_t mode, Small factor) {
  const Block& staged = staged_[mode];
  for (std::size_t row = 0; row < staged.rows; ++row) {
    for (std::size_t column = 0; column < staged.columns; ++column) {
      // Products of two factors stay clear of subnormal numbers, which are slow.
      const double value = factor(row, column);
      staged.row(row)[column] = std::abs(value) < 1e-15 ? 0 : static_cast<float>(value);
    }
  }
  algebra_.put_into(staged, on_device_[mode]);
  grams_[mode] = narrow_gram(factor);
  factors_[mode] = std::move(factor);
  halves_[1 - half_of(mode)].is_current = false;
}

const Block& TensorProducts::pairs_of(const Half& half) const {
  if (half.modes.size() == 1) return on_device_[half.modes[0]];
  algebra_.khatri_rao(on_device_[half.modes[0]], on_device_[half.modes[1]], half.pairs);
  return half.pairs;
}

Small TensorProducts::product(std::size_t mode) {
  const std::size_t index = half_of(mode);
  Half& half = halves_[index];
  if (!std::exchange(half.is_current, true))
    algebra_.multiply(matrix_, index == 0 ? Side::plain : Side::transposed, pairs_of(halves_[1 - index]), half.partial,
                      Output::replace);
  const bool is_first = half.modes[0] == mode;
  if (half.modes.size() == 2)
    algebra_.contract(half.partial, is_first ? PairIndex::first : PairIndex::second,
                      on_device_[half.modes[is_first ? 1 : 0]], products_[mode]);
  const Block found = algebra_.get(half.modes.size() == 2 ? products_[mode] : half.partial);
  Small out(found.rows, found.columns);
  for (std::size_t row = 0; row < found.rows; ++row) std::copy_n(found.row(row), found.columns, &out(row, 0));
  return out;
}

Small TensorProducts::other_grams(std::size_t mode) const {
  Small all = Small::Ones(grams_[0].rows(), grams_[0].cols());
  for (std::size_t other = 0; other < grams_.size(); ++other) {
    if (other != mode) all.array() *= grams_[other].array();
  }
  return all;
}

Small TensorProducts::solve(std::size_t mode, const Small& product) const {
  constexpr double least = 1e-7;  // Weaker directions hold only the rounding of the product.
  const Small gram = other_grams(mode);
  const Eigenpairs pairs = eigenpairs_on_host(values_of(gram), gram.rows());
  Small roots = Eigen::Map<const Small>(pairs.vectors.data(), gram.rows(), gram.rows());
  for (Eigen::Index i = 0; i < gram.rows(); ++i)
    roots.row(i) *= pairs.values[i] > least * pairs.values.back() ? 1 / std::sqrt(pairs.values[i]) : 0;
  return narrow_product(product, narrow_gram(roots));
}

double TensorProducts::residual(std::size_t mode, const Small& product, const Vector& weights) const {
  const Small all = other_grams(mode).cwiseProduct(grams_[mode]);
  double left = squares_;
  double sizes = 0;
  for (Eigen::Index r = 0; r < weights.size(); ++r) {
    left += weights[r] * (all.row(r).dot(weights) - 2 * product.col(r).dot(factors_[mode].col(r)));
    sizes += weights[r] * weights[r] * all(r, r);
  }
  // The difference of large terms is lost in the product's single precision once the fit is close.
  return left > 1e-3 * std::min(std::max(squares_, sizes), 10 * squares_) ? left : summed_residual(weights);
}

double TensorProducts::summed_residual(const Vector& weights) const {
  const std::array sides{algebra_.get(pairs_of(halves_[0])), algebra_.get(pairs_of(halves_[1]))};
  const std::size_t width = matrix_.columns;
  const Block right = Block::zeros(weights.size(), width);
  for (std::size_t r = 0; r < right.rows; ++r) {
    for (std::size_t j = 0; j < width; ++j) right.row(r)[j] = static_cast<float>(weights[r] * sides[1].row(j)[r]);
  }
  Team team(threads_);
  const auto add = [&](std::size_t first, std::size_t count, double* total) {
    constexpr std::size_t strip = 24;
    const Block fit = Block::zeros(strip, width);
    Team alone(1);
    for (std::size_t row = first; row < first + count; row += strip) {
      const std::size_t rows = std::min(strip, first + count - row);
      cpu_multiply(sides[0].some_rows(row, rows), Side::plain, right, fit.some_rows(0, rows), Output::replace, alone);
      for (std::size_t i = 0; i < rows; ++i) {
        std::transform(fit.row(i), fit.row(i) + width, tensor_.data.get() + (row + i) * width, fit.row(i),
                       std::minus());
        *total += sum_of_squares({fit.row(i), width});
      }
    }
  };
  return sum_over_rows(matrix_.rows, rows_per_task(width * right.rows), 1, team, add)[0];
}

}  // namespace metavox
