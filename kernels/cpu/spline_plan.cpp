#include "kernels/cpu/spline_plan.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace metavox {
namespace {

// Wider knots make fewer coefficients and a looser bound. At these values ALE's kernels for seven subjects
// or more need one block of eight, and the bound is about 1% an axis above the kernel.
constexpr double max_spacing_in_sigmas = 1.2;
constexpr double max_half_spacing_in_sigmas = 1.3;  // For knots 1.5 voxels apart, as at 3 mm.
constexpr double edge_cells = 0.8;                  // How far inside the kernel's end the outermost node may lie.
constexpr int tightening_rounds = 6;

std::array<float, 4> cubic_basis(float u) {
  const float v = 1 - u;
  return {v * v * v / 6, (3 * u * u * u - 6 * u * u + 4) / 6, (3 * v * v * v - 6 * v * v + 4) / 6, u * u * u / 6};
}

int floor_divide(int value, int divisor) { return (value >= 0 ? value : value - divisor + 1) / divisor; }

/// Raises coefficients until the spline is nowhere under the kernel. The basis is not negative, so a
/// voxel once covered stays covered and one sweep is enough.
void cover(const SplineAxis& axis, const AxisKernel& kernel, const float* weights, int phase, int first_node,
           std::vector<double>& coefficients) {
  const int count = static_cast<int>(coefficients.size());
  for (int d = kernel.first; d <= kernel.last; ++d) {
    const int tick = phase + d * axis.ticks;
    const int cell = floor_divide(tick, axis.spacing);
    const std::array<float, 4>& basis = axis.basis[tick - cell * axis.spacing];
    const int shift = cell - first_node;
    const int begin = std::max(0, -shift);
    const int end = std::min(4, count - shift);
    double deficit = weights[kernel.centre + d];
    double norm = 0;
    for (int k = begin; k < end; ++k) {
      deficit -= basis[k] * coefficients[shift + k];
      norm += static_cast<double>(basis[k]) * basis[k];
    }
    if (deficit <= 0) continue;
    for (int k = begin; k < end; ++k) coefficients[shift + k] += deficit * basis[k] / norm;
  }
}

Stencil fit_stencil(const SplineAxis& axis, const FocusKernels& kernels, std::size_t index, int phase,
                    std::vector<float>& store) {
  const AxisKernel& kernel = kernels.axes[index];
  const double spacing = static_cast<double>(axis.spacing) / axis.ticks;
  // Node n is centred on voxel (n - 1) * spacing.
  const auto node_at = [&](double d) { return (phase + d * axis.ticks) / axis.spacing + 1; };
  const int first = std::min(1, static_cast<int>(std::ceil(node_at(kernel.first) + edge_cells - 0.25)));
  const int last = std::max(1, static_cast<int>(std::floor(node_at(kernel.last) - edge_cells + 0.25)));

  // The basis supplies a variance of 1/3 cell; the coefficients start as a Gaussian with the rest.
  const double sigma = kernels.shapes[index].width / spacing;
  const double variance = std::max(sigma * sigma - 1.0 / 3, 0.1);
  std::vector<double> coefficients;
  for (int node = first; node <= last; ++node) {
    const double u = node - node_at(kernels.shapes[index].offset);
    coefficients.push_back(std::exp(-u * u / (2 * variance)) / (spacing * std::sqrt(2 * std::numbers::pi * variance)));
  }
  for (int round = 0; round < tightening_rounds; ++round) {
    for (double& coefficient : coefficients) coefficient *= 1 - 0.02 / (1 << round);
    cover(axis, kernel, kernels.weights.data(), phase, first, coefficients);
  }

  const Stencil stencil{static_cast<std::uint32_t>(store.size()), static_cast<std::int16_t>(first),
                        static_cast<std::int16_t>(coefficients.size())};
  store.insert(store.end(), coefficients.begin(), coefficients.end());
  store.resize(divide_up<std::size_t>(store.size(), stencil_block) * stencil_block);
  return stencil;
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

SplinePlan::SplinePlan(const Domain& domain, const FocusKernels& kernels) {
  for (int a = 0; a < 3; ++a) {
    SplineAxis& axis = axes[a];
    std::vector<bool> used(kernels.axes.size());
    double narrowest = kernels.shapes[kernels.foci[0].axis[a]].width;
    for (const FocusKernel& focus : kernels.foci) {
      used[focus.axis[a]] = true;
      narrowest = std::min(narrowest, kernels.shapes[focus.axis[a]].width);
    }
    axis.spacing = std::clamp(static_cast<int>(max_spacing_in_sigmas * narrowest), 1, 32);
    if (axis.spacing == 1 && narrowest * max_half_spacing_in_sigmas >= 1.5) {
      axis.ticks = 2;
      axis.spacing = 3;
    }
    lay_out_cells(axis, domain.bricks[a]);

    int reach = 4;
    axis.stencils.resize(used.size() * axis.spacing);
    for (std::size_t index = 0; index < used.size(); ++index) {
      for (int phase = 0; used[index] && phase < axis.spacing; ++phase) {
        const Stencil stencil = fit_stencil(axis, kernels, index, phase, coefficients);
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
