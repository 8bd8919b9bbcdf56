#pragma once
// What the columns of a table of foci mean, under the many names that people give them.

#include <array>
#include <optional>
#include <vector>

#include "host/model/space.hpp"
#include "io/formats/delimited.hpp"

namespace metavox {

enum class Role {
  x,
  y,
  z,
  study,
  experiment_id,
  experiment,
  subjects,
  space,
  sign,
  statistic,
  label,
  year,
  title,
  authors,
  journal,
  doi,
  text,
  tag,
};

/// Whether a row names x, y and z columns.
bool is_table_header(Cells cells);

/// The header under which a tag is read back as a tag.
std::string tag_header(const std::string& key);

/// Reads the sign of a focus from a word such as "deactivation". Empty is unmarked.
std::optional<int> parse_sign(std::string_view text);

struct TableColumns {
  /// `first_row` settles columns whose name has two meanings. `fault` is set if the header is ambiguous.
  TableColumns(const std::vector<std::string>& header, Cells first_row);

  /// The first column with a role, or none.
  [[nodiscard]] std::optional<std::size_t> find(Role role) const {
    const std::vector<std::size_t>& columns = by_role.at(static_cast<std::size_t>(role));
    return columns.empty() ? std::nullopt : std::optional(columns[0]);
  }
  [[nodiscard]] const std::vector<std::size_t>& all(Role role) const {
    return by_role.at(static_cast<std::size_t>(role));
  }

  /// A message if a tag's value reads as a space or sign that no column gives, and otherwise nothing.
  [[nodiscard]] std::string doubt_about(std::string_view header, std::string_view value) const;

  std::array<std::vector<std::size_t>, static_cast<std::size_t>(Role::tag) + 1> by_role;
  std::vector<std::string> keys;  ///< By column: its key as a tag.
  Space space = Space::unstated;  ///< From a header such as "MNI x".
  bool study_is_author = false;   ///< Then it takes the year too to tell studies apart.
  std::string fault;
};

}  // namespace metavox
