#pragma once
// The Brede Database's XML, as other programs' readers describe it. No real file was at hand to try.

#include "host/literature/terms.hpp"
#include "io/foci/cells.hpp"

namespace metavox {

inline constexpr const char* brede_papers_name = "wobibs.xml";
inline constexpr const char* brede_functions_name = "woexts.xml";

/// From the text of wobibs.xml, and that of woexts.xml if there is one, which names the experiments' functions.
Literature read_brede(std::string_view text, const Reading& reading, std::string_view functions = {});

/// From woexts.xml or worois.xml. A region's other names become its children.
std::vector<OntologyLink> parse_brede_ontology(std::string_view text, const std::string& name);

}  // namespace metavox
