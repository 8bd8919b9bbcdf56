#include "io/inputs/name_tables.hpp"

#include <algorithm>
#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/brede.hpp"
#include "io/formats/delimited.hpp"
#include "io/formats/text.hpp"
#include "io/formats/xml.hpp"

namespace metavox {
namespace {

using Names = std::map<std::int64_t, std::string>;
using Row = std::vector<std::string>;

bool is_content(std::string_view line) { return !trim(line, " \t,;").empty() && !trim(line, " \t\"").starts_with('#'); }

/// Calls visit(line, cells) for the rows that are neither empty nor comments. The first such row shows the delimiter.
/// Without one, spaces part the cells.
void for_each_entry(std::string_view text, const std::string& name,
                    const std::function<void(std::uint32_t, const Row&, bool spaced)>& visit) {
  std::optional<std::string_view> first;
  std::string content;
  for_each_line(text, [&](std::uint32_t, std::string_view line) {
    const bool kept = is_content(line) && !lower(trim(line, "\"")).starts_with("sep=");
    if (kept && !first) first = line;
    (content += kept ? line : "") += '\n';
  });
  const std::string_view sample = first.value_or("");
  // In "1 Gyrus, anterior" a space has ended the number before the comma comes.
  const std::size_t end = sample.find_first_of("\t;,");
  const std::vector<std::string_view> words = split(sample.substr(0, end), " ");
  if (end != std::string_view::npos && (words.size() < 2 || !parse_number(words[0]))) {
    return for_each_row(content, sample[end], name, [&](std::uint32_t line, Cells cells) {
      Row row;
      for (const std::string_view cell : cells) row.emplace_back(unprotected(cell));
      if (!row.empty()) visit(line, row, false);
    });
  }
  for_each_line(content, [&](std::uint32_t number, std::string_view line) {
    const std::vector<std::string_view> cells = split(line, " \t");
    if (!cells.empty()) visit(number, Row(cells.begin(), cells.end()), true);
  });
}

std::optional<std::size_t> column_named(const Row& header, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(header, name, [](const std::string& cell) { return lower(trim(cell, "\"")); });
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

void add_name(Names& names, std::string_view number, std::string_view text, const std::string& place, int shift = 0) {
  const std::optional<int> label = whole_number(parse_number(trim(number, "\" ")), -(1 << 24), 1 << 24);
  if (!label) throw InputError("{}: a label is a whole number, not {}", place, quote(number));
  text = trim(text, "\" \t\r\n");
  if (text.empty()) throw InputError("{}: label {} has no name", place, *label);
  if (const auto entry = names.try_emplace(*label + shift, text).first; entry->second != text)
    throw InputError("{}: label {} is both {} and {}", place, *label, quote(entry->second), quote(text));
}

Names names_in_xml(std::string_view text, const std::string& name) {
  const pugi::xml_document document = parse_xml(text, name);
  // There an index is that of a probability volume, and the atlas of the most probable labels counts from 1.
  const int shift = lower(document.select_node("//header/type").node().text().get()).starts_with("prob") ? 1 : 0;
  Names names;
  for (const pugi::xpath_node& found : document.select_nodes("//data/label")) {
    const pugi::xml_node label = found.node();
    if (label.attribute("index").empty()) {
      add_name(names, label.child_value("index"), label.child_value("name"), name);
    } else {
      add_name(names, label.attribute("index").value(), label.text().get(), name, shift);
    }
  }
  return names;
}

struct SpacedRow {
  Row cells;
  std::string place;
};

/// Between spaces a name is in quotes, or else followed in every row by as many numbers, of a code or a colour. They
/// belong to the names if those would be alike without them.
void add_spaced(Names& names, const std::vector<SpacedRow>& rows) {
  std::size_t trailing = SIZE_MAX;
  for (const SpacedRow& row : rows) {
    const auto word = std::find_if(row.cells.rbegin(), row.cells.rend() - 2,
                                   [](const std::string& cell) { return !parse_number(cell); });
    trailing = std::min<std::size_t>(trailing, word - row.cells.rbegin());
  }
  const auto name_in = [&](const SpacedRow& row) {
    const std::string rest = join(std::span(row.cells).subspan(1, row.cells.size() - 1 - trailing), " ");
    return rest.ends_with('"') ? rest.substr(rest.find('"')) : rest;
  };
  std::set<std::string> distinct;
  for (const SpacedRow& row : rows) distinct.insert(name_in(row));
  if (trailing == 1 && distinct.size() < rows.size()) trailing = 0;
  for (const SpacedRow& row : rows) add_name(names, row.cells[0], name_in(row), row.place);
}

Names names_in_table(std::string_view text, const std::string& name) {
  Names names;
  std::optional<std::array<std::size_t, 2>> columns;
  std::vector<SpacedRow> spaced_rows;
  for_each_entry(text, name, [&](std::uint32_t line, const Row& row, bool spaced) {
    const std::string place = fmt::format("{}:{}", name, line);
    if (!columns) {
      const bool has_header = !parse_number(row[0]);
      const auto named = column_named(row, {"name", "label_name", "region", "roi name", "structure", "label"});
      const auto number = column_named(row, {"index", "id", "value", "number", "roi label", "label"});
      if (has_header && row.size() > 2 && (!number || !named || number == named))
        throw InputError("{}: name the columns of the numbers and the names `index` and `name`", place);
      columns = number && named && number != named ? std::array{*number, *named} : std::array<std::size_t, 2>{0, 1};
      if (has_header && row.size() > 1) return;
    }
    if (row.size() <= std::ranges::max(*columns))
      throw InputError("{}: a row needs a label's number and its name", place);
    spaced && (*columns)[1] == 1 ? void(spaced_rows.push_back({row, place}))
                                 : add_name(names, row[(*columns)[0]], row[(*columns)[1]], place);
  });
  add_spaced(names, spaced_rows);
  return names;
}

}  // namespace

Names parse_atlas_names(std::string_view text, const std::string& name) {
  Names names = trim(text).starts_with('<') ? names_in_xml(text, name) : names_in_table(text, name);
  if (names.empty()) throw InputError("{}: names no label", name);
  return names;
}

std::vector<OntologyLink> parse_ontology(std::string_view text, const std::string& name) {
  if (trim(text).starts_with('<')) return parse_brede_ontology(text, name);
  constexpr std::size_t max_links = 100'000;
  std::vector<OntologyLink> links;
  std::optional<std::size_t> term;
  std::optional<std::size_t> parent;
  std::size_t width = 0;
  std::map<std::string, std::string> spellings;
  const auto spelt = [&](const std::string& own) { return spellings.try_emplace(folded(own), own).first->second; };
  for_each_entry(text, name, [&](std::uint32_t line, const Row& row, bool) {
    if (width == 0) {
      term = column_named(row, {"term", "child", "name"});
      parent = column_named(row, {"parent"});
      width = row.size();
      if (!term || !parent)
        throw InputError("{}:{}: an ontology is a table with the columns `term` and `parent`", name, line);
      return;
    }
    const auto cell = [&](std::size_t column) { return column < row.size() ? row[column] : ""; };
    if (!cell(width).empty() || cell(*parent).find_first_of(";|") != std::string::npos)
      throw InputError(
          "{}:{}: has more cells than the header, or several parents; give each parent a row, with commas or tabs "
          "between its cells",
          name, line);
    if (cell(*term).empty()) throw InputError("{}:{}: the term is missing", name, line);
    if (links.size() == max_links) throw InputError("{}: has more than {} rows", name, max_links);
    links.push_back({spelt(cell(*term)), says_missing(cell(*parent)) ? "" : spelt(cell(*parent))});
  });
  if (links.empty()) throw InputError("{}: holds no term", name);
  return links;
}

std::vector<std::string> parse_word_list(std::string_view text, const std::string& name) {
  std::vector<std::string> words;
  for_each_line(text, [&](std::uint32_t, std::string_view line) {
    if (!is_content(line) || lower(trim(line, "\"")).starts_with("sep=")) return;
    for (const std::string_view cell : split(line, ",;\t")) words.emplace_back(trim(cell, " \""));
  });
  if (words.empty()) throw InputError("{}: has no words", name);
  return words;
}

}  // namespace metavox
