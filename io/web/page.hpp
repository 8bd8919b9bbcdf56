#pragma once
// Pieces of HTML that reports and sites share.

#include "io/draw/drawing.hpp"

namespace metavox::web {

/// Up to the start of the body. `head` is HTML. A page may load nothing but what `sources` allows, in the words of a
/// content security policy.
std::string page_start(std::string_view title, std::string_view sources, std::string_view head);

/// `caption` is HTML.
std::string figure_html(const draw::Drawing& drawing, std::string_view id, std::string_view caption = "");

}  // namespace metavox::web
