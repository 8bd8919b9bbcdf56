#pragma once
// Putting users' text and bytes into HTML, SVG and DOT.

#include <string>
#include <string_view>

namespace metavox {

/// Valid UTF-8 on one line.
std::string displayable(std::string_view text);

/// That, for an element's content or a quoted attribute.
std::string escaped(std::string_view text);

std::string base64(std::string_view bytes);

/// That of a search of PubMed.
std::string search_address(std::string_view words);

/// The address of a DOI or a PubMed id, or a web address itself. Empty for anything else.
std::string web_address(std::string_view identifier);

}  // namespace metavox
