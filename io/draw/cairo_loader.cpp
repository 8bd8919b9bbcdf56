#include <cmath>

#include "host/errors.hpp"
#include "io/draw/cairo/module.hpp"
#include "io/draw/formats.hpp"
#include "io/formats/module.hpp"

namespace metavox::draw {
namespace {

const CairoModule& cairo() {
  static const CairoModule* const module = open_module<decltype(metavox_cairo_module)>(
      "cairo", cairo_module_version, "PNG and PDF need Cairo and Pango; SVG does not");
  return *module;
}

}  // namespace

Pixels rasterize(const Drawing& drawing, double dpi) {
  constexpr double most_each_way = 32767, most = 4e8;  // The first is Cairo's own.
  const double width = std::ceil(drawing.width * dpi / 72);
  const double height = std::ceil(drawing.height * dpi / 72);
  if (std::max(width, height) > most_each_way || width * height > most)
    throw InputError("the figure would have {} x {} pixels; lower --dpi, or write SVG or PDF", width, height);
  Pixels pixels(static_cast<int>(width), static_cast<int>(height));
  cairo().paint(drawing, dpi / 72, pixels);
  return pixels;
}

std::string pdf_bytes(const Drawing& drawing) { return cairo().pdf(drawing); }

}  // namespace metavox::draw
