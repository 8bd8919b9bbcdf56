#pragma once
// Colours that stay apart for readers with any common colour blindness.

#include <span>

#include "io/draw/drawing.hpp"

namespace metavox::draw {

/// Okabe and Ito's colours, and then lighter and darker rounds of them.
Colour category(std::size_t index);

Colour mix(Colour from, Colour to, double share);

/// Each runs from dark to light, but `blues`, which starts at white.
enum class Palette { heat, viridis, cool, blues };
Colour ramp(Palette palette, double share);

/// Colours values by their distance from zero: positive ones by the palette, negative ones in blue.
struct ColourScale {
  /// Transparent for 0, NaN and what is nearer to 0 than `low`.
  [[nodiscard]] Colour operator()(float value) const;

  double low = 0, high = 1;
  Palette palette = Palette::heat;
  bool has_positive = true, has_negative = false;
  bool fades = false;      ///< Whether weak values are translucent.
  bool is_labels = false;  ///< Whole numbers from 1, in the colours of categories.
};

inline constexpr double colour_bar_width = 46;

/// Upright, with its title above it.
Drawing colour_bar(const ColourScale& scale, std::string_view title, double height);

}  // namespace metavox::draw
