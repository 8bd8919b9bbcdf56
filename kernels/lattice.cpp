#include "kernels/lattice.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>

namespace metavox {
namespace {

// In standard deviations of the kernel. These give the widest lattice that is within 2.5e-4 along each axis.
constexpr double node_spacing = 0.65;
constexpr double node_sigma = 0.9;
constexpr double node_reach = 4.3 * node_sigma;
constexpr double focus_reach = 4.3;
constexpr int stencil_steps = 2048;

double normal(double x, double sigma) {
  return std::exp(-0.5 * x * x / (sigma * sigma)) / sigma * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// For each offset from the middle node, the least-squares fit of the kernel by the nodes' Gaussians that keeps its
/// mass.
std::vector<Stencil> fitted_stencils() {
  using System = Eigen::Matrix<double, stencil_side + 1, stencil_side + 1>;
  System overlaps = System::Ones();
  overlaps(stencil_side, stencil_side) = 0;
  for (int i = 0; i < stencil_side; ++i) {
    for (int j = 0; j < stencil_side; ++j)
      overlaps(i, j) = normal((i - j) * node_spacing, node_sigma * std::numbers::sqrt2);
  }
  const System inverse = overlaps.inverse();
  std::vector<Stencil> stencils(stencil_steps);
  for (int step = 0; step < stencil_steps; ++step) {
    const double place = (step + 0.5) / stencil_steps + 0.5 * stencil_side - 1;
    Eigen::Matrix<double, stencil_side + 1, 1> wanted = decltype(wanted)::Ones();
    for (int i = 0; i < stencil_side; ++i) wanted[i] = normal((place - i) * node_spacing, std::hypot(1, node_sigma));
    for (int i = 0; i < stencil_side; ++i) stencils[step][i] = static_cast<float>(inverse.row(i).dot(wanted));
  }
  return stencils;
}

Band band_of(int outputs, int inputs, const auto& weight) {
  Band band{outputs, inputs, std::vector<float>(std::size_t{1} * outputs * inputs), {}};
  SlabRange reach{0, 0};
  for (int output = 0; output < outputs; ++output) {
    float* row = &band.weights[std::size_t{1} * output * inputs];
    for (int input = 0; input < inputs; ++input) row[input] = weight(output, input);
    const auto first = static_cast<int>(std::find_if(row, row + inputs, [](float w) { return w != 0; }) - row);
    const auto end = static_cast<int>(std::find(row + first, row + inputs, 0.0F) - row);
    reach = first < end ? SlabRange{first, end} : SlabRange{reach.end, reach.end};
    band.reach.push_back(reach);
  }
  return band;
}

}  // namespace

Band Band::transposed() const {
  return band_of(inputs, outputs,
                 [&](int input, int output) { return weights[std::size_t{1} * output * inputs + input]; });
}

Lattice::Lattice(std::span<const VoxelRun> mask_runs, const std::array<double, 3>& sigma, std::span<const RowFocus> all,
                 std::size_t row_count)
    : rows(row_count), domain(mask_runs) {
  static const std::vector<Stencil> table = fitted_stencils();
  stencils = table;
  const Int3& origin = domain.origin;
  const Int3& box = domain.box;
  line_starts.resize(std::size_t{1} * box[1] * box[2] + 1);
  for (const VoxelRun& run : domain.runs) ++line_starts[run.y + run.z * box[1] + 1];
  std::partial_sum(line_starts.begin(), line_starts.end(), line_starts.begin());

  // Nodes lie at multiples of their spacing on the mask's grid, so a row does not depend on the others.
  const auto in_steps = [&](const RowFocus& focus) -> std::optional<Int3> {
    Int3 steps{};
    for (int axis = 0; axis < 3; ++axis) {
      const double margin = focus_reach * sigma[axis];
      if (!(focus.at[axis] > origin[axis] - margin && focus.at[axis] < origin[axis] + box[axis] - 1 + margin))
        return std::nullopt;
      const double place = focus.at[axis] * (1 / (node_spacing * sigma[axis])) + (1 - 0.5 * stencil_side);
      steps[axis] = static_cast<int>(std::floor(place * stencil_steps));
    }
    return steps;
  };
  const auto node_of = [](int steps) { return steps >> std::countr_zero(unsigned{stencil_steps}); };
  Int3 first{INT_MAX, INT_MAX, INT_MAX};
  Int3 last{INT_MIN, INT_MIN, INT_MIN};
  for (const RowFocus& focus : all) {
    const auto steps = in_steps(focus);
    for (int axis = 0; steps && axis < 3; ++axis) {
      first[axis] = std::min(first[axis], node_of((*steps)[axis]));
      last[axis] = std::max(last[axis], node_of((*steps)[axis]));
    }
  }
  if (last[0] < first[0]) first = last = {};
  for (int axis = 0; axis < 3; ++axis) {
    nodes[axis] = last[axis] - first[axis] + stencil_side;
    to_voxels[axis] = band_of(box[axis], nodes[axis], [&](int voxel, int node) {
      const double distance = (voxel + origin[axis]) / sigma[axis] - (node + first[axis]) * node_spacing;
      return std::abs(distance) < node_reach ? static_cast<float>(normal(distance, node_sigma) / sigma[axis]) : 0;
    });
    to_nodes[axis] = to_voxels[axis].transposed();
  }

  std::vector<LatticeFocus> placed;
  placed.reserve(all.size());
  cell_starts.resize(node_count() + 1);
  for (const RowFocus& focus : all) {
    const auto steps = in_steps(focus);
    if (!steps) continue;
    LatticeFocus& own = placed.emplace_back(LatticeFocus{0, focus.row, focus.weight, {}});
    for (int axis = 2; axis >= 0; --axis) {
      own.corner = own.corner * nodes[axis] + (node_of((*steps)[axis]) - first[axis]);
      own.stencil[axis] = (*steps)[axis] & (stencil_steps - 1);
    }
    ++cell_starts[own.corner];
  }
  std::partial_sum(cell_starts.begin(), cell_starts.end(), cell_starts.begin());
  foci.resize(placed.size());
  for (std::size_t i = placed.size(); i-- > 0;) foci[--cell_starts[placed[i].corner]] = placed[i];
}

double Lattice::most_nodes(const Int3& box, const std::array<double, 3>& sigma) {
  double count = 1;
  for (int axis = 0; axis < 3; ++axis)
    count *= (box[axis] / sigma[axis] + 2 * focus_reach) / node_spacing + stencil_side + 1;
  return count;
}

double Lattice::work() const {
  constexpr double taps = 2 * node_reach / node_spacing;
  return static_cast<double>(foci.size()) * stencil_side * stencil_side * stencil_side +
         taps * (domain.voxels + 1.0 * domain.box[2] * nodes[0] * (domain.box[1] + nodes[1]));
}

}  // namespace metavox
