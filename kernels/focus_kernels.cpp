#include "kernels/focus_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <set>
#include <stdexcept>

namespace metavox {
namespace {

constexpr double cutoff_sigmas = 4;
constexpr double series_tolerance = 1e-5;

double axis_peak(double sigma) { return 1 / (sigma * std::sqrt(2 * std::numbers::pi)); }

void append_axis(FocusKernels& kernels, FocusKernels::Shape shape) {
  const double reach = (kernels.are_spheres() ? 1 + 1e-5 : cutoff_sigmas) * shape.width;
  const int first = std::min(0, static_cast<int>(std::ceil(shape.offset - reach)));
  const int last = std::max(0, static_cast<int>(std::floor(shape.offset + reach)));
  if (last - first > std::numeric_limits<std::int16_t>::max() ||
      kernels.weights.size() > std::numeric_limits<std::int32_t>::max() / 2) {
    throw std::length_error("the kernels span too many voxels; use a coarser grid");
  }
  kernels.axes.push_back({static_cast<std::int32_t>(kernels.weights.size()) - first, static_cast<std::int16_t>(first),
                          static_cast<std::int16_t>(last)});
  kernels.shapes.push_back(shape);
  for (int d = first; d <= last; ++d) {
    const double u = (d - shape.offset) / shape.width;
    if (kernels.are_spheres()) {
      kernels.weights.push_back(static_cast<float>(std::max(0.0, sphere_entry - u * u)));
      continue;
    }
    const bool reached = d != 0 || std::abs(u) <= cutoff_sigmas;  // A thick voxel may miss its own focus.
    kernels.weights.push_back(reached ? static_cast<float>(axis_peak(shape.width) * exp_neg(u * u / 2)) : 0);
  }
  kernels.weights.resize(kernels.weights.size() + kernel_padding);
}

/// The sum over k >= n of a^(k - n) / k, so that -log(1 - a) = a + ... + a^(n-1) / (n-1) + a^n * tail.
double series_tail(double a, int n) {
  double sum = 0;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): until a term is negligible.
  for (double power = 1; power > 1e-18; power *= a) sum += power / n++;
  return sum;
}

/// Taylor's series, with the last coefficient raised to make it exact at the peak. Its error at a is
/// a^n (tail(peak) - tail(a)), which is greatest near a = peak n / (n + 1).
void fit_series(FocusKernels& kernels) {
  const double peak = kernels.peak;
  kernels.peak_value = peak * series_tail(peak, 1);
  const auto error = [&](int n) {
    const double a = peak * n / (n + 1);
    double product = series_tail(peak, n) - series_tail(a, n);
    for (int k = 0; k < n; ++k) product *= a;
    return product;
  };
  int degree = 2;
  while (error(degree) > series_tolerance * kernels.peak_value) ++degree;
  const double scale = series_tail(peak, degree);
  kernels.series_scale = static_cast<float>(scale);
  for (int k = degree - 1; k >= 1; --k) kernels.series_coefficients.push_back(static_cast<float>(1 / (k * scale)));
}

}  // namespace

double peak_activation(const std::array<double, 3>& sigma) {
  return axis_peak(sigma[0]) * axis_peak(sigma[1]) * axis_peak(sigma[2]);
}

FocusKernels::FocusKernels(std::span<const ShapedFocus> shaped, int steps, std::vector<float> weights_of_spheres)
    : weights(kernel_padding), sphere_weights(std::move(weights_of_spheres)) {
  std::map<std::pair<double, double>, std::uint32_t> known;
  foci.reserve(shaped.size());
  home.reserve(shaped.size());
  for (const ShapedFocus& given : shaped) {
    FocusKernel& focus = foci.emplace_back(FocusKernel{{}, given.experiment});
    Int3& voxel = home.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      voxel[axis] = nearest_voxel(given.position[axis]);
      const double offset = std::round(given.position[axis] * exact_steps) / exact_steps - voxel[axis];
      const Shape shape{given.width[axis], steps == 1 ? 0 : std::round(offset * steps) / steps};
      const auto [entry, added] = known.try_emplace({shape.width, shape.offset}, axes.size());
      if (added) append_axis(*this, shape);
      focus.axis[axis] = entry->second;
    }
    peak = std::max(peak, are_spheres() ? sphere_weights[given.experiment] : peak_activation(given.width));
  }
  peak_value = peak;
  for (const float weight : sphere_weights) {
    while (std::fmod(weight, sphere_unit) != 0) sphere_unit /= 2;
  }
  if (are_spheres()) return;
  if (peak <= 0 || peak > activation_limit) throw std::logic_error("no foci, or an activation near 1");
  fit_series(*this);
}

int nearest_voxel(double position) {
  return static_cast<int>(
      std::floor(std::round(position * FocusKernels::exact_steps) / FocusKernels::exact_steps + 0.5));
}

std::size_t FocusKernels::distinct_kernels() const {
  std::set<std::array<std::uint32_t, 3>> kernels;
  for (const FocusKernel& focus : foci) kernels.insert(focus.axis);
  return kernels.size();
}

float FocusKernels::bound_factor() const {
  // The series is convex, so it lies under its chord. Each addition on either side rounds by at most 2^-24.
  const double roundings = static_cast<double>(foci.size() + experiments() + 2 * series_coefficients.size() + 256);
  return static_cast<float>(peak_value / peak * std::exp(roundings * 0x1p-24));
}

}  // namespace metavox
