#include "host/factor/workspace.hpp"

#include "host/cluster/stage.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

/// One step of NMF on a few foci, which takes in most kernels.
std::vector<double> small_step(Algebra& algebra) {
  constexpr std::size_t rows = 24;
  constexpr std::size_t count = 3;
  constexpr std::uint16_t side = 6;
  Random random(0, Stream::factor);
  const auto draw = [&] { return static_cast<float>(side * random.uniform()); };
  std::vector<VoxelRun> runs;
  runs.reserve(side * side);
  for (std::uint16_t line = 0; line < side * side; ++line)
    runs.push_back(
        {1U * side * line, side, 0, static_cast<std::uint16_t>(line % side), static_cast<std::uint16_t>(line / side)});
  std::vector<RowFocus> foci;
  const Block start = Block::zeros(rows, count);
  for (std::uint32_t i = 0; i < rows * count; ++i) {
    foci.push_back({{draw(), draw(), draw()}, i / 3, 1});
    start.row(i / count)[i % count] = draw();
  }
  const auto product = algebra.product(Lattice(runs, {3, 3, 3}, foci, rows));
  const Block left = algebra.put(start);
  const Block right = algebra.zeros(runs.size() * side, count);
  product->spread(left, right);
  algebra.descend({algebra.cross(left, left), count}, 1, right, algebra.zeros(right.rows, count), right);
  product->gather(right, left);
  return algebra.column_dots(left, left);
}

Device device_for(const Resources& resources, double work) {
  return choose_device(resources, [&](const Backend& backend) {
    Trial trial;
    trial.rounded = small_step(*backend.algebra());
    // The step is all fixed costs, so the time comes from the count of multiplications: 2 x 10^10 a second a core.
    if (backend.name() == "cpu") trial.seconds = work / 2e10 / resources.threads;
    return trial;
  });
}

}  // namespace

Workspace::Workspace(const Device& device, Resources limits)
    : resources(std::move(limits)), choice(device.choice), algebra_(device.backend->algebra()) {}

Workspace::Workspace(const Resources& limits, double work) : Workspace(device_for(limits, work), limits) {}

Block Workspace::filled(std::size_t rows, double value) const {
  return block_of(rows, 1, [=](std::size_t, std::size_t) { return value; });
}

Block Workspace::uniform(std::size_t rows, std::size_t columns, double low, double high, Random random) const {
  return block_of(rows, columns, [&](std::size_t, std::size_t) { return low + (high - low) * random.uniform(); });
}

std::vector<float> Workspace::columns_of(const Block& block) const {
  constexpr std::size_t tile = 128;
  const Block own = algebra_->get(block);
  std::vector<float> values(own.rows * own.columns);
  Team(resources.threads).for_parts(own.rows, 256 * tile, [&](std::size_t first, std::size_t count, int) {
    for (std::size_t start = first; start < first + count; start += tile) {
      for (std::size_t column = 0; column < own.columns; ++column) {
        for (std::size_t row = start; row < std::min(start + tile, first + count); ++row)
          values[column * own.rows + row] = own.row(row)[column];
      }
    }
  });
  return values;
}

Block Workspace::from_columns(std::span<const float> values, std::size_t columns) const {
  const std::size_t rows = values.size() / columns;
  return block_of(rows, columns, [&](std::size_t row, std::size_t column) { return values[column * rows + row]; });
}

Small Workspace::cross(const Block& a, const Block& b) const {
  std::vector<double> values = algebra_->cross(a, b);
  agree_on(resources, std::span(values));
  return Eigen::Map<const Small>(values.data(), a.columns, b.columns);
}

Vector Workspace::dots(const Block& a, const Block& b) const {
  std::vector<double> values = algebra_->column_dots(a, b);
  agree_on(resources, std::span(values));
  return Eigen::Map<const Vector>(values.data(), a.columns);
}

void Workspace::sum_over_ranks(const Block& block) const {
  const bool is_whole = block.stride == block.width();
  const Block own = is_whole ? block : zeros(block.rows, block.columns);
  if (!is_whole) copy(block, own);
  const Block on_host = algebra_->get(own);
  resources.peers->sum(std::span(on_host.row(0), on_host.rows * on_host.stride));
  if (on_host.values != block.values) copy(algebra_->put(on_host), block);
}

void Workspace::combine(const Block& a, const Small& weights, const Block& out, Output output) const {
  const auto weight = [&](std::size_t row, std::size_t column) { return weights(row, column); };
  algebra_->multiply(a, Side::plain, block_of(weights.rows(), weights.cols(), weight), out, output);
}

Block Workspace::combined(const Block& a, const Small& weights) const {
  Block out = zeros(a.rows, weights.cols());
  combine(a, weights, out);
  return out;
}

Block Workspace::scaled(const Block& a, const Vector& by_column) const { return combined(a, by_column.asDiagonal()); }

Workspace::Axes Workspace::axes_of(const Small& symmetric) const {
  const Eigen::Index order = symmetric.rows();
  Eigenpairs pairs = algebra_->eigenpairs(values_of(symmetric), order);
  for (std::vector<double>* values : {&pairs.values, &pairs.vectors}) agree_on(resources, std::span(*values));
  return {Eigen::Map<const Vector>(pairs.values.data(), order).reverse(),
          Eigen::Map<const Small>(pairs.vectors.data(), order, order).colwise().reverse().transpose()};
}

}  // namespace metavox
