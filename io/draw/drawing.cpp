#include "io/draw/drawing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/formats/markup.hpp"

namespace metavox::draw {
namespace {

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// Of the character that starts with this byte, in units of the font's size.
double advance(char byte) {
  const auto among = [&](std::string_view set) { return set.contains(byte); };
  if (continues_character(byte)) return 0;
  if (static_cast<unsigned char>(byte) >= 0xE3) return 1;  // Chinese, Japanese and Korean.
  if (among("ijl'|")) return 0.23;
  if (among(" ftI.,:;!/[]")) return 0.28;
  if (among("r()-\"")) return 0.34;
  if (among("mwMW%@")) return 0.84;
  return byte >= 'A' && byte <= 'Z' ? 0.7 : 0.55;
}

}  // namespace

void Drawing::box(const Rect& place, Colour fill, Pen pen) {
  const Point first{place.x, place.y};
  area({first, {place.right(), place.y}, {place.right(), place.bottom()}, {place.x, place.bottom()}, first}, fill, pen);
}

void Drawing::disc(Point centre, double radius, Colour fill, Pen pen) {
  marks.emplace_back(Disc{centre, radius, fill, pen});
}

void Drawing::text(Point at, std::string_view words, Font font) {
  if (!words.empty()) marks.emplace_back(Text{at, displayable(words), font});
}

void Drawing::place(Drawing part, Point offset) {
  marks.emplace_back(Inset{std::make_shared<const Drawing>(std::move(part)), offset});
}

void Drawing::append(Drawing part) {
  const double top = height;
  width = std::max(width, part.width);
  height += part.height;
  place(std::move(part), {0, top});
}

double text_width(std::string_view text, double size) {
  double width = 0;
  for (const char byte : text) width += advance(byte);
  return width * size;
}

std::string shortened(std::string_view text, double width, double size) {
  if (text_width(text, size) <= width) return std::string(text);
  std::size_t end = 0;
  for (double left = width / size - 1; end < text.size() && advance(text[end]) <= std::max(left, 0.0); ++end)
    left -= advance(text[end]);
  return std::string(text.substr(0, end)) + "\u2026";
}

std::string number_text(double value, int digits) {
  const double size = std::abs(value);
  if (std::isnan(value)) return "NaN";
  std::string text = size >= std::pow(10, digits) - 0.5 && size < 1e9 ? fmt::format("{:.0f}", size)
                                                                      : fmt::format("{:.{}g}", size, digits);
  if (const std::size_t at = text.find("e-"); at != std::string::npos)
    text.replace(at + 1, text[at + 2] == '0' ? 2 : 1, "\u2212");
  return value < 0 ? "\u2212" + text : text;
}

}  // namespace metavox::draw
