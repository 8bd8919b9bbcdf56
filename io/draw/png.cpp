// libpng can only pack with zlib, which would take longer than all the rest of a figure.

#include <isa-l/crc.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/draw/formats.hpp"
#include "io/formats/gzip.hpp"

namespace metavox::draw {
namespace {

std::string big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
          static_cast<char>(value)};
}

/// `content` starts with the chunk's type.
std::string chunk(const std::string& content) {
  return big_endian(content.size() - 4) + content +
         big_endian(crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(content.data()), content.size()));
}

/// Each row as its difference from the one above, in some of the channels.
template <int... channels>
std::string filtered(const Pixels& pixels) {
  constexpr char up = 2;
  std::string rows((sizeof...(channels) * pixels.width + 1) * pixels.height, up);
  const std::vector<std::uint8_t> zeros(4 * pixels.width);
  const std::uint8_t* above = zeros.data();
  const auto* row = reinterpret_cast<const std::uint8_t*>(pixels.values.data());
  const std::size_t length = zeros.size();
  for (char* out = rows.data(); out != rows.data() + rows.size(); above = std::exchange(row, row + length)) {
    ++out;
    for (std::size_t i = 0; i < length; i += 4)
      ((*out++ = static_cast<char>(row[i + channels] - above[i + channels])), ...);
  }
  return rows;
}

}  // namespace

std::string png_bytes(const Pixels& pixels, double dpi) {
  const bool is_grey = std::ranges::all_of(pixels.values, [](Colour own) { return own.r == own.g && own.g == own.b; });
  const bool is_opaque = !is_grey && std::ranges::all_of(pixels.values, [](Colour own) { return own.a == 255; });
  const char colour_type = is_grey ? 4 : is_opaque ? 2 : 6;
  const std::string rows = is_grey     ? filtered<0, 3>(pixels)
                           : is_opaque ? filtered<0, 1, 2>(pixels)
                                       : filtered<0, 1, 2, 3>(pixels);
  const std::string per_metre = big_endian(std::lround(dpi / 0.0254));
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR" + big_endian(pixels.width) + big_endian(pixels.height) + std::string{8, colour_type, 0, 0, 0}) +
         (dpi > 0 ? chunk("pHYs" + per_metre + per_metre + '\1') : "") + chunk("IDAT" + zlib_pack(rows)) +
         chunk("IEND");
}

}  // namespace metavox::draw
