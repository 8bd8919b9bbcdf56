#include "io/draw/colours.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/draw/chart.hpp"

namespace metavox::draw {
namespace {

/// One sign's part of a bar, from `low` at the inner end to `high` at the outer.
void add_ramp(Drawing& bar, const ColourScale& scale, int sign, const Rect& place) {
  Pixels pixels(1, 128);
  for (int i = 0; i < pixels.height; ++i) {
    const double share = (sign > 0 ? pixels.height - i - 0.5 : i + 0.5) / pixels.height;
    pixels.at(0, i) = scale(static_cast<float>(sign * std::lerp(scale.low, scale.high, share)));
  }
  bar.marks.emplace_back(Picture{place, std::move(pixels), false});
  bar.box(place, none, {grey, 0.4});
  const auto tick = [&](double value, double share) {
    const double y = sign > 0 ? place.bottom() - share * place.height : place.y + share * place.height;
    bar.line({{place.right(), y}, {place.right() + 2, y}}, {grey, 0.4});
    bar.text({place.right() + 3.5, y + 2.3}, number_text(sign * value), {6.5});
  };
  tick(scale.high, 1);
  if (scale.high <= scale.low) return;
  if (sign > 0 || scale.low > 0 || !scale.has_positive) tick(scale.low, 0);
  for (const double value : round_values({scale.low, scale.high}, place.height / 18)) {
    const double share = (value - scale.low) / (scale.high - scale.low);
    if (std::min(share, 1 - share) * place.height > 8) tick(value, share);
  }
}

void add_labels(Drawing& bar, const ColourScale& scale, const Rect& place) {
  const int count = static_cast<int>(std::clamp(scale.high, 1.0, 1000.0));
  const double step = place.height / count;
  const int every = static_cast<int>(std::ceil(7.5 / step));
  for (int i = 0; i < count; ++i) {
    bar.box({place.x, place.y + i * step, place.width, step}, category(i));
    if (i % every == 0) bar.text({place.right() + 3, place.y + (i + 0.5) * step + 2.3}, number_text(i + 1), {6.5});
  }
}

}  // namespace

Colour category(std::size_t index) {
  constexpr std::array<Colour, 7> colours{
      {{213, 94, 0}, {0, 114, 178}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}, {222, 210, 50}}};
  const Colour own = colours[index % colours.size()];
  const std::size_t round = index / colours.size() % 3;
  return round == 0 ? own : mix(own, round == 1 ? ink : white, 0.5);
}

Colour mix(Colour from, Colour to, double share) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and called for every pixel.
  const auto between = [&](int a, int b) { return static_cast<std::uint8_t>(a + (b - a) * share + 0.5); };
  return {between(from.r, to.r), between(from.g, to.g), between(from.b, to.b), between(from.a, to.a)};
}

Colour ramp(Palette palette, double share) {
  using Stops = std::array<Colour, 5>;
  static constexpr std::array palettes{
      Stops{{{140, 20, 50}, {200, 50, 45}, {238, 108, 25}, {252, 172, 20}, {250, 234, 95}}},
      Stops{{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}},
      Stops{{{35, 40, 135}, {35, 90, 185}, {45, 145, 215}, {90, 195, 230}, {185, 238, 245}}},
      Stops{{{244, 248, 252}, {188, 214, 235}, {107, 168, 212}, {40, 110, 178}, {10, 48, 107}}}};
  const Stops& stops = palettes.at(static_cast<std::size_t>(palette));
  const double place = (share > 0 ? std::min(share, 1.0) : 0) * 4;
  const int below = std::min(static_cast<int>(place), 3);
  return mix(stops[below], stops[below + 1], place - below);
}

Colour ColourScale::operator()(float value) const {
  const float size = std::abs(value);
  if (!(size > 0 && size >= static_cast<float>(low)) || !(value > 0 ? has_positive : has_negative)) return none;
  if (is_labels) return category(static_cast<std::size_t>(std::clamp(size, 1.0F, 1e9F) - 0.5F));
  const double share = high > low ? (size - low) / (high - low) : 0.5;
  return ramp(value > 0 ? palette : Palette::cool, share).faded(fades ? std::min(2.2 * share, 1.0) : 1);
}

Drawing colour_bar(const ColourScale& scale, std::string_view title, double height) {
  Drawing bar{colour_bar_width, height};
  bar.text({4, 8}, shortened(title, colour_bar_width - 4, 7), {7});
  const Rect place{5, 15, 6, height - 20};
  if (scale.is_labels) {
    add_labels(bar, scale, place);
  } else if (scale.has_positive && scale.has_negative) {
    const double half = place.height / 2 - (scale.low > 0 ? 4 : 0);
    add_ramp(bar, scale, 1, {place.x, place.y, place.width, half});
    add_ramp(bar, scale, -1, {place.x, place.bottom() - half, place.width, half});
  } else {
    add_ramp(bar, scale, scale.has_negative ? -1 : 1, place);
  }
  return bar;
}

}  // namespace metavox::draw
