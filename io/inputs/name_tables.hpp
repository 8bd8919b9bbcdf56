#pragma once
// Small tables of names: an atlas's labels, and an ontology. `name` is for messages.

#include <map>

#include "host/literature/terms.hpp"

namespace metavox {

/// From a table of numbers and names, with or without a header; a colour table of FreeSurfer or MRIcron; or FSL's XML.
std::map<std::int64_t, std::string> parse_atlas_names(std::string_view text, const std::string& name);

/// Words or phrases, one to a line or a cell.
std::vector<std::string> parse_word_list(std::string_view text, const std::string& name);

/// From a table with the columns `term` and `parent`, or the Brede Database's XML.
std::vector<OntologyLink> parse_ontology(std::string_view text, const std::string& name);

}  // namespace metavox
