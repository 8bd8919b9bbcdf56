#include "io/formats/typed.hpp"

#include <algorithm>
#include <array>

#include "host/strings.hpp"
#include "io/formats/text.hpp"

namespace metavox {

std::optional<double> parse_typed_number(std::string_view text) {
  if (const auto number = parse_number(text)) return number;
  std::string plain(trim(plain_punctuation(text)));
  if (plain.starts_with("- ")) plain.erase(1, 1);
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

bool is_missing(std::string_view text) { return text.size() <= 8 && says_missing(plain_punctuation(text)); }

bool names_a_total(std::string_view name) {
  const std::string plain = squeezed(name.substr(0, name.find('(')));
  return std::ranges::contains(
      std::array{"total", "subtotal", "overall", "pooled", "summary", "sum", "mean", "average"}, plain);
}

std::string column_key(std::string_view name) {
  name = name.substr(0, 200);
  const bool is_ascii = std::ranges::all_of(name, [](char c) { return (c & 0x80) == 0; });
  std::string key = is_ascii ? lower(name) : folded(name);
  std::erase_if(key, [](char c) { return !is_letter(c) && !is_digit(c); });
  return key;
}

}  // namespace metavox
