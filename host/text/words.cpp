#include "host/text/words.hpp"

#include <libstemmer.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/literature/terms.hpp"
#include "host/strings.hpp"
#include "host/text/stop_lists.hpp"

namespace metavox {
namespace {

/// Joins the forms of a word or phrase in one column, and refuses stop words.
class Lexicon {
 public:
  explicit Lexicon(const WordChoice& choice) : stems_(choice.stems) {
    if (!stemmer_) throw std::bad_alloc();
    const auto add = [&](auto& list, bool wanted, std::string_view text) {
      for (const std::string_view word : split(wanted ? text : "", " ")) list.insert(stem(word));
    };
    add(plain_, choice.stop_english, stop_lists.english);
    add(plain_, choice.stop_methods, stop_lists.methods);
    add(anatomy_, choice.stop_anatomy, stop_lists.anatomy);
    for (const std::string& term : choice.stop_words) own_.insert(key_of(parts_of(term), stems_));
  }

  /// Nothing for a stop word. `uses` counts towards the column's name.
  std::optional<std::uint32_t> column_of(const std::string& term, double uses) {
    const auto [entry, added] = forms_.try_emplace(term);
    Form& form = entry->second;
    if (added) form.column = find_column(term);
    if (!form.column) return std::nullopt;
    form.uses += uses;
    if (form.uses > most_uses_[*form.column]) {
      most_uses_[*form.column] = form.uses;
      words[*form.column].name = term;
    }
    return form.column;
  }

  std::vector<Word> words;

 private:
  struct Form {
    std::optional<std::uint32_t> column;
    double uses = 0;
  };

  /// A name with underscores, as topics have, is one word.
  static std::vector<std::string> parts_of(const std::string& term) {
    return !term.contains('_') ? words_of(lower(term)) : std::vector{lower(term)};
  }

  [[nodiscard]] std::string stem(std::string_view word) const {
    const sb_symbol* stemmed =
        sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()), static_cast<int>(word.size()));
    if (stemmed == nullptr) throw std::bad_alloc();
    return {reinterpret_cast<const char*>(stemmed), static_cast<std::size_t>(sb_stemmer_length(stemmer_.get()))};
  }

  [[nodiscard]] std::string key_of(std::vector<std::string> parts, bool stems) const {
    for (std::string& part : parts) part = stems ? stem(part) : part;
    return join(parts, " ");
  }

  /// A phrase is stopped by any anatomical word, or if it has no word of substance.
  std::optional<std::uint32_t> find_column(const std::string& term) {
    const std::vector<std::string> parts = parts_of(term);
    const auto is_plain = [&](const std::string& part) {
      return part.size() < 2 || std::ranges::none_of(part, is_letter) || plain_.contains(stem(part));
    };
    const auto is_anatomy = [&](const std::string& part) { return anatomy_.contains(stem(part)); };
    const std::string key = key_of(parts, stems_);
    if (std::ranges::all_of(parts, is_plain) || std::ranges::any_of(parts, is_anatomy) || own_.contains(key))
      return std::nullopt;
    const auto [entry, added] = columns_.try_emplace(key, words.size());
    if (added) words.push_back({key, term});
    most_uses_.resize(words.size());
    return entry->second;
  }

  bool stems_;
  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer_{sb_stemmer_new("english", "UTF_8"), sb_stemmer_delete};
  std::unordered_set<std::string> plain_, anatomy_, own_;
  std::unordered_map<std::string, Form> forms_;
  std::unordered_map<std::string, std::uint32_t> columns_;
  std::vector<double> most_uses_;
};

using Entries = std::vector<std::pair<std::uint32_t, float>>;

/// Puts them in order, and merges those of one column.
void merge(Entries& entries, const auto& combine) {
  std::ranges::sort(entries);
  Entries merged;
  for (const auto& [column, value] : entries) {
    if (merged.empty() || merged.back().first != column) merged.emplace_back(column, 0);
    merged.back().second = combine(merged.back().second, value);
  }
  entries = std::move(merged);
}

