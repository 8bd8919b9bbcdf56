#include "host/literature/terms.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

constexpr std::uint32_t nobody = UINT32_MAX;

void sort_members(Term& term) {
  std::ranges::sort(term.members);
  term.members.erase(std::unique(term.members.begin(), term.members.end()), term.members.end());
}

/// Terms in the order of their first use. ASCII case and spacing do not tell them apart.
struct TermList {
  std::size_t index_of(std::string_view name) {
    const auto [entry, added] = indices.try_emplace(squeezed(name), terms.size());
    if (added) terms.push_back({std::string(name), {}});
    return entry->second;
  }

  void add(std::size_t index, std::uint32_t experiment) {
    if (experiment != nobody) terms[index].members.push_back(experiment);
  }

  std::vector<Term> terms;
  std::unordered_map<std::string, std::size_t> indices;
};

TermList terms_of(const Selected& selected, const FociSet& experiments, const TermChoice& choice) {
  std::vector<std::uint32_t> owners;
  for (const Rows& rows : selected.rows) owners.resize(owners.size() + rows.size(), nobody);
  for (std::uint32_t i = 0; i < experiments.size(); ++i) {
    for (const std::uint32_t origin : experiments[i].origins) owners[origin] = i;
  }
  const std::string wanted = vocabulary_of(selected.sources, choice.vocabulary);
  if (wanted.empty() && choice.min_weight != TermChoice().min_weight)
    throw InputError("--min-weight is for a vocabulary; tags have no weights");
  TermList list;
  for (std::size_t i = 0, origin = 0; i < selected.sources.size(); ++i) {
    const Source& source = *selected.sources[i];
    std::vector<std::uint32_t> owner_of_row(source.size(), nobody);
    for (const std::uint32_t row : selected.rows[i]) owner_of_row[row] = owners[origin++];
    const std::vector<Vocabulary> vocabularies = source.vocabularies();
    for (std::size_t index = 0; index < vocabularies.size() && !wanted.empty(); ++index) {
      for (std::size_t term = 0; vocabularies[index].name == wanted && term < vocabularies[index].terms.size();
           ++term) {
        const TermColumn column = source.column(index, term);
        const std::size_t own = list.index_of(vocabularies[index].terms[term]);
        for (std::size_t k = 0; k < column.rows.size(); ++k) {
          if (column.weights[k] > choice.min_weight) list.add(own, owner_of_row[column.rows[k]]);
        }
      }
    }
    if (!wanted.empty()) continue;
    source.for_each(selected.rows[i], {.tags = true}, [&](std::uint32_t row, const Experiment& experiment) {
      for (const Tag& tag : experiment.tags) {
        // An ontology names values, whatever column they stand in.
        const bool flag = is_true(tag.value) && parse_number(tag.value).value_or(1) == 1;
        list.add(list.index_of(flag                      ? tag.key
                               : choice.ontology.empty() ? tag.key + "=" + tag.value
                                                         : tag.value),
                 owner_of_row[row]);
      }
    });
  }
  if (list.terms.empty())
    throw InputError(
        "the input has neither terms nor tags; use a corpus or release with features, or a table with further columns");
  return list;
}

}  // namespace

