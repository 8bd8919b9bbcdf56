#include "host/text/regions.hpp"

#include <set>

#include "host/literature/names.hpp"

namespace metavox {
namespace {

/// Foci without a name are left out.
std::vector<Term> grouped(const FociSet& experiments,
                          const std::function<std::string(const FociGroup&, std::size_t)>& name_of) {
  std::map<std::string, std::vector<std::uint32_t>> members;
  for (std::uint32_t number = 0; const FociGroup& experiment : experiments) {
    for (std::size_t i = 0; i < experiment.foci.size(); ++i) members[name_of(experiment, i)].push_back(number++);
  }
  members.erase("");
  std::vector<Term> regions;
  regions.reserve(members.size());
  for (auto& [name, foci] : members) regions.push_back({name, std::move(foci)});
  return regions;
}

}  // namespace

Term region_where(const std::string& name, const FociSet& experiments, const PointTest& contains) {
  const std::vector<Term> found =
      grouped(experiments, [&](const FociGroup& own, std::size_t i) { return contains(own.foci[i]) ? "in" : ""; });
  return {name, found.empty() ? std::vector<std::uint32_t>() : found[0].members};
}

std::vector<Term> atlas_regions(const FociSet& experiments, const Atlas& atlas, const SpaceConversion& conversion) {
  const ImageSampler label_at(atlas.labels, conversion);
  return grouped(experiments,
                 [&](const FociGroup& own, std::size_t i) { return atlas.name_of(label_at(own.foci[i])); });
}

std::vector<Term> ontology_regions(const FociSet& experiments, std::vector<Term> by_atlas,
                                   const std::vector<OntologyLink>& ontology, Findings& findings) {
  const auto reported = [](const FociGroup& own, std::size_t i) {
    return own.details->labels.empty() ? "" : own.details->labels[own.rows[i]];
  };
  std::vector<Term> labelled = grouped(experiments, reported);
  std::ranges::move(by_atlas, std::back_inserter(labelled));
  std::set<std::string> names;
  for (const OntologyLink& link : ontology) names.insert({link.term, link.parent});
  std::vector<Term> known;
  for (const std::string& name : names) {
    Term own{name, {}};
    for (const Term& label : labelled) {
      if (has_phrase(label.name, name))
        own.members.insert(own.members.end(), label.members.begin(), label.members.end());
    }
    if (!own.members.empty()) known.push_back(std::move(own));
  }
  return with_descendants(known, ontology, findings);
}

}  // namespace metavox
