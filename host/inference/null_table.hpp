#pragma once

#include "host/cluster/record.hpp"
#include "kernels/common/clusters.hpp"

namespace metavox {

/// Permutations [first, end).
struct Range {
  std::uint64_t first, end;
};

/// The permutations within `range` whose flag has this value.
std::vector<Range> ranges_of(const std::vector<bool>& flags, bool value, Range range);

/// The summaries of a null, some of which may be missing, and its counts at the voxels over those that are there.
struct NullTable {
  NullTable(std::size_t permutations, std::size_t summaries_each)
      : each(summaries_each), summaries(permutations * each), is_done(permutations) {}

  [[nodiscard]] std::span<NullSummary> of(Range range) {
    return std::span(summaries).subspan(each * range.first, each * (range.end - range.first));
  }

  /// Its summaries of some permutations, with the counts over just those.
  [[nodiscard]] WorkRecord record(const std::vector<Range>& own, std::span<const std::uint32_t> own_counts) const;
  [[nodiscard]] WorkRecord record() const { return record(ranges_of(is_done, true, {0, is_done.size()}), counts); }

  /// Counts cannot be taken apart, so a record that repeats a permutation, or has one too many, is left out whole.
  void add(const WorkRecord& record);

  std::size_t each;
  std::vector<NullSummary> summaries;
  std::vector<bool> is_done;
  std::vector<std::uint32_t> counts;
};

void add_counts(std::vector<std::uint32_t>& total, std::span<const std::uint32_t> counts);

}  // namespace metavox
