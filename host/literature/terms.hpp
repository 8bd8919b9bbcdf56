#pragma once
// The terms of a literature, each with the experiments that it applies to.

#include "host/literature/choice.hpp"
#include "host/model/foci_set.hpp"

namespace metavox {

struct Term {
  std::string name;
  std::vector<std::uint32_t> members;  ///< Indices of experiments, rising.
};

/// A term and one of its parents, or none.
struct OntologyLink {
  std::string term, parent;
};

struct TermChoice {
  std::string vocabulary{};  ///< A pattern, or "tags". Needed where the input has several.
  double min_weight = 0.001;
  std::vector<OntologyLink> ontology{};  ///< If given, its terms are taken, each with its descendants' experiments.
  std::vector<std::string> patterns{};   ///< If given, only terms that fit one.
  std::size_t min_experiments = 10;
  std::size_t most = 0;  ///< If not 0, only this many of the most frequent.
};

std::vector<std::string> vocabulary_names(const Sources& sources);

/// The ontology's terms, each with its own members among `terms` and those of its descendants.
std::vector<Term> with_descendants(const std::vector<Term>& terms, const std::vector<OntologyLink>& links,
                                   Findings& findings);

bool fits_any(std::span<const std::string> patterns, const std::string& name);

/// Refuses a pattern that fits none of the names. `noun` says what they are and, in the plural, is their option.
void require_fits(std::span<const std::string> patterns, const std::vector<std::string>& names, std::string_view noun);

/// The same, and keeps those that fit.
void keep_fitting(std::vector<Term>& terms, const std::vector<std::string>& patterns, std::string_view noun);

/// The one that TermChoice::vocabulary chooses; empty for tags.
std::string vocabulary_of(const Sources& sources, const std::string& pattern);

/// `experiments` were gathered from `selected`. An input without a vocabulary offers its tags, as KEY or KEY=VALUE.
std::vector<Term> choose_terms(const Selected& selected, const FociSet& experiments, const TermChoice& choice,
                               Findings& findings);

}  // namespace metavox
