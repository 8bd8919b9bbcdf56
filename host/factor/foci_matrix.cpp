#include "host/factor/foci_matrix.hpp"

#include <numbers>

#include "host/density/gridded.hpp"
#include "host/errors.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

using Sigma = std::array<double, 3>;

Sigma in_voxels(double sigma_mm, const Grid& grid) {
  const Vec3 spacing = grid.spacing();
  return {sigma_mm / spacing[0], sigma_mm / spacing[1], sigma_mm / spacing[2]};
}

std::vector<Sample> by_experiment(const FociSet& experiments, Weights weights) {
  std::vector<Sample> rows(experiments.size());
  for (const Sample::Point& point : Sample(experiments, weights).points) rows[point.experiment].points.push_back(point);
  return rows;
}

/// Rows one at a time, by the density kernels.
class ExactRows {
 public:
  ExactRows(const Blur& blur, const Mask& mask)
      : kernel_(std::pow(blur.fwhm / fwhm_per_sigma, 2) * Matrix3::Identity(), mask.grid(), mask.runs()),
        voxel_volume_(mask.grid().voxel_volume()) {}

  [[nodiscard]] std::vector<float> of(const Sample& foci, int threads) const {
    return make_cpu_backend(threads)->density(kernel_.grid(), kernel_.foci(foci, 1 / voxel_volume_));
  }

 private:
  GriddedKernel kernel_;
  double voxel_volume_;
};

Operator lattice_operator(const Workspace& space, std::span<const VoxelRun> runs, const Sigma& sigma,
                          std::span<const RowFocus> foci, std::size_t rows) {
  Lattice lattice(runs, sigma, foci, rows);
  Operator matrix{rows, lattice.domain.voxels, {}, lattice.work()};
  matrix.apply = [product = std::shared_ptr(space.algebra().product(std::move(lattice)))](Side side, const Block& in,
                                                                                          const Block& out) {
    side == Side::plain ? product->gather(in, out) : product->spread(in, out);
  };
  return matrix;
}

/// Each rank has the foci of its own rows, and the others' rows are empty there.
Operator shared_operator(const Workspace& space, std::span<const VoxelRun> runs, const Sigma& sigma,
                         std::span<const RowFocus> foci, const std::vector<double>& squares) {
  Operator matrix = over_ranks(space, lattice_operator(space, runs, sigma, foci, squares.size()), 0, squares.size());
  set_row_squares(matrix, squares);
  return matrix;
}

/// The product of two foci's Gaussians is a narrower one at their midpoint, so a row's square is the sum over the mask
/// of a row of such pairs. Those under 1e-5 of a focus with itself are left out.
void add_pairs(std::span<const RowFocus> foci, const Sigma& sigma, std::vector<RowFocus>& pairs) {
  const double peak = std::pow(4 * std::numbers::pi, -1.5) / (sigma[0] * sigma[1] * sigma[2]);
  const std::array<double, 3> scale{0.5 / sigma[0], 0.5 / sigma[1], 0.5 / sigma[2]};
  for (std::size_t i = 0; i < foci.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const RowFocus& a = foci[i];
      const RowFocus& b = foci[j];
      double exponent = 0;
      for (int axis = 0; axis < 3; ++axis) exponent += std::pow((a.at[axis] - b.at[axis]) * scale[axis], 2);
      if (exponent > 11.5) continue;
      pairs.push_back({{(a.at[0] + b.at[0]) / 2, (a.at[1] + b.at[1]) / 2, (a.at[2] + b.at[2]) / 2},
                       a.row,
                       static_cast<float>((i == j ? 1 : 2) * peak * a.weight * b.weight * std::exp(-exponent))});
    }
  }
}

/// `foci` are those of `rows`, in order.
std::vector<double> row_squares(const Workspace& space, const std::vector<Sample>& rows, std::span<const RowFocus> foci,
                                const Blur& blur, const Mask& mask) {
  constexpr std::size_t most_for_pairs = 400;
  constexpr std::size_t pairs_at_once = 1 << 22;
  const Sigma sigma = in_voxels(blur.fwhm / fwhm_per_sigma, mask.grid());
  const Sigma narrower = in_voxels(blur.fwhm / fwhm_per_sigma / std::numbers::sqrt2, mask.grid());
  const ExactRows exact(blur, mask);
  const Block ones = space.filled(mask.size(), 1);
  std::vector<double> squares(rows.size());
  std::vector<RowFocus> pairs;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t count = rows[row].points.size();
    if (count <= most_for_pairs) {
      add_pairs(foci.first(count), sigma, pairs);
    } else {
      for (const double value : exact.of(rows[row], space.resources.threads)) squares[row] += value * value;
    }
    foci = foci.subspan(count);
    if (pairs.size() < pairs_at_once && row + 1 < rows.size()) continue;
    const Operator paired = lattice_operator(space, mask.runs(), narrower, pairs, rows.size());
    for (std::size_t i = 0; const float sum : space.columns_of(paired.times(space, ones))) squares[i++] += sum;
    pairs.clear();
  }
  // The lattice is exact to a share of a focus's peak, which says nothing of a row that is all far tails.
  const double faint = 1e-6 * std::pow(4 * std::numbers::pi, -1.5) / (sigma[0] * sigma[1] * sigma[2]);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!rows[row].points.empty() && squares[row] < faint * std::pow(rows[row].points[0].weight, 2)) squares[row] = 0;
  }
  return squares;
}

