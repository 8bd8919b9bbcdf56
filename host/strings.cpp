#include "host/strings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include <cmath>

namespace metavox {

std::string_view trim(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

bool is_true(std::string_view text) {
  const std::string word = lower(text);
  return word == "true" || word == "yes" || word == "y" || word == "x" || std::abs(parse_number(word).value_or(0)) > 0;
}

bool says_missing(std::string_view text) {
  const std::string word = lower(trim(text));
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "n.a." || word == "-" ||
         word == "null" || word == "none";
}

std::string squeezed(std::string_view text) { return lower(fmt::to_string(fmt::join(split(text, " \t\r\n"), " "))); }

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::optional<int> whole_number(std::optional<double> number, int min, int max) {
  if (!number || !(*number >= min && *number <= max) || *number != std::floor(*number)) return std::nullopt;
  return static_cast<int>(*number);
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t max_length = 60;
  std::size_t end = std::min(text.size(), max_length);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // Not inside a character.

  return fmt::format("\"{}{}\"", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string quote_some(std::span<const std::string> texts) {
  constexpr std::size_t most = 10;
  std::string listed;
  for (const std::string& text : texts.first(std::min(texts.size(), most)))
    listed += (listed.empty() ? "" : ", ") + quote(text);
  return listed + (texts.size() > most ? ", ..." : "");
}

std::string count_of(std::size_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return fmt::format("{} {}{}", fmt::group_digits(count), plural.empty() ? singular : plural,
                     plural.empty() ? "s" : "");
}

}  // namespace metavox
