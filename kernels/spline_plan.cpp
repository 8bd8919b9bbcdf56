#include "kernels/spline_plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace metavox {
namespace {

// Wider knots make fewer coefficients and a looser bound. At these values most of ALE's kernels have the usual nodes,
// and the bound is 2% an axis above the kernel for sparse foci and 0.7% for dense ones.
constexpr double max_spacing_in_sigmas = 1.2;
constexpr double max_half_spacing_in_sigmas = 1.3;  // For knots 1.5 voxels apart, as at 3 mm.
constexpr double dense_spacing_in_sigmas = 0.95;
constexpr double edge_cells = 0.75;  // How far inside the kernel's end the outermost node may lie.
constexpr int tightening_rounds = 12;

std::array<float, 4> cubic_basis(float u) {
  const float v = 1 - u;
  return {v * v * v / 6, (3 * u * u * u - 6 * u * u + 4) / 6, (3 * v * v * v - 6 * v * v + 4) / 6, u * u * u / 6};
}

int floor_divide(int value, int divisor) { return (value >= 0 ? value : value - divisor + 1) / divisor; }

/// One voxel's demand on a stencil: the weighted sum of some coefficients must reach the kernel's value.
struct Demand {
  std::array<double, 4> weights{};
  int first = 0, count = 0;
  double value = 0, norm = 0;
  double push = 0;  ///< How far it has moved the coefficients along its weights.

  /// Moves them to meet it exactly, but takes back no more than `slack`. Returns the move.
  double meet(std::span<double> coefficients, double slack) const {
    double deficit = value;
    for (int k = 0; k < count; ++k) deficit -= weights[k] * coefficients[first + k];
    const double move = std::max(-slack, deficit / norm);
    for (int k = 0; k < count; ++k) coefficients[first + k] += move * weights[k];
    return move;
  }
};

/// Lowers a first guess about as far as it can go with the spline nowhere under the kernel: Hildreth's method finds the
/// nearest such spline to one that is too low.
void tighten(const SplineAxis& axis, const AxisKernel& kernel, const float* weights, int phase, int first_node,
             std::span<double> coefficients) {
  std::vector<Demand> demands;
  demands.reserve(kernel.last - kernel.first + 1);
  for (int d = kernel.first; d <= kernel.last; ++d) {
    const int tick = phase + d * axis.ticks;
    const int cell = floor_divide(tick, axis.spacing);
    const int shift = cell - first_node;
    Demand demand{.first = std::max(0, shift), .value = weights[kernel.centre + d]};
    demand.count = std::min(shift + 4, static_cast<int>(coefficients.size())) - demand.first;
    for (int k = 0; k < demand.count; ++k) {
      demand.weights[k] = axis.basis[tick - cell * axis.spacing][demand.first - shift + k];
      demand.norm += demand.weights[k] * demand.weights[k];
    }
    demands.push_back(demand);
  }
  const double drop = 0.02 * std::ranges::max(coefficients);
  for (double& coefficient : coefficients) coefficient -= drop;
  for (int round = 0; round < tightening_rounds; ++round) {
    for (Demand& demand : demands) demand.push += demand.meet(coefficients, demand.push);
  }
  // No weight is negative, so from here on a demand once met stays met.
  for (double& coefficient : coefficients) coefficient = std::max(coefficient, 0.0);
  for (const Demand& demand : demands) demand.meet(coefficients, 0);
}

SplineStencil fit_stencil(const SplineAxis& axis, const FocusKernels& kernels, std::size_t index, int phase,
                          SplinePlan& plan) {
  const AxisKernel& kernel = kernels.axes[index];
  const double spacing = axis.cell_voxels();
  // Node n is centred on voxel (n - 1) * spacing.
  const auto node_at = [&](double d) { return (phase + d * axis.ticks) / axis.spacing + 1; };
  int first = std::min(1, static_cast<int>(std::ceil(node_at(kernel.first) + edge_cells)));
  int last = std::max(1, static_cast<int>(std::floor(node_at(kernel.last) - edge_cells)));
  // The usual nodes are added anyway, so all that bear on the kernel may as well be used.
  while (last - first + 1 < plan.usual_nodes()) {
    const double below = first - node_at(kernel.first);
    const double above = node_at(kernel.last) - last;
    if (std::max(below, above) <= -1) break;
    below > above ? --first : ++last;
  }

  // The basis supplies a variance of 1/3 cell; the coefficients start as a Gaussian with the rest.
  const double sigma = kernels.shapes[index].width / spacing;
  const double variance = std::max(sigma * sigma - 1.0 / 3, 0.1);
  std::vector<double> coefficients;
  for (int node = first; node <= last; ++node) {
    const double u = node - node_at(kernels.shapes[index].offset);
    coefficients.push_back(std::exp(-u * u / (2 * variance)) / (spacing * std::sqrt(2 * std::numbers::pi * variance)));
  }
  tighten(axis, kernel, kernels.weights.data(), phase, first, coefficients);

  std::vector<float>& store = plan.coefficients;
  const SplineStencil stencil{static_cast<std::uint32_t>(store.size()), static_cast<std::int16_t>(first),
                              static_cast<std::int16_t>(coefficients.size())};
  store.insert(store.end(), coefficients.begin(), coefficients.end());
  store.resize((divide_up<std::size_t>(store.size(), stencil_block) + 1) * stencil_block);
  return stencil;
}

/// A tight bound saves more where more kernels overlap, and where each has more voxels to compute. For ALE at 2 and
/// 3 mm the loose one is the quicker with 11,000 foci, and the tight one with 21,000.
bool is_worth_a_tight_bound(const Domain& domain, const FocusKernels& kernels) {
  double volume = 0;
  for (const FocusKernel& focus : kernels.foci) {
    const auto [x, y, z] = focus.axis;
    volume += 8 * kernels.shapes[x].width * kernels.shapes[y].width * kernels.shapes[z].width;
  }
  return volume / domain.voxels * std::max(7.5, std::sqrt(volume / static_cast<double>(kernels.foci.size()))) > 33;
}

void space_knots(SplineAxis& axis, double narrowest, bool is_dense) {
  constexpr int max_spacing = 32;
  if (is_dense) {
    const double wanted = std::clamp<double>(dense_spacing_in_sigmas * narrowest, 1, max_spacing);
    const int ticks = wanted < 3 ? 4 : wanted < 6 ? 2 : 1;
    const auto spacing = static_cast<int>(std::lround(wanted * ticks));
    axis.ticks = ticks / std::gcd(ticks, spacing);
    axis.spacing = spacing / std::gcd(ticks, spacing);
    return;
  }
  axis.spacing = std::clamp(static_cast<int>(max_spacing_in_sigmas * narrowest), 1, max_spacing);
  if (axis.spacing == 1 && narrowest * max_half_spacing_in_sigmas >= 1.5) {
    axis.ticks = 2;
    axis.spacing = 3;
  }
}

void lay_out_cells(SplineAxis& axis, int bricks) {
  const int voxels = bricks * brick_side;
  axis.cells = (voxels - 1) * axis.ticks / axis.spacing + 1;
  for (int phase = 0; phase < axis.spacing; ++phase) {
    axis.basis.push_back(cubic_basis(static_cast<float>(phase) / static_cast<float>(axis.spacing)));
  }
  for (int voxel = 0; voxel < voxels; ++voxel) {
    const SplineAxis::Place place{voxel * axis.ticks / axis.spacing, voxel * axis.ticks % axis.spacing};
    axis.places.push_back(place);
    axis.slabs.resize(place.cell + 1, {voxel / brick_side, 0});
    axis.slabs.back().end = voxel / brick_side + 1;
    if (voxel % brick_side == 0) axis.bricks.push_back({place.cell, 0, {}});
    SplineAxis::BrickWeights& brick = axis.bricks.back();
    const int shift = place.cell - brick.first_node;
    brick.nodes = shift + 4;
    for (int k = 0; k < 4; ++k) brick.weights[shift + k][voxel % brick_side] = axis.basis[place.phase][k];
  }
}

}  // namespace

