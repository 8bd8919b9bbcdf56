#pragma once
// What people type into the cells of a table.

#include <optional>
#include <string>
#include <string_view>

namespace metavox {

/// A number as people type it: with spaces around it, a typeset minus or a decimal comma.
std::optional<double> parse_typed_number(std::string_view text);

/// `says_missing`, whatever the typography.
bool is_missing(std::string_view text);

/// Such as "Total" or "Mean (95% CI)".
bool names_a_total(std::string_view name);

/// A column's name in lower case, with only its letters and digits.
std::string column_key(std::string_view name);

}  // namespace metavox
