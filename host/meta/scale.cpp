#include "host/meta/scale.hpp"

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/observed_field.hpp"

namespace metavox {

ScaleResult scale(const FociSet& experiments, const FociSet& background, const Mask& mask,
                  const MainEffectOptions& options, const Resources& resources) {
  const InferenceOptions& inference = options.inference;
  constexpr double least_p = 1e-4;  // Each voxel's threshold takes 10 / p pilots.
  if (inference.cluster_forming_p < least_p || inference.cluster_forming_p > 0.25)
    throw InputError("--cluster-forming is from {} to 0.25 for SCALE", least_p);
  resources.require_memory(130.0 * mask.size() + tally_memory(mask, inference, resources),
                           fmt::format("SCALE on {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  ScaleResult result{FociField(experiments, mask, options.kernel, resources.threads)};
  result.field.require_reach();
  if (inference.permutations == 0) return result;

  struct Owned {
    PlacedKernels placed;
    std::vector<Int3> places{};
    std::vector<float> observed{};
  };
  const auto fields = [&](std::span<const VoxelRun> runs) {
    const auto own = std::make_shared<Owned>(Owned{{experiments, mask.grid(), runs, options.kernel}});
    const auto& [domain, kernels] = own->placed;
    const DomainPlaces place(mask.grid(), domain);
    for (const FociGroup& experiment : background) {
      for (const Vec3& mm : experiment.foci) {
        const Vec3 at = place(mm);
        own->places.push_back({nearest_voxel(at[0]), nearest_voxel(at[1]), nearest_voxel(at[2])});
      }
    }
    own->observed = observed_field(domain, kernels, resources.threads);
    return TallyFields{own, domain, Scatters{{&kernels}, own->places, own->observed, inference.seed},
                       kernels.peak_value * kernels.experiments(), own->placed.focus_value()};
  };
  result.test = tally_test({.fields = fields, .sides = 1, .standardized = true}, mask, inference, resources);
  return result;
}

}  // namespace metavox
