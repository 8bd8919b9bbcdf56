#include "io/inputs/citations.hpp"

#include <set>
#include <unordered_map>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/markup.hpp"
#include "io/formats/plain_table.hpp"

namespace metavox {
namespace {

/// Calls visit(row, citing, other) for each row that has something in the other column.
template <class Visit>
void for_each_reference(const PlainTable& table, std::size_t other, Visit visit) {
  const std::size_t citing = *table.column({"citing", "article"});
  for (const PlainTable::Row& row : table.rows) {
    if (says_missing(row.cells[other])) continue;
    if (row.cells[citing].empty())
      throw InputError("{}: the citing article is missing; name it in every row", table.place(row));
    visit(row, row.cells[citing], row.cells[other]);
  }
}

PlainTable table_with(std::string bytes, const std::string& file, PlainTable::Names other, std::string_view wanted) {
  return parse_plain_table(
      std::move(bytes), file,
      [&](const PlainTable& header) { return header.column({"citing", "article"}) && header.column(other); }, wanted);
}

}  // namespace

std::vector<std::vector<std::string>> parse_cited_names(std::string bytes, const std::string& file, bool authors) {
  const PlainTable::Names author_names{"citedauthors", "citedauthor", "authors", "author"};
  const PlainTable::Names journal_names{"citedjournal", "journal"};
  const PlainTable::Names names = authors ? author_names : journal_names;
  const PlainTable table =
      table_with(std::move(bytes), file, names, authors ? "citing and cited_authors" : "citing and cited_journal");
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::vector<std::string>> cited;
  for_each_reference(table, *table.column(names),
                     [&](const PlainTable::Row&, const std::string& citing, const std::string& text) {
                       const auto [entry, is_new] = places.try_emplace(squeezed(citing), cited.size());
                       if (is_new) cited.emplace_back();
                       for (std::string& name : authors ? authors_in(text) : std::vector{text})
                         cited[entry->second].push_back(std::move(name));
                     });
  return cited;
}

CitationGraph parse_citations(std::string bytes, const std::string& file) {
  const PlainTable table = table_with(std::move(bytes), file, {"cited", "reference"}, "citing and cited");
  const std::array titles{table.column({"citingtitle"}), table.column({"citedtitle"})};
  CitationGraph read;
  std::vector<Graph::Node>& nodes = read.graph.nodes;
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::set<std::array<std::uint32_t, 2>> seen;
  for_each_reference(table, *table.column({"cited", "reference"}),
                     [&](const PlainTable::Row& row, const std::string& citing, const std::string& cited) {
                       std::array<std::uint32_t, 2> ends{};
                       for (const int end : {0, 1}) {
                         const std::string& id = end == 0 ? citing : cited;
                         const auto [entry, is_new] = numbers.try_emplace(squeezed(id), nodes.size());
                         if (is_new) nodes.push_back({read.ids.emplace_back(id), 0, web_address(id)});
                         ends.at(end) = entry->second;
                         if (titles.at(end) && !row.cells[*titles.at(end)].empty())
                           nodes[entry->second].name = row.cells[*titles.at(end)];
                       }
                       if (ends[0] == ends[1] || !seen.insert(ends).second) return;
                       read.graph.links.push_back({ends[0], ends[1]});
                       ++nodes[ends[1]].count;
                     });
  if (nodes.empty()) throw InputError("{}: holds no citation", file);
  return read;
}

}  // namespace metavox
