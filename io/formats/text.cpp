#include "io/formats/text.hpp"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>

#include "host/errors.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

bool is_ascii(char c) { return (c & 0x80) == 0; }

/// The detector is slow, and learns nothing from ASCII, so it is shown the text around the first other byte.
std::string_view telling_part(std::string_view bytes) {
  constexpr std::size_t before = 1024;
  // The least of a block is vector code; a search that may stop at any byte is not.
  const auto is_plain = [](std::string_view block) {
    signed char least = 1;
    for (const char c : block) least = std::min(least, static_cast<signed char>(c));
    return least > 0;
  };
  std::size_t first = 0;
  while (first < bytes.size() && is_plain(bytes.substr(first, before))) first += before;
  if (first >= bytes.size()) return {};
  return bytes.substr(first < before ? 0 : first - before, 1 << 16);
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& name) {
  if (telling_part(bytes).empty()) return bytes;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  const std::string_view sample = telling_part(bytes);
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  // Sound UTF-8 with few accents scores 80, which a short text's likeness to some language can beat.
  const auto is_utf8 = [&](const UCharsetMatch* own) {
    return ucsdet_getName(own, &status) == std::string_view("UTF-8") && ucsdet_getConfidence(own, &status) >= 80;
  };
  const UCharsetMatch* match = count > 0 ? *std::ranges::max_element(matches, matches + count, {}, is_utf8) : nullptr;
  std::string text;
  if (match != nullptr) {
    const icu::UnicodeString wide(bytes.data(), static_cast<std::int32_t>(bytes.size()),
                                  ucsdet_getName(match, &status));
    wide.tempSubString(wide.charAt(0) == 0xFEFF ? 1 : 0).toUTF8String(text);
  }
  if (match == nullptr || text.contains('\0')) {
    throw InputError("{}: is not text in a known encoding; save it as UTF-8 text, CSV or xlsx", name);
  }
  return text;
}

std::string folded(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return squeezed(text);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  if (normalizer == nullptr) throw std::runtime_error("ICU's normalization data are missing");
  std::string normal;
  return squeezed(
      normalizer->normalize(icu::UnicodeString::fromUTF8(plain_punctuation(text)), status).toUTF8String(normal));
}

std::string plain_punctuation(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  const icu::UnicodeString wide = icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
  icu::UnicodeString plain;
  for (std::int32_t i = 0; i < wide.length(); ++i) {
    const char16_t c = wide[i];
    // U+0096 is what Windows' en dash becomes in a file that once passed for Latin-1.
    if (u_hasBinaryProperty(c, UCHAR_DASH) != 0 || c == 0x96) {
      plain += u'-';
    } else if (c > 0x7F && u_isUWhiteSpace(c) != 0) {
      plain += u' ';
    } else if (c != 0xFEFF && c != 0x200B && c != 0x200E) {  // Marks of no width.
      plain += c;
    }
  }
  std::string result;
  return plain.toUTF8String(result);
}

}  // namespace metavox
