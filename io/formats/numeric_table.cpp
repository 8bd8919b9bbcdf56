#include "io/formats/numeric_table.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/plain_table.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"

namespace metavox {
namespace {

using Keys = std::vector<std::string>;

const Keys id_keys{"participantid", "subjectid", "subid",   "subjid", "sampleid", "patientid", "subject", "participant",
                   "sample",        "patient",   "subj",    "ptid",   "rid",      "eid",       "id",      "name",
                   "row",           "index",     "unnamed0"};
const Keys label_keys{"label", "class", "diagnosis", "dx", "dxgroup", "group", "target", "labels"};
const Keys split_keys{"split", "fold"};

/// The header is the first row that names a known column, or else the first of several cells.
PlainTable plain_table(std::string bytes, const std::string& file, const std::set<std::string>& known) {
  bool is_found = false;
  try {
    const auto names_one = [&](const PlainTable& table) {
      const bool does =
          std::ranges::any_of(table.header, [&](const std::string& name) { return known.contains(column_key(name)); });
      is_found |= does;
      return does;
    };
    return parse_plain_table(bytes, file, names_one, "");
  } catch (const InputError&) {
    if (is_found) throw;
  }
  const auto has_names = [](const PlainTable& table) {
    return table.header.size() > 1 && std::ranges::any_of(table.header, [](const std::string& name) {
             return !name.empty() && !parse_typed_number(name);
           });
  };
  return parse_plain_table(std::move(bytes), file, has_names, "one for the subject, and one for each measurement");
}

bool holds_numbers(const PlainTable& table, std::size_t column) {
  std::ptrdiff_t lead = 0;
  for (std::ptrdiff_t left = std::ssize(table.rows); const PlainTable::Row& row : table.rows) {
    lead += parse_typed_number(row.cells[column]) ? 1 : is_missing(row.cells[column]) ? 0 : -1;
    if (std::abs(lead) > --left) break;
  }
  return lead >= 0;
}

double number_in(const PlainTable& table, const PlainTable::Row& row, std::size_t column) {
  const std::optional<double> plain = parse_number(row.cells[column]);
  return plain ? *plain : table.number(row, column).value_or(NAN);
}

}  // namespace

const NumericTable::Text* NumericTable::text(std::string_view name) const {
  for (const std::optional<Text>* own : {&ids, &labels}) {
    if (*own && column_key((*own)->name) == column_key(name)) return &**own;
  }
  const auto found = std::ranges::find(texts, column_key(name), [](const Text& own) { return column_key(own.name); });
  return found == texts.end() ? nullptr : &*found;
}

std::string NumericTable::place(std::size_t row) const { return fmt::format("{}:{}", file, lines[row]); }

NumericTable parse_numeric_table(std::string bytes, const std::string& file, const TableReading& how) {
  std::set<std::string> aside{column_key(how.id), column_key(how.label)};
  for (const Keys* list : {&id_keys, &label_keys, &split_keys, &how.as_text}) {
    for (const std::string& name : *list) aside.insert(column_key(name));
  }
  aside.erase("");
  const PlainTable plain = plain_table(std::move(bytes), file, aside);
  plain.refuse_total();
  Keys keys;
  std::set<std::string_view> seen;
  for (const std::string& name : plain.header) {
    keys.push_back(column_key(name));
    if (!name.empty() && !seen.insert(name).second) throw InputError("{}: has two columns named {}", file, quote(name));
  }
  const auto find = [&](const std::string& named, const Keys& usual) {
    for (const std::string& key : named.empty() ? usual : Keys{column_key(named)}) {
      if (const auto found = std::ranges::find(keys, key); found != keys.end()) return found - keys.begin();
    }
    return std::ssize(keys);
  };
  const std::size_t label = find(how.label, label_keys);
  std::size_t id = find(how.id, id_keys);
  if (id == keys.size()) id = find("", id_keys);
  if (id == keys.size() && plain.header[0].empty() && !plain.rows[0].cells[0].empty())
    id = 0;  // The row names of R and pandas.

  NumericTable table{.file = file, .delimiter = plain.delimiter, .width = keys.size()};
  std::vector<std::size_t>& numeric = table.columns;
  for (std::size_t column = 0; column < keys.size(); ++column) {
    if (plain.header[column].empty() && column != id) continue;
    const bool is_measurement = !aside.contains(keys[column]) && column != id;
    if (is_measurement && how.has_numbers && holds_numbers(plain, column)) {
      numeric.push_back(column);
      table.names.push_back(plain.header[column]);
      continue;
    }
    NumericTable::Text text{plain.header[column], {}, is_measurement, column};
    for (const PlainTable::Row& row : plain.rows) text.cells.push_back(row.cells[column]);
    if (column == label || column == id) {
      (column == label ? table.labels : table.ids) = std::move(text);
    } else {
      table.texts.push_back(std::move(text));
    }
  }
  for (const PlainTable::Row& row : plain.rows) {
    table.lines.push_back(row.line);
    for (const std::size_t column : numeric) table.values.push_back(number_in(plain, row, column));
    for (std::size_t column = 1; column < keys.size() && how.has_numbers; ++column) {
      if (plain.header[column].empty() && !row.cells[column].empty())
        throw InputError("{}: has a value in column {}, which has no name", plain.place(row), column + 1);
    }
  }
  return table;
}

}  // namespace metavox