/// Every step-th voxel along each axis, as a mask of its own.
Mask thinned(const Mask& mask, const Int3& step) {
  Grid grid = mask.grid();
  for (int axis = 0; axis < 3; ++axis) grid.size[axis] = divide_up(grid.size[axis], step[axis]);
  return {grid, [&](int y, int z, std::span<std::uint8_t> inside) {
            for (int x = 0; x < grid.size[0]; ++x)
              inside[x] = mask.find({x * step[0], y * step[1], z * step[2]}) ? 1 : 0;
          }};
}

/// Voxels a standard deviation apart give the products of smooth rows, but for the mask's edge.
void add_sketch(Operator& matrix, const Workspace& space, std::vector<RowFocus> foci, Sigma sigma, const Mask& mask) {
  constexpr std::size_t fewest_voxels = 4000;
  Int3 step{};
  for (int axis = 0; axis < 3; ++axis) step[axis] = std::max(static_cast<int>(sigma[axis]), 1);
  const int merged = step[0] * step[1] * step[2];
  if (merged < 4 || mask.size() < fewest_voxels * merged) return;
  const Mask coarse = thinned(mask, step);
  if (coarse.size() < fewest_voxels) return;
  for (int axis = 0; axis < 3; ++axis) sigma[axis] /= step[axis];
  for (RowFocus& focus : foci) {
    for (int axis = 0; axis < 3; ++axis) focus.at[axis] /= step[axis];
    focus.weight /= std::sqrt(static_cast<float>(merged));
  }
  matrix.sketch = [&space, coarse, sigma, kept = std::make_shared<std::vector<RowFocus>>(std::move(foci)),
                   squares = matrix.row_squares] {
    return shared_operator(space, coarse.runs(), sigma, *kept, squares);
  };
}

}  // namespace

Operator foci_operator(const Workspace& space, const FociSet& experiments, const Blur& blur, const Mask& mask) {
  const double sigma_mm = blur.fwhm / fwhm_per_sigma;
  const double nodes =
      Lattice::most_nodes(Domain(mask.runs()).box, in_voxels(sigma_mm / std::numbers::sqrt2, mask.grid()));
  if (nodes > 1 << 28 || 2 * sizeof(float) * block_lanes * nodes > space.resources.memory_bytes)
    throw InputError("--fwhm {:g} is too narrow for a mask this large, and would need {:.1f} GB", blur.fwhm,
                     2 * sizeof(float) * block_lanes * nodes / 1e9);

  std::vector<Sample> rows = by_experiment(experiments, blur.weights);
  const auto [first, end] = space.resources.rank().of(count_foci(experiments));
  for (std::size_t before = 0; Sample& row : rows) {
    const std::size_t start = std::exchange(before, before + row.points.size());
    if (start < first || start >= end) row.points.clear();
  }
  const Affine to_voxel = mask.grid().to_mm.inverse();
  std::vector<RowFocus> foci;
  for (const Sample& row : rows) {
    for (const Sample::Point& point : row.points) {
      const auto [x, y, z] = to_voxel(point.mm);
      foci.push_back({{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)},
                      point.experiment,
                      static_cast<float>(point.weight)});
    }
  }
  std::vector<double> squares = row_squares(space, rows, foci, blur, mask);
  std::erase_if(foci, [&](const RowFocus& focus) { return squares[focus.row] == 0; });
  const Sigma sigma = in_voxels(sigma_mm, mask.grid());
  sum_over_ranks(space, squares);
  Operator matrix = shared_operator(space, mask.runs(), sigma, foci, squares);
  add_sketch(matrix, space, std::move(foci), sigma, mask);
  return matrix;
}

double foci_work(const FociSet& experiments, const Mask& mask) {
  return 125.0 * count_foci(experiments) + 36.0 * mask.size();
}

void for_each_rows(const FociSet& experiments, const Blur& blur, const Mask& mask, const Resources& resources,
                   const std::function<void(std::size_t, std::span<const float>)>& take) {
  const std::vector<Sample> rows = by_experiment(experiments, blur.weights);
  const ExactRows exact(blur, mask);
  const std::size_t at_once = std::clamp<std::size_t>((1 << 24) / mask.size(), 1, 16 * resources.threads);
  const int threads_each = divide_up<int>(resources.threads, at_once);
  std::vector<float> values;
  for (std::size_t first = 0; first < rows.size(); first += at_once) {
    resources.progress("Rows", first, rows.size());
    const std::size_t count = std::min(at_once, rows.size() - first);
    values.resize(count * mask.size());
    parallel_for(resources.threads, count, [&](std::size_t i, int) {
      std::ranges::copy(exact.of(rows[first + i], threads_each), &values[i * mask.size()]);
    });
    take(first, values);
  }
}

}  // namespace metavox
