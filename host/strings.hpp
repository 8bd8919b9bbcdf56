#pragma once
// Small operations on UTF-8 text. Case and spaces are those of ASCII.

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace metavox {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// ASCII letters, and every byte of any other character.
inline bool is_letter(char c) { return (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string lower(std::string_view text);

/// In lower case, with single spaces between its words.
std::string squeezed(std::string_view text);

/// Empty, or one of the ways to write "not available".
bool says_missing(std::string_view text);

/// "true", "yes", "y", "x", or a number other than 0.
bool is_true(std::string_view text);

/// The non-empty parts between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> parts, std::string_view separator);

/// The whole text as a number in the C locale's notation, "nan" and "inf" included.
inline std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// The number, if there is one, it has no fraction, and it lies within the limits.
std::optional<int> whole_number(std::optional<double> number, int min, int max);

/// Without control characters.
std::string printable(std::string_view text);

/// A user's text for a message: in quotes, shortened, and without control characters.
std::string quote(std::string_view text);

/// The first ten, each so quoted.
std::string quote_some(std::span<const std::string> texts);

/// "1 focus", "12,345 foci". The plural defaults to the singular and an s.
std::string count_of(std::size_t count, std::string_view singular, std::string_view plural = {});

}  // namespace metavox
