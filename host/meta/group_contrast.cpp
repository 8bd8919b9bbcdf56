#include "host/meta/group_contrast.hpp"

#include <fmt/format.h>

#include "host/strings.hpp"
#include "kernels/cpu/observed_field.hpp"

namespace metavox {
namespace {

using Test = GroupContrastOptions::Test;

void shuffle_labels(GroupContrast& result, const FociSet& a, const FociSet& b, const Mask& mask,
                    const GroupContrastOptions& options, const Resources& resources) {
  FociSet pooled = a;
  pooled.insert(pooled.end(), b.begin(), b.end());
  const bool is_free = options.test == Test::gingerale;
  const LabelDesign design(kernel_masses(pooled, options.kernel, resources.threads), a.size(),
                           {options.shuffles.inference, is_free ? 0 : options.shuffles.block_size});
  result.shortage = design.shortage();
  // ALE asks where a group's foci go; the chi-square asks how many of its experiments are active.
  const bool counts = options.kernel.method != Method::ale;

  const ShuffleScale scale{1, counts || is_free ? design.share_of_rows() : design.share_of_sizes(),
                           design.needs_guard() ? design.share_of_sizes() : 0, counts};
  const auto fields = [&](std::span<const VoxelRun> runs) {
    const auto placed = std::make_shared<const PlacedKernels>(pooled, mask.grid(), runs, options.kernel);
    return TallyFields{placed, placed->domain, design.shuffles(&placed->kernels, scale),
                       placed->kernels.peak_value * static_cast<double>(pooled.size()), placed->focus_value()};
  };
  result.test =
      tally_test({.fields = fields, .negated = !design.sums_a, .standardized = !is_free, .forms_clusters = !is_free},
                 mask, options.shuffles.inference, resources);
}

void relocate_both(GroupContrast& result, const FociSet& a, const FociSet& b, const Mask& mask,
                   const GroupContrastOptions& options, const Resources& resources) {
  struct Both {
    PlacedKernels a, b;
    std::vector<Int3> places{};
    std::vector<float> observed{};
  };
  const InferenceOptions& inference = options.shuffles.inference;
  const auto fields = [&](std::span<const VoxelRun> runs) {
    const auto both =
        std::make_shared<Both>(Both{{a, mask.grid(), runs, options.kernel}, {b, mask.grid(), runs, options.kernel}});
    const Domain& domain = both->a.domain;
    mask.for_each([&](std::uint32_t, const Int3& at) {
      both->places.push_back({at[0] - domain.origin[0], at[1] - domain.origin[1], at[2] - domain.origin[2]});
    });
    both->observed = observed_field(domain, both->a.kernels, resources.threads);
    for (std::size_t voxel = 0; const float other : observed_field(domain, both->b.kernels, resources.threads)) {
      both->observed[voxel] = balanced_difference(both->observed[voxel], other, result.shares);
      ++voxel;
    }
    return TallyFields{
        both, domain,
        Scatters{{&both->a.kernels, &both->b.kernels}, both->places, both->observed, inference.seed, result.shares}, 1,
        1};
  };
  result.test = tally_test({.fields = fields, .forms_clusters = false}, mask, inference, resources);
}

}  // namespace

GroupContrast group_contrast(const FociSet& a, const FociSet& b, const Mask& mask, const GroupContrastOptions& options,
                             const Resources& resources) {
  resources.require_memory(24.0 * mask.size() + tally_memory(mask, options.shuffles.inference, resources),
                           fmt::format("a contrast on {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  GroupContrast result{
      {FociField(a, mask, options.kernel, resources.threads), FociField(b, mask, options.kernel, resources.threads)}};
  if (std::ranges::max(result.fields[0].values) == 0) result.fields[1].require_reach();
  if (options.test == Test::balanced) {
    const auto size = static_cast<float>(options.balanced_size);
    result.shares = {size / static_cast<float>(a.size()), size / static_cast<float>(b.size())};
  }
  if (options.shuffles.inference.permutations > 0)
    (options.test == Test::balanced ? relocate_both : shuffle_labels)(result, a, b, mask, options, resources);
  return result;
}

std::size_t default_balanced_size(std::size_t smaller) {
  constexpr std::size_t usual_minimum = 17;
  return smaller <= 2 ? 1 : std::min((smaller + usual_minimum) / 2, smaller - 2);
}

void within_main_effects(TallyResult& test, const std::array<Survivors, 2>& main_effects, const Mask& mask,
                         const InferenceOptions& options, double min_volume) {
  const Domain domain(mask.runs());
  test.inference = {.run = test.inference.run, .sides{}, .fdr_log_p{}, .survivors{}};
  for (int direction = 0; direction < 2; ++direction) {
    const auto p_of = [&](std::size_t voxel) {
      const double p = on_side(direction, 1) * test.signed_p(voxel);
      return p > 0 && main_effects[direction].labels[voxel] > 0 ? p : 1;
    };
    std::vector<float> passed(mask.size());
    for (std::size_t voxel = 0; voxel < passed.size(); ++voxel)
      passed[voxel] = p_of(voxel) < options.cluster_forming_p ? 1 : 0;
    ClusterLabels found = label_clusters(domain, passed, {0, 0, FieldKind::plain, options.connectivity});
    std::vector<double> p(found.clusters.size() + 1, 1);
    for (std::size_t voxel = 0; voxel < passed.size(); ++voxel) {
      const std::uint32_t label = found.labels[voxel];
      if (label > 0 && found.clusters[label - 1].size * mask.grid().voxel_volume() >= min_volume)
        p[label] = std::min(p[label], p_of(voxel));
    }
    const std::vector<float>& values = test.values[direction];
    Survivors own(std::move(found), mask, values, [&](std::size_t voxel) { return values[voxel]; }, p, 1);
    own.min_p = std::ranges::min(p);
    own.control = Survivors::Control::uncorrected;
    test.inference.add_survivors(std::move(own));
  }
}

}  // namespace metavox
