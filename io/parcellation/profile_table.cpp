#include "io/parcellation/profile_table.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/plain_table.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"
#include "io/formats/zip.hpp"

namespace metavox {
namespace {

constexpr std::string_view separators = "\t;,|";
constexpr double value_limit = 1e30;
constexpr std::size_t most_row_mib = 16;  // Room for every voxel of a brain at 1 mm as a target.

bool is_number(std::string_view cell) { return parse_typed_number(trim(cell, " \"")).has_value(); }
bool is_blank(std::string_view cell) { return is_missing(cell) || (cell.size() == 3 && lower(cell) == "nan"); }
bool is_comment(std::string_view line) { return trim(line, " \t;,").empty() || trim(line).starts_with('#'); }

/// Whether cells could head a table. A data frame's unnamed columns are saved as 0, 1, 2, ...
template <class Cells>
bool are_names(const Cells& cells) {
  bool counts_up = cells.size() > 1;
  for (std::size_t i = 0; i < cells.size(); ++i) counts_up &= trim(cells[i], " \"") == std::to_string(i);
  return counts_up || !std::ranges::all_of(cells, is_number);
}

/// What the start of a text shows of its layout.
struct Layout {
  explicit Layout(std::string_view text) {
    std::vector<std::string_view> lines;
    for_each_line(text.substr(0, 1 << 21), [&](unsigned, std::string_view line) {
      if (!is_comment(line) && lines.size() < 100) lines.push_back(line);
    });
    if (lines.empty()) return;
    const std::string_view typical = lines[lines.size() / 2];
    const auto found = std::ranges::find_if(separators, [&](char c) { return typical.contains(c); });
    separator = found == separators.end() ? ' ' : *found;
    width = split(typical, {&separator, 1}).size();
    const std::vector<std::string_view> first = split(lines[0], {&separator, 1});
    has_header = separator == ' ' ? !std::ranges::all_of(first, is_number) : are_names(first);
  }

  char separator = ' ';
  std::size_t width = 1;
  bool has_header = true;
};

Unplaced parse_bare_numbers(std::string_view text, char separator, const std::string& file) {
  Unplaced input{.file = file, .usual = separator == ' ' ? RowOrder::x : RowOrder::numpy};
  SparseRows& values = input.profiles.values;
  std::size_t commas = 0;
  std::size_t before_three_digits = 0;
  for_each_line(text, [&](unsigned number, std::string_view line) {
    if (is_comment(line)) return;
    if (line.size() > most_row_mib << 20)
      throw InputError("{}:{}: the row is longer than {} MiB", file, number, most_row_mib);
    const std::vector<std::string_view> cells = split(trim(line), {&separator, 1});
    if (values.rows() == 0) values.columns = cells.size();
    if (cells.size() != values.columns)
      throw InputError("{}:{}: has {}, but the first row has {}", file, number, count_of(cells.size(), "value"),
                       values.columns);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::optional<double> value = parse_typed_number(trim(cells[column], " \""));
      if (!value || !(std::abs(*value) < value_limit))
        throw InputError("{}:{}: value {} is {}, which is not a finite number", file, number, column + 1,
                         quote(cells[column]));
      if (static_cast<float>(*value) != 0) values.add(column, *value);
      if (const std::size_t comma = cells[column].find(','); comma != std::string_view::npos) {
        ++commas;
        before_three_digits +=
            std::abs(*value) >= 1 && trim(cells[column].substr(comma + 1), " \"").size() == 3 ? 1 : 0;
      }
    }
    values.end_row();
  });
  if (commas > 0 && commas == before_three_digits)
    throw InputError("{}: its commas could mark decimals or thousands; write numbers without them, or with a point",
                     file);
  input.profiles.targets = numbered_targets(values.columns);
  return input;
}

/// Runs of blanks outside quotes become tabs.
std::string with_tabs(std::string_view text) {
  std::string tabbed;
  for_each_line(text, [&](unsigned, std::string_view line) {
    bool is_quoted = false;
    for (const char c : is_comment(line) ? "" : trim(line)) {
      is_quoted ^= c == '"';
      if (c != ' ' || is_quoted || tabbed.back() != '\t') tabbed += c == ' ' && !is_quoted ? '\t' : c;
    }
    tabbed += '\n';
  });
  return tabbed;
}

class TableReader {
 public:
  explicit TableReader(const PlainTable& table)
      : table_(table),
        subject_(table.column({"subject", "subjectid", "participant", "participantid", "subj", "sub"})),
        studies_(table.column({"nstudies"})),
        indices_(axes({"i"}, {"j"}, {"k"})),
        mm_(axes({"x", "xmm", "mnix", "xmni"}, {"y", "ymm", "mniy", "ymni"}, {"z", "zmm", "mniz", "zmni"})) {}

