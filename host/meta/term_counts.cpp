#include "host/meta/term_counts.hpp"

#include <numeric>

#include "host/errors.hpp"
#include "host/indices.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr std::size_t batch_voxels = std::size_t{1} << 25;

std::vector<std::span<const std::uint32_t>> groups_of(std::span<const Term> terms) {
  std::vector<std::span<const std::uint32_t>> groups;
  for (const Term& term : terms) groups.emplace_back(term.members);
  return groups;
}

}  // namespace

TermCounts::TermCounts(const FociSet& experiments, std::span<const Term> terms, const Mask& mask, double radius,
                       const Resources& resources)
    : placed_(experiments, mask.grid(), mask.runs(), {.method = Method::mkda, .radius = radius}),
      resources_(resources) {
  resources.require_memory(50.0 * mask.size() + 12.0 * batch_voxels,
                           fmt::format("maps of {}", count_of(mask.size(), "voxel")));
  require_device(resources);
  std::optional<PlacedKernels> tried;
  device_ = choose_device(
      resources,
      [&](const Backend& backend) {
        const PlacedKernels& piece = tried ? *tried
                                           : tried.emplace(experiments, mask.grid(), middle_piece(mask.runs()),
                                                           KernelChoice{.method = Method::mkda, .radius = radius});
        std::vector<std::uint32_t> counts(terms.size() * piece.domain.voxels);
        const Stopwatch watch;
        backend.count({piece.domain, piece.kernels}, groups_of(terms), counts);
        Trial trial;
        if (backend.name() == "cpu") trial.seconds = watch.seconds() * mask.size() / piece.domain.voxels / 2;
        trial.record<std::uint32_t>(counts);
        return trial;
      },
      Gpus::many);
  std::vector<std::uint32_t> all = count_to(experiments.size());
  active_.resize(mask.size());
  device_.backend->count(rows(), std::array{std::span<const std::uint32_t>(all)}, active_);
  if (std::ranges::max(active_) == 0)
    throw InputError("no focus lies in or near the mask; check that the mask and the foci are in the same space");
  for (const double count : active_) {
    const double variance = count * (static_cast<double>(all.size()) - count);
    inverse_spreads_.push_back(variance > 0 ? static_cast<float>(1 / std::sqrt(variance)) : 0);
  }
}

std::size_t TermCounts::batch_size() const { return std::max<std::size_t>(1, batch_voxels / active_.size()); }

void TermCounts::for_each_batch(std::span<const Term> terms, const Take& take) const {
  const std::size_t batches = divide_up(terms.size(), batch_size());
  const std::size_t most = divide_up(terms.size(), std::max<std::size_t>(1, batches));
  std::vector<std::uint32_t> counts;
  for (std::size_t first = 0; first < terms.size(); first += most) {
    if (batches > 1) resources_.progress("Terms", first, terms.size());
    const std::span batch = terms.subspan(first, std::min(most, terms.size() - first));
    counts.resize(batch.size() * active_.size());
    const std::vector<const Backend*> backends = device_.all();
    parallel_for(static_cast<int>(backends.size()), backends.size(), [&](std::size_t i, int) {
      const auto [start, end] = Share{i, backends.size()}.of(batch.size());
      if (start < end)
        backends[i]->count(rows(), groups_of(batch.subspan(start, end - start)),
                           std::span(counts).subspan(start * active_.size(), (end - start) * active_.size()));
    });
    take(first, counts);
  }
  if (batches > 1) resources_.progress("Terms", terms.size(), terms.size());
}

/// TwoByTwo::z, with the part that all terms share taken out of the loop.
void TermCounts::z_map(const Term& term, std::span<const std::uint32_t> counts, std::span<float> z) const {
  const double all = experiments();
  const auto chosen = static_cast<double>(term.members.size());
  const auto share = static_cast<float>(chosen / all);
  const auto factor = static_cast<float>(all / std::sqrt(chosen * (all - chosen) / all));
  const auto as_float = [](std::uint32_t count) { return static_cast<float>(static_cast<std::int32_t>(count)); };
  for (std::size_t voxel = 0; voxel < z.size(); ++voxel)
    z[voxel] = (as_float(counts[voxel]) - share * as_float(active_[voxel])) * (factor * inverse_spreads_[voxel]);
}

}  // namespace metavox