std::vector<Term> with_descendants(const std::vector<Term>& terms, const std::vector<OntologyLink>& links,
                                   Findings& findings) {
  TermList known;
  for (const Term& term : terms) {
    const std::size_t index = known.index_of(term.name);
    known.terms[index].members = term.members;
  }
  TermList nodes;
  std::set<std::pair<std::size_t, std::size_t>> edges;
  for (const OntologyLink& link : links) {
    const std::size_t child = nodes.index_of(link.term);
    if (!link.parent.empty()) edges.emplace(child, nodes.index_of(link.parent));
  }
  std::vector<std::size_t> waiting(nodes.terms.size());
  for (const auto& edge : edges) ++waiting[edge.second];
  std::vector<std::size_t> ready;
  std::vector<std::string> unknown_leaves;
  for (std::size_t node = 0; node < nodes.terms.size(); ++node) {
    const auto own = known.indices.find(squeezed(nodes.terms[node].name));
    if (own != known.indices.end()) nodes.terms[node].members = known.terms[own->second].members;
    if (waiting[node] > 0) continue;
    ready.push_back(node);
    if (own == known.indices.end()) unknown_leaves.push_back(nodes.terms[node].name);
  }
  for (std::size_t i = 0; i < ready.size(); ++i) {
    Term& child = nodes.terms[ready[i]];
    sort_members(child);
    for (auto edge = edges.lower_bound({ready[i], 0}); edge != edges.end() && edge->first == ready[i]; ++edge) {
      std::vector<std::uint32_t>& members = nodes.terms[edge->second].members;
      members.insert(members.end(), child.members.begin(), child.members.end());
      if (--waiting[edge->second] == 0) ready.push_back(edge->second);
    }
  }
  if (const auto stuck = std::ranges::find_if(waiting, [](std::size_t count) { return count > 0; });
      stuck != waiting.end())
    throw InputError("--ontology: {} or one of its descendants is its own ancestor",
                     quote(nodes.terms[stuck - waiting.begin()].name));
  if (!unknown_leaves.empty())
    findings.remark(fmt::format("the input lacks {} of the ontology: {}", count_of(unknown_leaves.size(), "term"),
                                quote_some(unknown_leaves)));
  return std::move(nodes.terms);
}

bool fits_any(std::span<const std::string> patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, name); });
}

void require_fits(std::span<const std::string> patterns, const std::vector<std::string>& names, std::string_view noun) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return matches(pattern, name); }))
      throw InputError("--{}s: there is no {} {}{}", noun, noun, quote(pattern), suggestions(pattern, names));
  }
}

void keep_fitting(std::vector<Term>& terms, const std::vector<std::string>& patterns, std::string_view noun) {
  require_fits(patterns, terms | std::views::transform(&Term::name) | std::ranges::to<std::vector>(), noun);
  std::erase_if(terms, [&](const Term& term) { return !fits_any(patterns, term.name); });
}

std::vector<std::string> vocabulary_names(const Sources& sources) {
  std::set<std::string> all;
  for (const auto& source : sources) {
    for (const Vocabulary& vocabulary : source->vocabularies()) all.insert(vocabulary.name);
  }
  return {all.begin(), all.end()};
}

std::string vocabulary_of(const Sources& sources, const std::string& pattern) {
  const std::vector<std::string> all = vocabulary_names(sources);
  if (lower(pattern) == "tags" || (all.empty() && pattern.empty())) return "";
  std::vector<std::string> fitting;
  std::ranges::copy_if(all, std::back_inserter(fitting),
                       [&](const std::string& name) { return pattern.empty() || matches(pattern, name); });
  if (fitting.size() == 1) return fitting[0];
  throw InputError("--vocabulary must choose one of: {}{}tags", join(all, ", "), all.empty() ? "" : ", ");
}

std::vector<Term> choose_terms(const Selected& selected, const FociSet& experiments, const TermChoice& choice,
                               Findings& findings) {
  TermList list = terms_of(selected, experiments, choice);
  std::vector<Term> terms =
      choice.ontology.empty() ? std::move(list.terms) : with_descendants(list.terms, choice.ontology, findings);
  for (Term& term : terms) sort_members(term);
  if (!choice.patterns.empty()) keep_fitting(terms, choice.patterns, "term");
  const std::size_t rare =
      std::erase_if(terms, [&](const Term& term) { return term.members.size() < choice.min_experiments; });
  const std::size_t common =
      std::erase_if(terms, [&](const Term& term) { return term.members.size() == experiments.size(); });
  const std::string dropped =
      fmt::format("{} with fewer than {} (see --min-experiments), and {} that every experiment has (see --min-weight)",
                  count_of(rare, "term"), count_of(choice.min_experiments, "experiment"), common);
  if (terms.empty()) throw InputError("no term is left: there are {}", dropped);
  if (rare + common > 0) findings.remark("left out: " + dropped);
  if (choice.most > 0 && choice.most < terms.size()) {
    std::ranges::stable_sort(terms, std::greater(), [](const Term& term) { return term.members.size(); });
    terms.resize(choice.most);
  }
  return terms;
}

}  // namespace metavox
