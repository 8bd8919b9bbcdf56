#include "host/density/kde.hpp"

#include "host/errors.hpp"
#include "host/random.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

using Draw = decltype(DensityNull::draw);

/// Foci move to random voxels, keeping their weights and their offsets within the voxel.
Draw relocated(const Sample& sample, const GriddedKernel& kernel, const Mask& allowed, const KdeOptions& options) {
  std::vector<DensityFocus> moved;
  std::vector<DensityFocus> kept;
  for (std::size_t i = 0; DensityFocus focus : kernel.foci(sample, sample.total_weight())) {
    if (options.moves && !options.moves(sample.points[i++].mm)) {
      kept.push_back(focus);
      continue;
    }
    for (float& coordinate : focus.at) coordinate -= std::floor(coordinate + 0.5F);
    moved.push_back(focus);
  }
  return [offsets = std::move(moved), fixed = std::move(kept), places = Domain(allowed.runs()),
          origin = kernel.domain().origin,
          seed = options.inference.seed](std::uint64_t permutation, std::vector<DensityFocus>& out) {
    out.insert(out.end(), fixed.begin(), fixed.end());
    Random random(seed, Stream::relocation, permutation);
    const VoxelLookup lookup = places.lookup();
    for (DensityFocus focus : offsets) {
      const Int3 voxel = lookup.draw(random.bits());
      for (int axis = 0; axis < 3; ++axis)
        focus.at[axis] += static_cast<float>(voxel[axis] + places.origin[axis] - origin[axis]);
      out.push_back(focus);
    }
  };
}

/// As many experiments, or papers, are drawn from the background, without replacement.
Draw resampled(const Sample& background, std::size_t count, const GriddedKernel& kernel, std::uint64_t seed) {
  const std::size_t units = background.units();
  if (units <= count)
    throw InputError("--background has {} to draw from, but needs more than the {} analysed", units, count);
  std::vector<std::uint32_t> starts(units + 1);
  std::vector<double> totals(units);
  for (std::uint32_t i = 0; const Sample::Point& point : background.points) {
    starts[point.unit + 1] = ++i;
    totals[point.unit] += point.weight;
  }
  return [=, foci = kernel.foci(background, 1)](std::uint64_t permutation, std::vector<DensityFocus>& out) {
    const auto order = Random(seed, Stream::corpus, permutation).indices(units, count);
    double total = 0;
    for (const std::uint32_t unit : order) total += totals[unit];
    for (const std::uint32_t unit : order) {
      for (std::uint32_t i = starts[unit]; i < starts[unit + 1]; ++i)
        out.push_back({foci[i].at, static_cast<float>(foci[i].weight / total)});
    }
  };
}

}  // namespace

KdeResult kde(const FociSet& experiments, const Mask& mask, const KdeOptions& options, const Resources& resources) {
  const Sample sample(experiments, options.weights);
  resources.require_memory(mask.size() * (9 + 0.6 * resources.threads) +
                               static_cast<double>(sample.points.size()) * (100 + 100.0 * resources.threads),
                           fmt::format("a density on {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  const Stopwatch watch;
  const Matrix3 bandwidth = options.bandwidth.select(sample, resources.threads);
  const double bandwidth_seconds = watch.seconds();

  KdeResult result{density_map(sample, bandwidth, mask, resources),
                   bandwidth_seconds,
                   {},
                   {},
                   density_at(sample, bandwidth, options.places, resources.threads)};
  result.peaks = peaks_of(result.density.values, mask);
  if (result.peaks.empty())
    throw InputError(
        "the density is zero at every voxel: no focus is near one. Check the region, or use a wider --bandwidth");
  result.contours =
      contours_of(result.density, sample, options.contours, mask.grid().voxel_volume(), resources.threads);
  if (options.inference.permutations == 0) return result;

  const GriddedKernel kernel(bandwidth, mask.grid(), mask.runs());
  const Draw draw =
      options.background != nullptr
          ? resampled(Sample(*options.background, options.weights), sample.units(), kernel, options.inference.seed)
          : relocated(sample, kernel, options.relocation != nullptr ? *options.relocation : mask, options);
  InferenceOptions inference = options.inference;
  inference.correction = Correction::voxel;
  result.inference.add_null(
      run_null(DensityNull{.grid = kernel.grid(), .draw = std::cref(draw), .threads = resources.threads},
               inference.permutations, resources),
      {mask, kernel.domain(), {0, 1, FieldKind::plain, inference.connectivity}, result.density.values, {}}, inference);
  return result;
}

}  // namespace metavox