/// By row of the source.
std::vector<Entries> entries_of(const Source& source, const Rows& rows, const std::string& vocabulary,
                                Lexicon& lexicon) {
  std::vector<Entries> entries(source.size());
  if (vocabulary == "text" || vocabulary == "titles") {
    source.for_each(rows, {.identity = true, .text = true}, [&](std::uint32_t row, const Experiment& experiment) {
      const Paper& paper = *experiment.paper;
      for (const std::string& word :
           words_of(lower(vocabulary == "text" ? paper.title + " " + paper.text : paper.title))) {
        if (const auto column = lexicon.column_of(word, 1)) entries[row].emplace_back(*column, 1);
      }
    });
  }
  for (std::size_t index = 0; const Vocabulary& own : source.vocabularies()) {
    for (std::size_t term = 0; own.name == vocabulary && term < own.terms.size(); ++term) {
      const TermColumn values = source.column(index, term);
      const auto column = lexicon.column_of(own.terms[term], static_cast<double>(values.rows.size()));
      for (std::size_t i = 0; column && i < values.rows.size(); ++i) {
        if (!(values.weights[i] >= 0 && values.weights[i] < 1e30))
          throw InputError("the term {} has a weight of {:g}, but words are counted from 0 up", quote(own.terms[term]),
                           values.weights[i]);
        entries[values.rows[i]].emplace_back(*column, values.weights[i]);
      }
    }
    ++index;
  }
  return entries;
}

std::string resolved(const Sources& sources, const std::string& wanted) {
  if (lower(wanted) == "text" || lower(wanted) == "titles") return lower(wanted);
  const std::vector<std::string> known = vocabulary_names(sources);
  std::vector<std::string> fitting;
  std::ranges::copy_if(known, std::back_inserter(fitting),
                       [&](const std::string& name) { return wanted.empty() || matches(wanted, name); });
  if (fitting.size() == 1 || (known.empty() && wanted.empty())) return known.empty() ? "text" : fitting[0];
  throw InputError("--vocabulary must choose one of: {}{}text, titles", join(known, ", "), known.empty() ? "" : ", ");
}

/// `column_of` gives each old column's new one, or one past the last.
Bag rewritten(const Bag& counts, std::span<const std::uint32_t> rows, std::vector<Word> words,
              const std::vector<std::size_t>& column_of, WordWeights weights) {
  Bag bag{counts.vocabulary, std::move(words), {}};
  bag.values.columns = bag.words.size();
  for (const std::uint32_t row : rows) {
    double square = 0;
    counts.values.for_each_in(row, [&](std::uint32_t old, double count) {
      const std::size_t column = column_of[old];
      if (column == bag.words.size() || count == 0) return;
      bag.values.add(column, (weights == WordWeights::sqrt ? std::sqrt(count) : count) * bag.words[column].weight);
      square += std::pow(bag.values.values.back(), 2);
    });
    for (std::size_t i = bag.values.starts.back(); weights == WordWeights::tfidf && i < bag.values.values.size(); ++i)
      bag.values.values[i] /= static_cast<float>(std::sqrt(square));
    bag.values.end_row();
  }
  return bag;
}

}  // namespace

Bag count_words(const Selected& selected, const FociSet& experiments, const WordChoice& choice) {
  Bag bag{resolved(selected.sources, choice.vocabulary), {}, {}};
  Lexicon lexicon(choice);
  std::vector<Entries> by_origin;
  for (std::size_t i = 0; i < selected.sources.size(); ++i) {
    std::vector<Entries> entries = entries_of(*selected.sources[i], selected.rows[i], bag.vocabulary, lexicon);
    for (const std::uint32_t row : selected.rows[i])
      merge(by_origin.emplace_back(std::move(entries[row])), std::plus());
  }
  for (const FociGroup& experiment : experiments) {
    Entries entries;
    for (const std::uint32_t origin : experiment.origins)
      entries.insert(entries.end(), by_origin[origin].begin(), by_origin[origin].end());
    merge(entries, [](float a, float b) { return std::max(a, b); });
    for (const auto& [column, value] : entries) bag.values.add(column, value);
    bag.values.end_row();
  }
  bag.words = std::move(lexicon.words);
  bag.values.columns = bag.words.size();
  return bag;
}

