#pragma once

#include "host/text/graphs.hpp"

namespace metavox {

/// With names and links, for the user's own runs of Graphviz.
std::string dot_text(const Graph& graph);

/// Runs Graphviz's `dot`, which gives each node a box and each link a path, with y running down. It sees no name.
void lay_out(Graph& graph);

}  // namespace metavox
