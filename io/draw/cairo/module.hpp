#pragma once
// libmetavox-cairo.so. Cairo and Pango bring thirty libraries, so they load only for a PNG or a PDF.

#include "io/draw/drawing.hpp"

namespace metavox::draw {

inline constexpr int cairo_module_version = 1;

struct CairoModule {
  void (*paint)(const Drawing& drawing, double pixels_per_point, Pixels& pixels);
  std::string (*pdf)(const Drawing& drawing);
};

}  // namespace metavox::draw

/// Null for another version.
extern "C" __attribute__((visibility("default"))) const metavox::draw::CairoModule* metavox_cairo_module(int version);
