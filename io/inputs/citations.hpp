#pragma once
// A table with a row for each reference of each article. docs/graphs.md names its columns.

#include "host/text/graphs.hpp"

namespace metavox {

/// For each citing article, the authors or else the journals that it cites.
std::vector<std::vector<std::string>> parse_cited_names(std::string bytes, const std::string& file, bool authors);

struct CitationGraph {
  Graph graph;                   ///< From citing to cited. A node's count is its citations.
  std::vector<std::string> ids;  ///< Of the nodes, as the table has them.
};
CitationGraph parse_citations(std::string bytes, const std::string& file);

}  // namespace metavox
