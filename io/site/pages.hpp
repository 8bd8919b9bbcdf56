#pragma once

#include "io/site/catalogue.hpp"
#include "io/site/site_folder.hpp"

namespace metavox {

struct Site {
  std::string title;
  const Catalogue& catalogue;
  const Likeness& likeness;
  const Mask& component_mask;
  std::span<const OntologyLink> ontology;
};

/// A page holds nothing that changes with the rest of the literature, but for its links.
void write_site(const Site& site, SiteFolder& folder, const Resources& resources);

}  // namespace metavox
