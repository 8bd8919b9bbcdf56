#include "host/literature/names.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "host/indices.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row = count_to<std::size_t>(b.size() + 1);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> words_of(std::string_view text, bool with_stars) {
  std::string spaced(text);
  for (std::size_t i = 0; i < spaced.size(); ++i) {
    if (spaced.compare(i, 2, "\xE2\x80") == 0) spaced.replace(i, 3, " ");  // Typeset dashes, quotes and spaces.
    if (!is_letter(spaced[i]) && !is_digit(spaced[i]) && !(with_stars && spaced[i] == '*')) spaced[i] = ' ';
  }
  const std::vector<std::string_view> words = split(spaced, " ");
  return {words.begin(), words.end()};
}

bool matches(std::string_view pattern, std::string_view text) {
  const std::string wanted = lower(pattern);
  const std::string given = lower(text);
  const std::size_t first_star = wanted.find('*');
  if (first_star == std::string::npos) return wanted == given;
  if (!given.starts_with(wanted.substr(0, first_star))) return false;
  const std::size_t last_star = wanted.rfind('*');
  std::size_t used = first_star;
  for (const std::string_view part : split(std::string_view(wanted).substr(first_star, last_star - first_star), "*")) {
    used = given.find(part, used);
    if (used == std::string::npos) return false;
    used += part.size();
  }
  return std::string_view(given).substr(used).ends_with(wanted.substr(last_star + 1));
}

bool has_phrase(std::string_view text, std::string_view phrase) {
  const std::vector<std::string> words = words_of(text);
  const std::vector<std::string> wanted = words_of(phrase, true);
  const auto fits = [](const std::string& word, const std::string& pattern) { return matches(pattern, word); };
  return !wanted.empty() && std::search(words.begin(), words.end(), wanted.begin(), wanted.end(), fits) != words.end();
}

std::string suggestions(std::string_view typed, std::span<const std::string> known) {
  constexpr std::size_t max_shown = 5;
  constexpr std::size_t max_length = 100;
  const std::string wanted = lower(trim(typed, "*").substr(0, max_length));
  const std::size_t max_distance = wanted.size() < 4 ? 1 : 2;
  std::set<std::pair<std::size_t, std::string>> close;
  for (const std::string& name : known) {
    const std::string candidate = lower(name.substr(0, max_length));
    std::size_t distance = candidate.contains(wanted) ? 1 : edit_distance(wanted, candidate);
    // A topic's name is several words, of which the user knows one.
    for (const std::string_view word : split(candidate, " _"))
      distance = std::min(distance, edit_distance(wanted, word));
    if (distance <= max_distance) close.emplace(distance * max_length + candidate.size(), name);
  }
  std::vector<std::string> shown;
  for (auto entry = close.begin(); entry != close.end() && shown.size() < max_shown; ++entry)
    shown.push_back(quote(entry->second));
  return shown.empty() ? "" : "; did you mean " + join(shown, " or ") + "?";
}

}  // namespace metavox
