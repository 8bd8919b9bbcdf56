#include "host/meta/decoding.hpp"

#include <algorithm>

#include "host/errors.hpp"
#include "host/inference/fdr.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {

std::vector<RegionTerm> decode_region(const FociSet& experiments, std::span<const Term> terms, const PointTest& region,
                                      bool dependent) {
  std::vector<bool> is_active;
  for (const FociGroup& experiment : experiments) is_active.push_back(std::ranges::any_of(experiment.foci, region));
  const auto active = static_cast<std::uint32_t>(std::count(is_active.begin(), is_active.end(), true));
  if (active == 0 || active == experiments.size())
    throw InputError("{} experiment has a focus in the region, so there is nothing to compare",
                     active == 0 ? "no" : "every");
  const ExactTest exact(experiments.size());
  std::vector<RegionTerm> rows;
  std::vector<float> adjusted;
  for (const Term& term : terms) {
    const auto both =
        static_cast<std::uint32_t>(std::ranges::count_if(term.members, [&](std::uint32_t i) { return is_active[i]; }));
    const TwoByTwo table{1.0 * both, 1.0 * active, static_cast<double>(term.members.size()),
                         static_cast<double>(experiments.size())};
    rows.push_back({static_cast<std::uint32_t>(rows.size()), table, exact.log_p(both, active, term.members.size()), 0});
    adjusted.push_back(static_cast<float>(rows.back().log_p));
  }
  adjust_for_fdr(adjusted, adjusted.size(), dependent);
  for (RegionTerm& row : rows) row.fdr_log_p = adjusted[row.term];
  std::ranges::stable_sort(rows, {}, [](const RegionTerm& row) { return std::pair(row.log_p, -row.table.z()); });
  return rows;
}

std::vector<MapTerm> decode_map(const TermCounts& counts, std::span<const Term> terms, std::vector<float> map,
                                int threads) {
  std::vector<std::uint32_t> used;
  double mean = 0;
  for (std::uint32_t voxel = 0; voxel < map.size(); ++voxel) {
    if (!std::isfinite(map[voxel])) continue;
    used.push_back(voxel);
    mean += (map[voxel] - mean) / static_cast<double>(used.size());
  }
  double spread = 0;
  for (const std::uint32_t voxel : used) spread += std::pow(map[voxel] - mean, 2);
  if (spread == 0)
    throw InputError("the map is constant or missing all over the mask; check that both are in the same space");

  std::vector<MapTerm> rows(terms.size());
  std::vector z(threads, std::vector<float>(map.size()));
  counts.for_each_batch(terms, [&](std::size_t first, std::span<const std::uint32_t> batch) {
    parallel_for(threads, batch.size() / map.size(), [&](std::size_t i, int thread) {
      counts.z_map(terms[first + i], batch.subspan(i * map.size(), map.size()), z[thread]);
      double sum = 0;
      double squares = 0;
      double products = 0;
      for (const std::uint32_t voxel : used) {
        const double own = z[thread][voxel];
        sum += own;
        squares += own * own;
        products += own * (map[voxel] - mean);
      }
      squares -= sum * sum / static_cast<double>(used.size());
      rows[first + i] = {static_cast<std::uint32_t>(first + i),
                         squares > 0 ? products / std::sqrt(squares * spread) : 0};
    });
  });
  std::ranges::stable_sort(rows, std::greater(), &MapTerm::r);
  return rows;
}

}  // namespace metavox
