#pragma once
// The bytes of a drawing's files.

#include "io/draw/drawing.hpp"

namespace metavox::draw {

/// Its text stays text, which Cairo's own SVG would turn into outlines. `id` keeps several apart in one page.
std::string svg_text(const Drawing& drawing, std::string_view id = "m");

std::string png_bytes(const Pixels& pixels, double dpi = 0);

/// These two need the Cairo module.
Pixels rasterize(const Drawing& drawing, double dpi);
std::string pdf_bytes(const Drawing& drawing);

}  // namespace metavox::draw
