#include "host/factor/likeness.hpp"

#include <numeric>
#include <unordered_map>

#include "host/factor/foci_matrix.hpp"
#include "host/factor/related.hpp"

namespace metavox {
namespace {

constexpr std::size_t each = Likeness::each;

/// The Brede Toolbox's kernel. It is so wide that the stored rows are a third of the work of their foci.
Block unit_rows_of(const FociSet& experiments, const Mask& coarse, const Resources& resources) {
  Block rows = Block::zeros(experiments.size(), coarse.size());
  for_each_rows(experiments, {10 * fwhm_per_sigma}, coarse, resources,
                [&](std::size_t row, std::span<const float> values) {
                  for (; !values.empty(); values = values.subspan(coarse.size()), ++row) {
                    const std::span own = values.first(coarse.size());
                    const double length = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
                    for (std::size_t i = 0; length > 1e-9 && i < own.size(); ++i)
                      rows.row(row)[i] = static_cast<float>(own[i] / length);
                  }
                });
  return rows;
}

void offer(Likeness& likeness, std::size_t row, std::int32_t other, float cosine) {
  for (std::size_t at = each * row; at < each * (row + 1) && other >= 0; ++at) {
    if (likeness.nearest[at] >= 0 && std::pair(-likeness.cosines[at], likeness.nearest[at]) < std::pair(-cosine, other))
      continue;
    std::swap(likeness.nearest[at], other);
    std::swap(likeness.cosines[at], cosine);
  }
}

}  // namespace

std::size_t find_nearest(Likeness& likeness, const Likeness& earlier, const FociSet& experiments, const Mask& coarse,
                         const Resources& resources) {
  const std::size_t count = experiments.size();
  likeness.nearest.assign(each * count, -1);
  likeness.cosines.assign(each * count, 0);
  std::unordered_map<std::int64_t, std::int32_t> rows;
  for (const std::int64_t digest : likeness.digests) rows.emplace(digest, rows.size());
  enum class State { added, bereft, kept };
  std::vector states(count, State::added);
  for (std::size_t before = 0; before < earlier.digests.size(); ++before) {
    const auto row = rows.find(earlier.digests[before]);
    if (row == rows.end()) continue;
    const std::span others = std::span(earlier.nearest).subspan(each * before, each);
    const bool are_there = std::ranges::all_of(
        others, [&](std::int32_t other) { return other < 0 || rows.contains(earlier.digests[other]); });
    states[row->second] = are_there ? State::kept : State::bereft;
    for (std::size_t k = 0; are_there && k < each && others[k] >= 0; ++k)
      offer(likeness, row->second, rows[earlier.digests[others[k]]], earlier.cosines[each * before + k]);
  }
  std::vector<std::uint32_t> wanted;
  for (std::uint32_t row = 0; row < count; ++row) {
    if (states[row] != State::kept) wanted.push_back(row);
  }
  if (wanted.empty()) return 0;

  const Workspace space(resources, 2.0 * wanted.size() * count * coarse.size());
  const Operator matrix = dense_operator(space, space.algebra().put(unit_rows_of(experiments, coarse, resources)));
  for_each_similarity(space, matrix, wanted, [&](std::uint32_t row, std::span<const float> cosines) {
    const auto is_alike = [&](std::size_t other) { return other != row && cosines[other] > 0.01; };
    for (const std::uint32_t other : greatest(cosines, each, is_alike)) offer(likeness, row, other, cosines[other]);
    for (std::size_t other = 0; states[row] == State::added && wanted.size() < count && other < count; ++other) {
      if (states[other] == State::kept && is_alike(other)) offer(likeness, other, row, cosines[other]);
    }
  });
  return wanted.size();
}

void find_components(Likeness& likeness, std::size_t count, const FociSet& experiments, const Mask& mask,
                     const Resources& resources) {
  const Workspace space(resources, 100 * foci_work(experiments, mask) * padded(count));
  const Operator rows = unit_rows(space, foci_operator(space, experiments, {15}, mask));
  Factors factors = factorize(space, rows, {FactorMethod::nmf, {.components = count, .restarts = 0}});
  likeness.loadings = std::move(factors.loadings);
  likeness.components = std::move(factors.model.components);
}

}  // namespace metavox
