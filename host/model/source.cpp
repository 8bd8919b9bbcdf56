#include "host/model/source.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include "host/indices.hpp"

namespace metavox {
namespace {

class MemorySource final : public Source {
 public:
  explicit MemorySource(Literature literature) : literature_(std::move(literature)) {}

  [[nodiscard]] std::size_t size() const override { return literature_.experiments.size(); }

  void for_each(std::span<const std::uint32_t> rows, Parts /*parts*/, const Visit& visit) const override {
    for (const std::uint32_t row : rows) visit(row, literature_.experiments[row]);
  }

  [[nodiscard]] std::vector<Vocabulary> vocabularies() const override {
    std::vector<Vocabulary> result;
    result.reserve(literature_.features.size());
    for (const Features& features : literature_.features) result.push_back(features.vocabulary);
    return result;
  }

  [[nodiscard]] TermColumn column(std::size_t vocabulary, std::size_t term) const override {
    return literature_.features[vocabulary].columns[term];
  }

 private:
  Literature literature_;
};

}  // namespace

void TermColumn::sort(const std::function<double(double, double)>& merge) {
  if (std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end()) return;
  std::map<std::uint32_t, double> merged;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [entry, added] = merged.try_emplace(rows[i], weights[i]);
    if (!added) entry->second = merge(entry->second, weights[i]);
  }
  *this = {};
  for (const auto& [row, weight] : merged) {
    rows.push_back(row);
    weights.push_back(weight);
  }
}

Rows Source::all_rows() const { return count_to(size()); }

std::unique_ptr<Source> source_in_memory(Literature literature) {
  return std::make_unique<MemorySource>(std::move(literature));
}

}  // namespace metavox
