#include "io/formats/markup.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>

#include "host/strings.hpp"

namespace metavox {
namespace {

std::string percent_encoded(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool is_plain =
        (c & 0x80) == 0 && (is_letter(c) || is_digit(c) || c == '/' || c == '.' || c == '-' || c == '_');
    out += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

}  // namespace

std::string displayable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's own
    if (character < 0 || character == 0xFFFE || character == 0xFFFF) {
      out += "\uFFFD";
    } else if (character < ' ' || character == 0x7F) {
      out += ' ';
    } else {
      out += text.substr(start, at - start);
    }
  }
  return out;
}

std::string escaped(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (const char c : displayable(text)) {
    switch (c) {
      case '&': out += "&amp;"; break;
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '"': out += "&quot;"; break;
      default: out += c;
    }
  }
  return out;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string search_address(std::string_view words) {
  return "https://pubmed.ncbi.nlm.nih.gov/?term=" + percent_encoded(words);
}

std::string web_address(std::string_view identifier) {
  identifier = trim(identifier);
  if (identifier.starts_with("https://") || identifier.starts_with("http://")) return std::string(identifier);
  if (lower(identifier).starts_with("doi:")) identifier = trim(identifier.substr(4));
  if (identifier.size() >= 6 && identifier.size() <= 8 && std::ranges::all_of(identifier, is_digit))
    return fmt::format("https://pubmed.ncbi.nlm.nih.gov/{}/", identifier);
  if (!identifier.starts_with("10.") || !identifier.contains('/')) return "";
  return "https://doi.org/" + percent_encoded(identifier);
}

}  // namespace metavox
