#pragma once
// Figures of graphs whose nodes have their places. A node with a link can be clicked in SVG.

#include "host/text/graphs.hpp"
#include "io/draw/drawing.hpp"

namespace metavox::figures {

draw::Drawing bullseye_view(const Graph& graph);
draw::Drawing map_view(const Graph& graph);

/// The width and height of a name's box.
std::pair<double, double> box_for(std::string_view name);

/// Boxes and arrows. With `marks_first`, the first node stands out.
draw::Drawing boxes_view(const Graph& graph, bool marks_first);

/// A node's x is its position in its level, and its y the level, both from 1. Weights are similarities in thousandths.
draw::Drawing bush_view(const Graph& graph, std::span<const double> loads);

}  // namespace metavox::figures