std::vector<std::string> titles_of(const Selected& selected, const FociSet& experiments) {
  std::vector<std::string> by_origin;
  for (std::size_t i = 0; i < selected.sources.size(); ++i) {
    selected.sources[i]->for_each(
        selected.rows[i], {.identity = true, .text = true},
        [&](std::uint32_t, const Experiment& experiment) { by_origin.push_back(experiment.paper->title); });
  }
  if (std::ranges::all_of(by_origin, &std::string::empty)) return {};
  std::vector<std::string> titles;
  for (const FociGroup& experiment : experiments) titles.push_back(by_origin[experiment.origins[0]]);
  return titles;
}

Bag weighted(const Bag& counts, const WordChoice& choice, std::span<const std::uint32_t> rows) {
  const Rows chosen = rows.empty() ? count_to(counts.values.rows()) : Rows(rows.begin(), rows.end());
  std::vector<std::size_t> papers(counts.words.size());
  for (const std::uint32_t row : chosen)
    counts.values.for_each_in(row, [&](std::uint32_t column, float count) { papers[column] += count > 0 ? 1 : 0; });
  const std::size_t kept = std::ranges::count_if(papers, [&](std::size_t count) { return count >= choice.min_papers; });
  std::vector<std::size_t> column_of(papers.size(), kept);
  std::vector<Word> words;
  for (std::size_t i = 0; i < papers.size(); ++i) {
    if (papers[i] < choice.min_papers) continue;
    column_of[i] = words.size();
    words.push_back(counts.words[i]);
    if (choice.weights == WordWeights::tfidf)
      words.back().weight = 1 + std::log((1.0 + chosen.size()) / (1.0 + papers[i]));
  }
  return rewritten(counts, chosen, std::move(words), column_of, choice.weights);
}

Bag weighted_as(const Bag& counts, const std::vector<Word>& words, WordWeights weights) {
  std::unordered_map<std::string_view, std::size_t> known;
  for (std::size_t i = 0; i < words.size(); ++i) known[words[i].key] = i;
  std::vector<std::size_t> column_of;
  column_of.reserve(counts.words.size());
  for (const Word& word : counts.words) column_of.push_back(known.contains(word.key) ? known[word.key] : words.size());
  return rewritten(counts, count_to(counts.values.rows()), words, column_of, weights);
}

SparseRows as_shares(SparseRows values) {
  for (std::size_t row = 0; row < values.rows(); ++row) {
    const std::span own(values.values.data() + values.starts[row], values.starts[row + 1] - values.starts[row]);
    const double sum = std::accumulate(own.begin(), own.end(), 0.0);
    for (float& value : own) value = static_cast<float>(value / sum);
  }
  return values;
}

std::vector<float> word_correlations(const SparseRows& values, std::span<const float> by_row) {
  const auto count = static_cast<double>(by_row.size());
  const double mean = std::accumulate(by_row.begin(), by_row.end(), 0.0) / count;
  double spread = 0;
  std::vector<std::array<double, 3>> totals(values.columns);
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    const double own = by_row[row] - mean;
    spread += own * own;
    values.for_each_in(row, [&](std::uint32_t column, double value) {
      auto& [sum, squares, products] = totals[column];
      sum += value;
      squares += value * value;
      products += value * own;
    });
  }
  std::vector<float> correlations;
  for (const auto& [sum, squares, products] : totals) {
    const double variation = squares - sum * sum / count;
    correlations.push_back(
        variation > 1e-9 * squares && spread > 0 ? static_cast<float>(products / std::sqrt(variation * spread)) : 0);
  }
  return correlations;
}

}  // namespace metavox
