#include "host/meta/term_maps.hpp"

#include <fmt/format.h>

#include <numeric>

#include "host/indices.hpp"
#include "host/inference/fdr.hpp"
#include "host/random.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

std::vector<std::uint32_t> distinct(std::vector<std::uint32_t> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace

TermAnalysis::TermAnalysis(const TermCounts& counts, std::span<const Term> terms, const TermOptions& options,
                           const Resources& resources)
    : counts_(counts),
      options_(options),
      threads_(resources.threads),
      exact_(counts.experiments()),
      totals_(distinct({counts.active().begin(), counts.active().end()})) {
  for (const std::uint32_t total : counts.active())
    total_of_.push_back(std::ranges::lower_bound(totals_, total) - totals_.begin());
  if (options.correction != TermCorrection::resample) return;

  std::vector<std::uint32_t> sizes;
  for (const Term& term : terms) sizes.push_back(term.members.size());
  sizes = distinct(sizes);
  resources.require_memory(28.0 * static_cast<double>(sizes.size() * options.permutations),
                           fmt::format("a null of {}", count_of(options.permutations, "permutation")),
                           "use fewer terms or --permutations");
  const auto draw = [&](std::uint64_t permutation, std::span<std::uint32_t> members) {
    Random random(options.seed, Stream::corpus, permutation);
    std::ranges::copy(random.indices(counts.experiments(), members.size()), members.begin());
  };
  NullRun made = run_null(ResampleNull{counts.rows(), sizes, draw}, options.permutations, resources);
  std::vector<float> own(options.permutations);
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = made.summaries[i * sizes.size() + size].max_value;
    maxima_.try_emplace(sizes[size], own, std::identity());
  }
  run_ = {{}, made.device, made.seconds};
}

/// A voxel's p depends only on its two counts, so the voxels are tallied in a table of those, and each cell is
/// tested once. Counts up to the mean have p of about a half or more, and are left out.
TermSummary TermAnalysis::by_fdr(const Term& term, std::span<const std::uint32_t> counts,
                                 std::span<std::uint8_t> significant) const {
  struct Row {
    std::uint32_t low, end, start;
  };
  const auto chosen = static_cast<std::uint32_t>(term.members.size());
  std::vector<Row> rows;
  rows.reserve(totals_.size());
  for (const std::uint64_t total : totals_) {
    const auto low = static_cast<std::uint32_t>(total * chosen / counts_.experiments() + 1);
    rows.push_back({low, low, 0});
  }
  for (std::size_t voxel = 0; voxel < counts.size(); ++voxel) {
    Row& row = rows[total_of_[voxel]];
    if (counts[voxel] >= row.end) row.end = counts[voxel] + 1;
  }
  // Each row's first cell takes the counts up to the mean, so that no branch must sort them out.
  std::uint32_t cells = 0;
  for (Row& row : rows) row.start = std::exchange(cells, cells + 1 + row.end - row.low);
  const auto cell_of = [&](std::size_t voxel) {
    const Row& row = rows[total_of_[voxel]];
    return row.start + 1 + std::max(counts[voxel], row.low - 1) - row.low;
  };
  std::vector<std::uint32_t> voxels(cells);
  for (std::size_t voxel = 0; voxel < counts.size(); ++voxel) ++voxels[cell_of(voxel)];
  std::vector<float> log_p(cells);
  for (std::size_t i = 0; i < rows.size(); ++i)
    exact_.log_p(rows[i].low, totals_[i], chosen,
                 std::span(log_p).subspan(rows[i].start + 1, rows[i].end - rows[i].low));
  for (std::size_t cell = 0; cell < cells; ++cell) log_p[cell] = voxels[cell] > 0 ? log_p[cell] : 0;

  std::vector<float> adjusted = log_p;
  adjust_for_fdr(adjusted, counts.size(), options_.correction == TermCorrection::fdr_dependent, voxels);
  const auto best = static_cast<std::uint32_t>(std::ranges::min_element(log_p) - log_p.begin());
  TermSummary summary{.log_p = adjusted[best]};
  std::vector<std::uint8_t> survives(cells);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    survives[cell] = adjusted[cell] < std::log(options_.alpha) ? 1 : 0;
    if (survives[cell] == 0) continue;
    summary.voxels += voxels[cell];
    summary.threshold = std::max(summary.threshold, std::exp(static_cast<double>(log_p[cell])));
  }
  for (std::size_t voxel = counts.size(); voxel-- > 0;) {
    const std::uint32_t cell = cell_of(voxel);
    significant[voxel] = survives[cell];
    if (cell == best) summary.peak = voxel;
  }
  return summary;
}

TermSummary TermAnalysis::by_maxima(const Term& term, std::span<const std::uint32_t> counts,
                                    std::span<std::uint8_t> significant) const {
  const MaxNull<float>& null = maxima_.at(term.members.size());
  const auto size = static_cast<float>(term.members.size());
  const float critical = null.critical(options_.alpha).value_or(size);
  const auto peak = static_cast<std::uint32_t>(std::ranges::max_element(counts) - counts.begin());
  TermSummary summary{
      .log_p = std::log(null.p(static_cast<float>(counts[peak]))), .threshold = critical / size, .peak = peak};
  for (std::size_t voxel = 0; voxel < counts.size(); ++voxel)
    summary.voxels += significant[voxel] = static_cast<float>(counts[voxel]) > critical ? 1 : 0;
  return summary;
}

std::vector<TermSummary> TermAnalysis::run(std::span<const Term> terms,
                                           const std::function<void(const TermMaps&)>& take) const {
  const std::size_t voxels = total_of_.size();
  const std::size_t most = std::clamp<std::size_t>((1 << 24) / voxels, 1, 8 * threads_);
  std::vector<TermSummary> summaries(terms.size());
  std::vector<float> z(most * voxels);
  std::vector<std::uint8_t> significant(most * voxels);
  counts_.for_each_batch(terms, [&](std::size_t first, std::span<const std::uint32_t> rest) {
    while (!rest.empty()) {
      const std::size_t count = std::min(most, rest.size() / voxels);
      parallel_for(threads_, count, [&](std::size_t i, int) {
        const Term& term = terms[first + i];
        const std::span counts = rest.subspan(i * voxels, voxels);
        const std::span flags = std::span(significant).subspan(i * voxels, voxels);
        counts_.z_map(term, counts, std::span(z).subspan(i * voxels, voxels));
        TermSummary& summary = summaries[first + i] =
            maxima_.empty() ? by_fdr(term, counts, flags) : by_maxima(term, counts, flags);
        summary.peak_z = z[i * voxels + summary.peak];
      });
      take({first, rest.first(count * voxels), std::span(z).first(count * voxels),
            std::span(significant).first(count * voxels)});
      rest = rest.subspan(count * voxels);
      first += count;
    }
  });
  return summaries;
}

std::vector<std::uint32_t> ranked(const std::vector<TermSummary>& summaries) {
  std::vector<std::uint32_t> order = count_to(summaries.size());
  std::ranges::stable_sort(order, {},
                           [&](std::uint32_t i) { return std::pair(summaries[i].log_p, -summaries[i].peak_z); });
  return order;
}

}  // namespace metavox
