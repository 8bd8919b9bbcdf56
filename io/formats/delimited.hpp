#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace metavox {

/// A row's cells, without spaces around them. They are valid only during the call that receives them.
inline constexpr std::size_t max_cells = 1 << 14;  // A spreadsheet's width.

using Cells = std::span<const std::string_view>;
using RowVisitor = std::function<void(std::uint32_t line, Cells cells)>;

/// Visits every row of CSV or TSV text, empty ones too. `name` is for messages.
void for_each_row(std::string_view text, char delimiter, const std::string& name, const RowVisitor& visit);

/// Appends a cell of text so that a spreadsheet shows it and does not run it, in quotes if it needs them.
void append_text_cell(std::string& out, std::string_view text, char delimiter);

/// Undoes that protection.
std::string_view unprotected(std::string_view cell);

}  // namespace metavox
