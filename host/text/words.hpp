#pragma once
// The words of a literature, as a matrix of experiments by words.

#include "host/literature/choice.hpp"
#include "host/model/foci_set.hpp"
#include "kernels/sparse_rows.hpp"

namespace metavox {

enum class WordWeights { tfidf, sqrt, counts };

struct WordChoice {
  /// "text" for titles and abstracts, "titles", or a pattern for a vocabulary of the input. If empty, the input's one
  /// vocabulary, or else its text.
  std::string vocabulary{};
  bool stop_english = true, stop_methods = true, stop_anatomy = true;
  std::vector<std::string> stop_words{};
  bool stems = true;
  WordWeights weights = WordWeights::tfidf;
  std::size_t min_papers = 2;
};

struct Word {
  std::string key;   ///< Its stems, which join its forms.
  std::string name;  ///< Its most frequent form.
  double weight = 1;
};

struct Bag {
  std::string vocabulary;  ///< As in WordChoice, but not a pattern.
  std::vector<Word> words;
  SparseRows values;
};

/// Counts, or a vocabulary's own values. `experiments` were gathered from `selected`; one that pools several has the
/// greatest of their values. The bag is empty if the input has no words.
Bag count_words(const Selected& selected, const FociSet& experiments, const WordChoice& choice);

/// By experiment; empty if none has one.
std::vector<std::string> titles_of(const Selected& selected, const FociSet& experiments);

/// Some rows, or all if none is named, without their rare words, and weighted.
Bag weighted(const Bag& counts, const WordChoice& choice, std::span<const std::uint32_t> rows = {});

/// All rows, with the words and weights of an earlier bag.
Bag weighted_as(const Bag& counts, const std::vector<Word>& words, WordWeights weights);

/// Each row as shares of its sum.
SparseRows as_shares(SparseRows values);

/// The correlation over rows of each word with a vector.
std::vector<float> word_correlations(const SparseRows& values, std::span<const float> by_row);

}  // namespace metavox
