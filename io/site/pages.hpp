#pragma once

#include "io/site/catalogue.hpp"
#include "io/site/site_folder.hpp"

namespace metavox {

struct Site {
  std::string title;
  std::string settings;  ///< Pages that were made with others are made again.
  const Catalogue& catalogue;
  const Likeness& likeness;
  const Mask& component_mask;
  std::span<const OntologyLink> ontology;
};

void write_site(const Site& site, SiteFolder& folder, const Resources& resources);

}  // namespace metavox
