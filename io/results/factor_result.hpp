#pragma once

#include "host/factor/survey.hpp"
#include "host/text/words.hpp"
#include "io/results/cluster_tables.hpp"

namespace metavox {

/// A factorization as it is reported.
struct Reported {
  /// Of the input's rows. Those of a joint factorization are words, so its papers get their own.
  [[nodiscard]] const Vectors& loadings() const { return placed.count > 0 ? placed : factors.loadings; }

  Factors factors;
  Vectors placed{};
  Vectors word_scores{};  ///< Empty if the input has no words.
};

struct FactorNames {
  std::span<const std::string> rows;    ///< If empty, rows are only numbered.
  std::span<const std::string> titles;  ///< Of their papers, if they have any.
  std::span<const Word> words;
  bool columns_are_words;
  const Layout* layout;  ///< Null unless the columns are voxels.
  std::size_t top;       ///< How many rows and terms are listed for each component.
};

/// `row`, `name`, the winning `component`, and a column for each.
Table loadings_table(const Vectors& loadings, std::span<const std::string> names);

/// The volumes refer to `reported`, which must outlive the result.
void add_factors(Result& result, const Reported& reported, const FactorNames& names);

Table ranks_table(const std::vector<RankQuality>& survey, bool has_stability);

/// Levels 1, 2, ... of a hierarchy: their loadings, and their words' scores.
void add_hierarchy(Result& result, std::span<const Vectors> loadings, std::span<const Vectors> word_scores,
                   std::span<const Word> words);

}  // namespace metavox
