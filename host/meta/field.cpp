#include "host/meta/field.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/errors.hpp"
#include "host/random.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/observed_field.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

Vec3 width_in_voxels(const FociGroup& experiment, const Grid& grid, const KernelChoice& choice) {
  const double mm = choice.width(experiment.subjects);
  const Vec3 spacing = grid.spacing();
  const Vec3 width{mm / spacing[0], mm / spacing[1], mm / spacing[2]};
  if (choice.method == Method::ale && peak_activation(width) > activation_limit) {
    throw InputError(
        "voxels of {:g} mm3 are too coarse for the kernel of {} (FWHM {:.3g} mm): the modelled "
        "activation of one voxel would reach 1. Use a smaller --voxel-size or a wider --fwhm",
        grid.voxel_volume(), quote(experiment.name), mm * fwhm_per_sigma);
  }
  if (choice.method == Method::ale) return width;
  if (std::ranges::max(width) > max_sphere_radius)
    throw InputError("a radius of {:g} mm is over {} voxels; use a smaller --radius or a larger --voxel-size", mm,
                     max_sphere_radius);
  if (squared_distance(spacing, {}) > 4 * mm * mm)
    throw InputError(
        "a sphere of {:g} mm could miss every voxel's centre; use a larger --radius or a smaller --voxel-size", mm);
  return width;
}

std::vector<ShapedFocus> shaped_foci(const FociSet& experiments, const Grid& grid, const Domain& domain,
                                     const KernelChoice& choice) {
  const DomainPlaces place(grid, domain);
  std::vector<ShapedFocus> foci;
  for (std::uint32_t number = 0; const FociGroup& experiment : experiments) {
    const Vec3 width = width_in_voxels(experiment, grid, choice);
    for (const Vec3& mm : experiment.foci)
      foci.push_back(
          {place(mm), width, choice.method == Method::kda ? static_cast<std::uint32_t>(foci.size()) : number});
    ++number;
  }
  return foci;
}

/// Their mean is 1. They are rounded as finely as exact sums allow.
std::vector<float> sphere_weights(const FociSet& experiments, const KernelChoice& choice) {
  if (choice.method == Method::ale) return {};
  std::vector<float> weights(choice.method == Method::kda ? count_foci(experiments) : experiments.size(), 1);
  if (!choice.weighted) return weights;
  std::vector<double> roots;
  for (const FociGroup& experiment : experiments) roots.push_back(std::sqrt(experiment.subjects));
  const auto count = static_cast<double>(roots.size());
  const double mean = std::accumulate(roots.begin(), roots.end(), 0.0) / count;
  const double unit =
      std::ldexp(1.0, std::max(std::ilogb(std::ranges::max(roots) / mean) - 11, std::ilogb(count) - 22));
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = static_cast<float>(std::max(1.0, std::round(roots[i] / mean / unit)) * unit);
  return weights;
}

/// Points drawn from a kernel of width 1, in opposite pairs.
std::vector<Vec3> kernel_sample(Method method) {
  Random random(0, Stream::kernel);
  std::vector<Vec3> points;
  while (points.size() < 128) {
    Vec3 point{};
    for (double& coordinate : point) coordinate = method == Method::ale ? random.normal() : 2 * random.uniform() - 1;
    if (method == Method::ale || squared_distance(point, {}) <= 1)
      points.insert(points.end(), {point, {-point[0], -point[1], -point[2]}});
  }
  return points;
}

/// The greatest of equal kernels is that of the nearest focus, so each focus counts with the part of its kernel
/// in which it is the nearest.
double kernel_mass(std::vector<Vec3> foci, double width, double reach, const std::vector<Vec3>& sample) {
  std::ranges::sort(foci);
  foci.erase(std::unique(foci.begin(), foci.end()), foci.end());
  std::size_t kept = 0;
  std::vector<Vec3> open;
  for (const Vec3& focus : foci) {
    open = sample;
    auto other = std::ranges::lower_bound(foci, focus[0] - 2 * reach, {}, [](const Vec3& mm) { return mm[0]; });
    for (; other != foci.end() && (*other)[0] < focus[0] + 2 * reach; ++other) {
      if (&*other == &focus || squared_distance(*other, focus) > 4 * reach * reach) continue;
      const Vec3 towards{((*other)[0] - focus[0]) / width, ((*other)[1] - focus[1]) / width,
                         ((*other)[2] - focus[2]) / width};
      std::erase_if(open,
                    [&](const Vec3& point) { return squared_distance(point, towards) < squared_distance(point, {}); });
    }
    kept += open.size();
  }
  return static_cast<double>(kept) / static_cast<double>(sample.size());
}

}  // namespace

double ale_sigma(int subjects) {
  // Mean distances between templates and between subjects; a Gaussian's mean distance is 2 sqrt(2/pi) sigma.
  constexpr double templates_mm = 5.7;
  constexpr double subjects_mm = 11.6;
  return std::sqrt(templates_mm * templates_mm + subjects_mm * subjects_mm / subjects) /
         (2 * std::sqrt(2 / std::numbers::pi));
}

double KernelChoice::width(int subjects) const {
  return method != Method::ale ? radius : fwhm ? *fwhm / fwhm_per_sigma : ale_sigma(subjects);
}

Vec3 DomainPlaces::operator()(const Vec3& mm) const {
  Vec3 position = to_voxel_(mm);
  for (int axis = 0; axis < 3; ++axis) position[axis] -= origin_[axis];
  return position;
}

PlacedKernels::PlacedKernels(const FociSet& experiments, const Grid& grid, std::span<const VoxelRun> runs,
                             const KernelChoice& choice, int offset_steps)
    : domain(runs),
      kernels(shaped_foci(experiments, grid, domain, choice), offset_steps, sphere_weights(experiments, choice)) {}

FociField::FociField(const FociSet& experiments, const Mask& mask, const KernelChoice& choice, int threads)
    : PlacedKernels(experiments, mask.grid(), mask.runs(), choice),
      values(observed_field(domain, kernels, threads)),
      starts{0} {
  for (const FociGroup& experiment : experiments) starts.push_back(starts.back() + experiment.foci.size());
}

void FociField::require_reach() const {
  if (std::ranges::max(values) == 0)
    throw InputError("no focus lies in or near the mask; check that the mask and the foci are in the same space");
}

std::vector<double> kernel_masses(const FociSet& experiments, const KernelChoice& choice, int threads) {
  const std::vector<Vec3> sample = kernel_sample(choice.method);
  std::vector<double> masses(experiments.size());
  parallel_for(threads, masses.size(), [&](std::size_t i, int) {
    const double width = choice.width(experiments[i].subjects);
    masses[i] = kernel_mass(experiments[i].foci, width, (choice.method == Method::ale ? 3 : 1) * width, sample);
  });
  return masses;
}

}  // namespace metavox
