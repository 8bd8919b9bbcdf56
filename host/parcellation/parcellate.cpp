#include "host/parcellation/parcellate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

void check(const Profiles& profiles, const ParcellationOptions& options, const Resources& resources) {
  if (profiles.rows() > max_mixture_rows)
    throw InputError("there are {}, and the limit is {}", count_of(profiles.rows(), "row"), max_mixture_rows);
  if (profiles.subjects.size() > max_parcellated_subjects)
    throw InputError("there are {}, and the limit is {}", count_of(profiles.subjects.size(), "subject"),
                     max_parcellated_subjects);
  if (options.model.spatial > 0 && profiles.voxels.empty())
    throw InputError("--spatial needs the rows' voxels; give --mask, or columns named i, j, k or x, y, z");
  const std::size_t features = std::min<std::size_t>(profiles.targets.size(), max_features);
  resources.require_memory(40.0 * static_cast<double>(profiles.values.values.size()) +
                               sampling_bytes(profiles.rows(), features, profiles.subjects.size(), options.sampling),
                           "parcellating " + count_of(profiles.rows(), "row"), "use fewer seeds, targets or chains");
}

void note_disagreement(const Convergence& convergence, Findings& findings) {
  constexpr std::size_t most_named = 10;
  if (convergence.chains_agree()) return;
  const std::vector<Convergence::OfChain>& chains = convergence.chains;
  const std::string figures = fmt::format(
      "split R-hat, which should be under {}, is {:.2f} for the number of components, {:.2f} for that of large ones "
      "and "
      "{:.2f} for the log density",
      Convergence::limit, convergence.clusters, convergence.large_clusters, convergence.log_density);
  // Small components come and go slowly, which alone says nothing against the labels.
  const auto is_like_first = [&](const Convergence::OfChain& own) {
    return own.large_clusters == chains[0].large_clusters;
  };
  if (std::ranges::all_of(chains, is_like_first) && convergence.log_density < 2 * Convergence::limit - 1) {
    return findings.remark(fmt::format(
        "every chain most often has {}, but the chances of other numbers are rough: {}. Raise --sweeps to report them",
        count_of(chains[0].large_clusters, "large component"), figures));
  }
  std::vector<std::string> named;
  for (const Convergence::OfChain& own : std::span(chains).first(std::min(chains.size(), most_named)))
    named.push_back(fmt::format("chain {} has {} at {:.0f}", named.size() + 1, own.large_clusters, own.log_density));
  findings.remark(fmt::format(
      "{} disagree: {}. In large components and mean log density, {}. The number of components is not reliable; raise "
      "--sweeps, or join them with --parcels K and compare seeds",
      chains.size() > 1 ? "the chains" : "the halves of the chain", figures, fmt::join(named, ", ")));
}

void note_meaning(const Parcellation& found, const Profiles& profiles, const ParcellationOptions& options,
                  Findings& findings) {
  constexpr double gap = 4.5;  // Two equal Gaussians so far apart dip to a sixth of their peaks.
  const std::size_t count = found.separations.size();
  const std::size_t touching = std::ranges::count_if(found.separations, [](double own) { return own < gap; });
  const bool is_coactivation = profiles.kind == Profiles::Values::coactivation;
  if (touching > 0 && options.model.fixed_count == 0)
    findings.remark(fmt::format(
        "{} of the {} components run into another with no clear gap, as slices of one area or of a gradient do; do not "
        "report {} as a number of areas{}",
        touching, count, count, found.joined ? "" : ", and join them with --parcels K"));
  if (is_coactivation)
    findings.remark(
        "neighbouring voxels share most of their studies, which raises the number of components and the confidence; "
        "check that the parcels return in other studies, chosen with --select");
  if (is_coactivation && options.model.spatial > 0)
    findings.remark("coactivation profiles are smooth already, so --spatial counts their smoothness twice");
  if (found.without_spatial > found.posterior.group.large.mode())
    findings.remark(fmt::format(
        "the spatial prior lowers the number of large components from {} to {}, since borders cost; --components K "
        "smooths at a fixed number",
        *found.without_spatial, found.posterior.group.large.mode()));
  if (options.parcels > count)
    findings.remark(fmt::format("--parcels asks for {}, but the mixture has only {}; --components K fixes their number",
                                options.parcels, count_of(count, "component")));
  if (options.model.fixed_count == 0 && found.posterior.group.all.counts.contains(max_slots))
    findings.remark(fmt::format("the mixture reached its limit of {} components; lower --features", max_slots));
  note_disagreement(found.convergence, findings);
}

std::size_t count_without_spatial(const Observations& observations, ParcellationOptions options,
                                  const Resources& resources) {
  options.model.spatial = 0;
  options.sampling.chains = 1;
  return sample_posterior(observations, options.model, options.sampling, resources).group.large.mode();
}

}  // namespace

Parcellation parcellate(const Profiles& profiles, const ParcellationOptions& options, const Resources& resources,
                        Findings& findings) {
  check(profiles, options, resources);
  ProfileFeatures features = features_of(profiles, options.features, resources, findings);
  Posterior posterior = sample_posterior(features.observations, options.model, options.sampling, resources);
  const Consensus consensus(std::exchange(posterior.samples, {}), resources.threads);
  Convergence convergence(posterior);
  Labelling components = consensus.components();
  Hierarchy hierarchy(features, components.labels, options.linkage);
  std::vector<double> gaps = separations(features.observations, components.labels);
  Parcellation found{std::move(features),   std::move(posterior), std::move(convergence),
                     std::move(components), std::move(hierarchy), std::move(gaps)};
  if (options.parcels > 0) found.joined = consensus.joined(found.components, found.hierarchy.cut(options.parcels));
  if (options.model.spatial > 0 && options.model.fixed_count == 0)
    found.without_spatial = count_without_spatial(found.features.observations, options, resources);
  note_meaning(found, profiles, options, findings);
  return found;
}

}  // namespace metavox