  [[nodiscard]] bool holds_foci() const {
    return !mm_.empty() && table_.column({"study", "studyid", "experiment", "contrast", "pmid", "paper", "author"});
  }

  Unplaced read(const ColumnChoice& choice, Findings& findings) {
    Unplaced input{table_.file};
    Profiles& profiles = input.profiles;
    const std::vector<std::size_t> columns = choose(choice, findings);
    std::unordered_set<std::string_view> seen;
    for (const std::size_t column : columns) {
      if (!seen.insert(table_.header[column]).second)
        throw InputError("{}: has two columns named {}", table_.file, quote(table_.header[column]));
      profiles.targets.push_back(table_.header[column]);
    }
    profiles.values.columns = columns.size();
    const std::vector<std::size_t>& place = mm_.empty() ? indices_ : mm_;
    if (!place.empty()) input.kind = mm_.empty() ? Unplaced::Places::indices : Unplaced::Places::mm;
    if (studies_) profiles.kind = Profiles::Values::coactivation;
    std::unordered_map<std::string_view, std::uint32_t> subjects;
    for (const PlainTable::Row& row : table_.rows) {
      add_values(row, columns, profiles.values);
      if (!place.empty()) input.places.push_back({needed(row, place[0]), needed(row, place[1]), needed(row, place[2])});
      if (name_) profiles.row_names.push_back(row.cells[*name_]);
      if (!subject_) continue;
      const std::string& name = row.cells[*subject_];
      if (name.empty()) throw InputError("{}: names no subject; fill in every row", table_.place(row));
      const auto [entry, is_new] = subjects.try_emplace(name, subjects.size());
      if (is_new) profiles.subjects.push_back({name});
      profiles.subject_of.push_back(entry->second);
    }
    if (studies_)
      findings.remark(fmt::format("{}: each row was divided by its {}", table_.file, quote(table_.header[*studies_])));
    return input;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> axes(PlainTable::Names x, PlainTable::Names y, PlainTable::Names z) const {
    const std::array found{table_.column(x), table_.column(y), table_.column(z)};
    if (!found[0] || !found[1] || !found[2]) return {};
    return {*found[0], *found[1], *found[2]};
  }

  [[nodiscard]] double needed(const PlainTable::Row& row, std::size_t column) const {
    const std::optional<double> value = table_.number(row, column);
    if (value && std::abs(*value) < value_limit) return *value;
    throw InputError("{}: {} is {}; fill it in, or leave out the row or, with --ignore, the column", table_.place(row),
                     quote(table_.header[column]), value ? "too large" : "missing");
  }

  /// A row without any value is empty, like one of zeros.
  void add_values(const PlainTable::Row& row, std::span<const std::size_t> columns, SparseRows& values) const {
    const bool is_empty = std::ranges::all_of(columns, [&](std::size_t own) { return is_blank(row.cells[own]); });
    const double divisor = is_empty ? 0 : studies_ ? needed(row, *studies_) : 1;
    for (std::size_t i = 0; divisor >= 1 && i < columns.size(); ++i) {
      if (const auto value = static_cast<float>(needed(row, columns[i]) / divisor); value != 0) values.add(i, value);
    }
    values.end_row();
  }

  /// Whether a column only numbers the rows, from 0 or from 1.
  [[nodiscard]] bool counts_rows(std::size_t column) const {
    constexpr std::size_t least_rows = 5;
    double next = parse_number(table_.rows[0].cells[column]) == 1 ? 1 : 0;
    const auto is_next = [&](const PlainTable::Row& row) { return parse_number(row.cells[column]) == next++; };
    return table_.rows.size() >= least_rows && std::ranges::all_of(table_.rows, is_next);
  }

  /// By column, whether one of the patterns names it. Refuses a pattern that names none.
  [[nodiscard]] std::vector<bool> named(std::span<const std::string> patterns) const {
    std::vector<bool> found(table_.header.size());
    for (const std::string& pattern : patterns) {
      bool is_used = false;
      for (std::size_t i = 0; i < found.size(); ++i) {
        const std::string& name = table_.header[i];
        if (name == pattern || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0) found[i] = is_used = true;
      }
      if (!is_used)
        throw InputError("{}: has no column {}; it has {}", table_.file, quote(pattern), quote_some(table_.header));
    }
    return found;
  }

  /// The columns that are targets. Labels would give the answer away, and numbers of rows would pose as a gradient.
  std::vector<std::size_t> choose(const ColumnChoice& choice, Findings& findings) {
    std::unordered_set<std::size_t> used(indices_.begin(), indices_.end());
    used.insert(mm_.begin(), mm_.end());
    for (const auto& column : {subject_, studies_}) used.insert(column.value_or(table_.header.size()));
    std::vector<bool> is_aside(table_.header.size());
    for (const std::string_view name :
         {"truth", "groundtruth", "label", "labels", "truelabel", "parcel", "cluster", "class", "index", "row",
          "unnamed0", "id", "voxel", "voxelid", "vertex", "seed", "name"}) {
      if (const auto column = table_.column({name})) is_aside[*column] = true;
    }
    name_ = table_.column({"name", "id", "voxel", "voxelid", "vertex", "seed"});
    const std::vector<bool> only = named(choice.only);
    const std::vector<bool> ignored = named(choice.ignored);
    std::vector<std::size_t> columns;
    std::vector<std::string> left_out;
    for (std::size_t i = 0; i < table_.header.size(); ++i) {
      if (ignored[i] || (choice.only.empty() ? used.contains(i) : !only[i])) continue;
      const auto has_number = [&](const PlainTable::Row& row) {
        return is_number(row.cells[i]) && !is_blank(row.cells[i]);
      };
      const bool is_target = only[i] || (!is_aside[i] && !table_.header[i].empty() && !counts_rows(i) &&
                                         std::ranges::any_of(table_.rows, has_number));
      is_target ? columns.push_back(i) : left_out.push_back(table_.header[i]);
    }
    if (columns.empty()) throw InputError("{}: no column holds connections; name them with --columns", table_.file);
    if (!left_out.empty())
      findings.remark(fmt::format("{}: {} left out as labels or text: {}; --columns chooses others", table_.file,
                                  count_of(left_out.size(), "column was", "columns were"), quote_some(left_out)));
    return columns;
  }

  const PlainTable& table_;
  std::optional<std::size_t> subject_, studies_, name_;
  std::vector<std::size_t> indices_, mm_;
};

}  // namespace

std::optional<Unplaced> parse_profile_table(std::string bytes, const std::string& file, const ColumnChoice& choice,
                                            Findings& findings) {
  std::size_t width = 2;
  if (!ZipArchive::is_zip(bytes)) {
    bytes = decode_text(std::move(bytes), file);
    const std::string_view start = trim(std::string_view(bytes).substr(0, 1024), " \t\r\n\"");
    if (start.starts_with("//") || start.starts_with('{') || start.starts_with('[') || start.starts_with('<'))
      return std::nullopt;
    if (trim(bytes).empty()) throw InputError("{}: is empty", file);
    const Layout layout(bytes);
    if (!layout.has_header && layout.separator != ' ')
      findings.remark(
          fmt::format("{}: its first row holds only numbers, so it was taken as a profile, not as a header", file));
    if (!layout.has_header && !(choice.only.empty() && choice.ignored.empty()))
      throw InputError("{}: has no header, so --columns and --ignore have nothing to name", file);
    if (!layout.has_header) return parse_bare_numbers(bytes, layout.separator, file);
    if (layout.separator == ' ' && layout.width > 1) bytes = with_tabs(bytes);
    width = layout.width;
  }
  // A title above the table has fewer cells than its rows.
  const auto is_header = [&](const PlainTable& row) { return 2 * row.header.size() > width && are_names(row.header); };
  const PlainTable table = parse_plain_table(std::move(bytes), file, is_header, "one for each target");
  TableReader reader(table);
  if (reader.holds_foci() && choice.only.empty()) return std::nullopt;
  table.refuse_total();
  return reader.read(choice, findings);
}

}  // namespace metavox