SplinePlan::SplinePlan(const Domain& domain, const FocusKernels& kernels)
    : is_dense(is_worth_a_tight_bound(domain, kernels)), coefficients(zero_stencil + 2 * stencil_block) {
  std::map<std::array<int, 4>, SplineStencil> fitted;
  for (int a = 0; a < 3; ++a) {
    SplineAxis& axis = axes[a];
    std::vector<bool> used(kernels.axes.size());
    double narrowest = kernels.shapes[kernels.foci[0].axis[a]].width;
    for (const FocusKernel& focus : kernels.foci) {
      used[focus.axis[a]] = true;
      narrowest = std::min(narrowest, kernels.shapes[focus.axis[a]].width);
    }
    space_knots(axis, narrowest, is_dense);
    lay_out_cells(axis, domain.bricks[a]);

    int reach = max_brick_nodes;
    axis.stencils.resize(used.size() * axis.spacing);
    for (std::size_t index = 0; index < used.size(); ++index) {
      for (int phase = 0; used[index] && phase < axis.spacing; ++phase) {
        SplineStencil& stencil = fitted[{axis.ticks, axis.spacing, static_cast<int>(index), phase}];
        if (stencil.coefficients == 0) stencil = fit_stencil(axis, kernels, index, phase, *this);
        axis.stencils[index * axis.spacing + phase] = stencil;
        axis.margin = std::max(axis.margin, -stencil.first);
        reach = std::max(reach, stencil.first + divide_up<int>(stencil.count, stencil_block) * stencil_block);
      }
    }
    axis.stored = axis.margin + axis.cells + reach - 1;
  }

  rows.assign(axes[2].cells, {axes[1].cells, 0});
  for (const VoxelRun& run : domain.runs) {
    Span& span = rows[axes[2].places[run.z].cell];
    const int y = axes[1].places[run.y].cell;
    span = {std::min(span.first, y), std::max(span.end, y + 1)};
  }
}

}  // namespace metavox
