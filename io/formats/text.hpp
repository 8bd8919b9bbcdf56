#pragma once

#include <string>
#include <string_view>

namespace metavox {

/// A file's bytes as UTF-8 without a byte-order mark, in whichever encoding ICU finds them to be.
/// `name` is for messages.
std::string decode_text(std::string bytes, const std::string& name);

/// Calls visit(number, line) for each line, whichever of LF, CR LF and CR ends it.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (unsigned number = 1; !text.empty(); ++number) {
    std::size_t end = 0;
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    visit(number, text.substr(0, end));
    text.remove_prefix(end);
    // CR CR LF is what a careless conversion makes of CR LF.
    text.remove_prefix(text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
}

/// The same for any two texts that differ only in case, spacing, typography or the encoding of accents.
std::string folded(std::string_view text);

/// Replaces the minus signs, dashes and spaces of typesetting with those of ASCII.
std::string plain_punctuation(std::string_view text);

}  // namespace metavox
