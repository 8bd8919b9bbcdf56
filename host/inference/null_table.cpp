#include "host/inference/null_table.hpp"

#include <algorithm>

namespace metavox {

void add_counts(std::vector<std::uint32_t>& total, std::span<const std::uint32_t> counts) {
  if (total.empty()) total.resize(counts.size());
  WorkRecord::require(counts.empty() || counts.size() == total.size());
  std::ranges::transform(counts, total, total.begin(), std::plus());
}

std::vector<Range> ranges_of(const std::vector<bool>& flags, bool value, Range range) {
  std::vector<Range> found;
  for (std::size_t i = range.first; i < range.end; ++i) {
    if (flags[i] != value) continue;
    if (found.empty() || found.back().end != i) found.push_back({i, i});
    ++found.back().end;
  }
  return found;
}

WorkRecord NullTable::record(const std::vector<Range>& own, std::span<const std::uint32_t> own_counts) const {
  std::vector<NullSummary> chosen;
  for (const auto [first, end] : own)
    chosen.insert(chosen.end(), summaries.begin() + each * first, summaries.begin() + each * end);
  WorkRecord made;
  made.put<Range>("ranges", own);
  made.put<NullSummary>("summaries", chosen);
  made.put("counts", own_counts);
  return made;
}

void NullTable::add(const WorkRecord& record) {
  const std::vector<Range> own = record.get<Range>("ranges");
  const std::vector<NullSummary> values = record.get<NullSummary>("summaries");
  std::size_t total = 0;
  for (std::size_t earliest = 0; const Range range : own) {
    WorkRecord::require(earliest <= range.first && range.first <= range.end);
    if (range.end > is_done.size() || !ranges_of(is_done, true, range).empty()) return;
    total += range.end - range.first;
    earliest = range.end;
  }
  WorkRecord::require(values.size() == total * each);
  add_counts(counts, record.get<std::uint32_t>("counts"));
  for (auto next = values.begin(); const Range range : own) {
    next = std::ranges::copy_n(next, std::ssize(of(range)), of(range).begin()).in;
    std::fill(is_done.begin() + range.first, is_done.begin() + range.end, true);
  }
}

}  // namespace metavox
