#include "host/density/contrast.hpp"

#include "host/errors.hpp"

#include "host/strings.hpp"

namespace metavox {
namespace {

/// The number of equal foci that would vary as much as each unit does.
std::vector<double> effective_foci(const Sample& sample) {
  std::vector<double> sums(sample.units());
  std::vector<double> squares(sample.units());
  for (const Sample::Point& point : sample.points) {
    sums[point.unit] += point.weight;
    squares[point.unit] += point.weight * point.weight;
  }
  for (std::size_t unit = 0; unit < sums.size(); ++unit)
    sums[unit] = std::round(1e6 * sums[unit] * sums[unit] / squares[unit]) / 1e6;
  return sums;
}

struct Rows {
  GriddedKernel kernel;
  std::vector<DensityFocus> foci{};
  std::vector<std::uint32_t> row_of{};
};

TallyResult shuffle_test(const std::array<Sample, 2>& samples, const Sample& pooled, const LabelDesign& design,
                         const Matrix3& bandwidth, const Mask& mask, const ShuffleOptions& options,
                         const Resources& resources) {
  const auto factor = static_cast<float>(1 / samples[0].total_weight() + 1 / samples[1].total_weight());
  const auto share = static_cast<float>(samples[design.sums_a ? 0 : 1].total_weight() / pooled.total_weight());
  const auto fields_of = [&](const LabelDesign& own) {
    return [&](std::span<const VoxelRun> runs) {
      const ShuffleScale scale{factor, share, own.needs_guard() ? share : 0};
      const auto rows = std::make_shared<Rows>(Rows{GriddedKernel(bandwidth, mask.grid(), runs)});
      rows->foci = rows->kernel.foci(pooled, 1);
      for (const Sample::Point& point : pooled.points) rows->row_of.push_back(point.unit);
      double greatest = 0;
      for (const DensityFocus& focus : rows->foci) greatest += focus.weight * scale.factor;
      return TallyFields{rows, rows->kernel.domain(),
                         own.shuffles(DensityRows{rows->kernel.grid().kernel, rows->foci, rows->row_of}, scale),
                         greatest, greatest / static_cast<double>(rows->foci.size())};
    };
  };
  const LabelDesign free = design.without_blocks();
  TallyPlan plan{.fields = fields_of(design), .negated = !design.sums_a};
  if (options.block_size > 0 && design.is_lopsided()) plan.floor = fields_of(free);
  return tally_test(plan, mask, options.inference, resources);
}

}  // namespace

ContrastResult density_contrast(const FociSet& a, const FociSet& b, const Mask& mask, const ContrastOptions& options,
                                const Resources& resources) {
  const std::array samples{Sample(a, options.weights), Sample(b, options.weights)};
  Sample pooled = samples[0];
  pooled.append(samples[1]);

  resources.require_memory(8.0 * mask.size() + tally_memory(mask, options.shuffles.inference, resources),
                           fmt::format("a contrast on {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  const Matrix3 bandwidth = options.bandwidth.select(pooled, resources.threads, pooled.units());
  std::optional<LabelDesign> design;
  if (options.shuffles.inference.permutations > 0) {
    design.emplace(effective_foci(pooled), samples[0].units(), options.shuffles);
    if (!design->shortage().empty()) throw InputError("{}", design->shortage());
  }
  ContrastResult result{
      {density_map(samples[0], bandwidth, mask, resources), density_map(samples[1], bandwidth, mask, resources)}};
  if (design) result.test = shuffle_test(samples, pooled, *design, bandwidth, mask, options.shuffles, resources);
  return result;
}

}  // namespace metavox
