#include "io/site/catalogue.hpp"

#include <unordered_map>

#include "io/site/site_folder.hpp"

namespace metavox {

Catalogue::Catalogue(FociSet all, std::vector<Term> own_terms, const std::vector<Term>& own_regions)
    : experiments(std::move(all)), terms_of(experiments.size()) {
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::vector<std::vector<std::string>> names;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> foci;
  for (std::uint32_t i = 0; i < experiments.size(); ++i) {
    const Paper& own = *experiments[i].details->paper;
    const std::string identity = own.id.empty() ? "name " + own.title + experiments[i].name : "id " + own.id;
    const auto [entry, is_new] = numbers.try_emplace(identity, papers.size());
    if (is_new) {
      const std::string& name = !own.title.empty() ? own.title : own.id.empty() ? experiments[i].name : own.id;
      papers.push_back({name.empty() ? "Unnamed experiments" : name, page_name(identity)});
      names.push_back(authors_in(own.authors));
    }
    papers[paper_of.emplace_back(entry->second)].members.push_back(i);
    region_of.emplace_back(experiments[i].foci.size(), -1);
    for (std::uint32_t k = 0; k < experiments[i].foci.size(); ++k) foci.emplace_back(i, k);
  }

  numbers.clear();
  for (Term& author : index_names(names)) {
    const std::string key = name_key(author.name);
    numbers[key] = authors.size();
    authors.push_back({std::move(author.name), page_name(key), std::move(author.members)});
  }
  for (const std::vector<std::string>& own : names) {
    Indices& indices = authors_of.emplace_back();
    for (const std::string& name : own) indices.push_back(numbers[name_key(name)]);
  }

  std::ranges::sort(own_terms, {}, [](const Term& term) {
    return std::pair<std::size_t, const std::string&>(term.members.size(), term.name);
  });
  for (Term& term : own_terms) {
    for (const std::uint32_t member : term.members) terms_of[member].push_back(terms.size());
    terms.push_back({term.name, page_name(term.name), std::move(term.members)});
  }
  for (const Term& region : own_regions) {
    Indices& members = regions.emplace_back(Entry{region.name, page_name(region.name)}).members;
    for (const std::uint32_t number : region.members) {
      const auto [experiment, focus] = foci[number];
      region_of[experiment][focus] = static_cast<int>(regions.size()) - 1;
      if (members.empty() || members.back() != experiment) members.push_back(experiment);
    }
  }
}

Catalogue::Indices Catalogue::papers_of(const Indices& some_experiments) const {
  Indices found;
  for (const std::uint32_t experiment : some_experiments) found.push_back(paper_of[experiment]);
  std::ranges::sort(found, {}, [&](std::uint32_t own) { return std::pair(-paper(own).year, own); });
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<std::int64_t> Catalogue::digests() const {
  std::unordered_map<std::int64_t, std::int64_t> repeats;
  std::vector<std::int64_t> all;
  for (const FociGroup& own : experiments) {
    const std::string digest = sha256({reinterpret_cast<const char*>(own.foci.data()), own.foci.size() * sizeof(Vec3)});
    const std::int64_t number = std::stoll(digest.substr(0, 15), nullptr, 16);
    all.push_back(number + repeats[number]++);
  }
  return all;
}

}  // namespace metavox
