#include "host/factor/operator.hpp"

#include <cmath>
#include <numeric>

#include "host/cluster/stage.hpp"

namespace metavox {
namespace {

/// left x right, without sums of squares.
Operator chained(const Workspace& space, const Operator& left, const Operator& right) {
  const auto apply = [&space, outer = left.apply, inner = right.apply, size = right.rows,
                      between = std::make_shared<Block>()](Side side, const Block& in, const Block& out) {
    if (between->columns != in.columns) *between = space.zeros(size, in.columns);
    (side == Side::plain ? inner : outer)(side, in, *between);
    (side == Side::plain ? outer : inner)(side, *between, out);
  };
  return {left.rows, right.columns, apply, left.work + right.work};
}

std::vector<ScaledRow> every_row(std::size_t rows, const std::function<double(std::size_t)>& factor) {
  std::vector<ScaledRow> all(rows);
  for (std::uint32_t row = 0; row < rows; ++row) all[row] = {row, factor(row)};
  return all;
}

}  // namespace

Block Operator::times(const Workspace& space, const Block& in, Side side) const {
  Block out = space.zeros(side == Side::plain ? rows : columns, in.columns);
  apply(side, in, out);
  return out;
}

void set_row_squares(Operator& matrix, std::vector<double> squares) {
  matrix.total = std::accumulate(squares.begin(), squares.end(), 0.0);
  matrix.row_squares = std::move(squares);
}

Operator dense_operator(const Workspace& space, const Block& values) {
  const auto apply = [&space, values](Side side, const Block& in, const Block& out) {
    space.algebra().multiply(values, side, in, out, Output::replace);
  };
  return {values.rows, values.columns, apply, 1.0 * values.rows * values.columns};
}

Operator sparse_operator(const Workspace& space, const SparseRows& values) {
  const std::shared_ptr plain = space.algebra().product(values);
  const std::shared_ptr turned = space.algebra().product(values.transposed());
  const auto apply = [plain, turned](Side side, const Block& in, const Block& out) {
    (side == Side::plain ? plain : turned)->multiply(in, out, Output::replace);
  };
  Operator matrix{values.rows(), values.columns, apply, 4.0 * values.values.size()};
  std::vector<double> squares(values.rows());
  for (std::size_t row = 0; row < values.rows(); ++row)
    values.for_each_in(row, [&](std::uint32_t, double value) { squares[row] += value * value; });
  set_row_squares(matrix, std::move(squares));
  matrix.entries = [kept = std::make_shared<SparseRows>(values)] { return *kept; };
  return matrix;
}

Operator transposed(const Operator& matrix) {
  const auto apply = [inner = matrix.apply](Side side, const Block& in, const Block& out) {
    inner(side == Side::plain ? Side::transposed : Side::plain, in, out);
  };
  Operator turned{matrix.columns, matrix.rows, apply, matrix.work, {}, matrix.total, matrix.removed};
  if (matrix.entries) turned.entries = [inner = matrix.entries] { return inner().transposed(); };
  return turned;
}

Operator picked(const Workspace& space, const Operator& matrix, const std::vector<ScaledRow>& rows) {
  SparseRows choice{matrix.rows};
  std::vector<double> squares;
  for (const auto [row, factor] : rows) {
    choice.add(row, factor);
    choice.end_row();
    if (!matrix.row_squares.empty()) squares.push_back(matrix.row_squares[row] * factor * factor);
  }
  Operator part = chained(space, sparse_operator(space, choice), matrix);
  set_row_squares(part, std::move(squares));
  if (matrix.sketch) part.sketch = [&space, inner = matrix.sketch, rows] { return picked(space, inner(), rows); };
  if (!matrix.entries) return part;
  part.entries = [inner = matrix.entries, rows] {
    const SparseRows all = inner();
    SparseRows kept{all.columns};
    for (const ScaledRow& own : rows) {
      all.for_each_in(own.row, [&](std::uint32_t column, double value) { kept.add(column, value * own.factor); });
      kept.end_row();
    }
    return kept;
  };
  return part;
}

Operator scaled(const Workspace& space, const Operator& matrix, double factor) {
  return picked(space, matrix, every_row(matrix.rows, [=](std::size_t) { return factor; }));
}

Operator unit_rows(const Workspace& space, const Operator& matrix) {
  const std::vector<double>& squares = matrix.row_squares;
  return picked(space, matrix, every_row(matrix.rows, [&](std::size_t row) {
                  return squares[row] > 0 ? 1 / std::sqrt(squares[row]) : 0;
                }));
}

Operator reordered(const Workspace& space, const Operator& matrix, std::span<const std::uint32_t> order) {
  std::vector<ScaledRow> columns;
  for (const std::uint32_t column : order) columns.push_back({column});
  Operator result = transposed(picked(space, transposed(matrix), columns));
  set_row_squares(result, matrix.row_squares);
  return result;
}

Operator mixed(const Workspace& space, const SparseRows& weights, const Operator& matrix) {
  constexpr std::size_t at_once = 32;
  Operator product = chained(space, sparse_operator(space, weights), matrix);
  std::vector<double> squares;
  const Block rows = space.zeros(matrix.columns, at_once);
  for (std::size_t first = 0; first < product.rows; first += at_once) {
    space.resources.progress("Row lengths", first, product.rows);
    const Block shares = Block::zeros(matrix.rows, at_once);
    const std::size_t count = std::min(at_once, product.rows - first);
    for (std::size_t i = 0; i < count; ++i)
      weights.for_each_in(first + i, [&](std::uint32_t row, float weight) { shares.row(row)[i] = weight; });
    matrix.apply(Side::transposed, space.algebra().put(shares), rows);
    const Vector found = space.dots(rows, rows);
    squares.insert(squares.end(), found.data(), found.data() + count);
  }
  set_row_squares(product, squares);
  if (!matrix.sketch) return product;
  product.sketch = [&space, weights, inner = matrix.sketch, squares] {
    Operator coarse = chained(space, sparse_operator(space, weights), inner());
    set_row_squares(coarse, squares);
    return coarse;
  };
  return product;
}

Operator over_ranks(const Workspace& space, const Operator& own, std::size_t first, std::size_t rows) {
  if (!space.resources.peers) return own;
  const auto apply = [&space, first, own](Side side, const Block& in, const Block& out) {
    if (side == Side::plain || own.rows == 0) space.copy(space.zeros(out.rows, out.columns), out);
    if (own.rows > 0)
      side == Side::plain ? own.apply(side, in, out.some_rows(first, own.rows))
                          : own.apply(side, in.some_rows(first, own.rows), out);
    space.sum_over_ranks(out);
  };
  // The solvers choose their steps by the work, which must therefore be the whole's.
  double work = own.work;
  sum_over_ranks(space, {&work, 1});
  return {rows, own.columns, apply, work};
}

void sum_over_ranks(const Workspace& space, std::span<double> values) {
  if (!space.resources.peers) return;
  space.resources.peers->sum(values);
  agree_on(space.resources, values);
}

Block mean_row(const Workspace& space, const Operator& matrix) {
  return matrix.times(space, space.filled(matrix.rows, 1.0 / matrix.rows), Side::transposed);
}

Operator centred(const Workspace& space, const Operator& matrix) {
  const Block mean = mean_row(space, matrix);
  const Block ones = space.filled(matrix.rows, 1);
  // (I - 1 1' / n) X, which needs no pass over the columns' side.
  const auto centre = [&space, ones](Side, const Block& in, const Block& out) {
    space.copy(in, out);
    space.combine(ones, -space.cross(ones, in) / ones.rows, out, Output::add);
  };
  Operator result = chained(space, {matrix.rows, matrix.rows, centre}, matrix);
  const double mean_square = space.dots(mean, mean)[0];
  std::vector<double> squares = matrix.row_squares;
  const std::vector<float> products =
      squares.empty() ? std::vector<float>() : space.columns_of(matrix.times(space, mean));
  for (std::size_t row = 0; row < squares.size(); ++row)
    squares[row] = std::max(squares[row] - 2 * products[row] + mean_square, 0.0);
  result.row_squares = std::move(squares);
  result.removed = mean_square * matrix.rows;
  result.total = std::max(matrix.total - result.removed, 0.0);
  if (matrix.sketch) result.sketch = [&space, inner = matrix.sketch] { return centred(space, inner()); };
  return result;
}

}  // namespace metavox
