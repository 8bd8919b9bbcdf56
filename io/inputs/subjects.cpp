#include "io/inputs/subjects.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/text.hpp"
#include "io/formats/typed.hpp"
#include "io/inputs/matrix_file.hpp"
#include "io/inputs/tensor_file.hpp"

namespace metavox {
namespace {

using learning::View;
using Texts = std::vector<std::string>;

std::vector<int> numbered(const Texts& texts) {
  std::map<std::string_view, int> numbers;
  std::vector<int> all;
  all.reserve(texts.size());
  for (const std::string& text : texts) all.push_back(numbers.try_emplace(text, numbers.size()).first->second);
  return all;
}

bool crosses(const std::vector<int>& groups, const std::vector<int>& sites) {
  std::map<int, int> site_of;
  for (std::size_t i = 0; i < groups.size() && !sites.empty(); ++i) {
    if (site_of.try_emplace(groups[i], sites[i]).first->second != sites[i]) return true;
  }
  return false;
}

bool names_controls(const std::string& label) {
  static const std::set<std::string> names{"control", "controls", "ctrl",  "ctl",     "healthy", "healthy control",
                                           "hc",      "nc",       "cn",    "td",      "tdc",     "tc",
                                           "normal",  "no",       "false", "negative"};
  return names.contains(class_key(label));
}

class Reader {
 public:
  Reader(std::span<const Path> inputs, const SubjectReading& how, InputFiles& files, Findings& findings,
         const Resources& resources)
      : inputs_(inputs), how_(how), files_(files), findings_(findings), resources_(resources) {
    TableReading reading{how.id, how.target, how.ignored};
    reading.as_text.insert(reading.as_text.end(), {how.groups, how.sites});
    for (const Path& path : inputs) {
      const bool is_table = !std::filesystem::is_directory(path) && !is_tensor_file(path);
      tables_.push_back(is_table ? std::optional(parse_numeric_table(files.read(path), path.string(), reading))
                                 : std::nullopt);
    }
    reading.has_numbers = false;
    if (how.labels) tables_.emplace_back(parse_numeric_table(files.read(*how.labels), how.labels->string(), reading));
    for (const std::string& name : how.required) {
      if (std::ranges::none_of(tables_, [&](const auto& own) { return own && own->text(name) != nullptr; }))
        throw InputError("no table has a column {}", quote(name));
    }
    auto lead = how.labels ? tables_.end() - 1
                           : std::ranges::find_if(tables_, [](const auto& own) { return own && own->labels; });
    if (lead == tables_.end()) lead = std::ranges::find_if(tables_, [](const auto& own) { return own.has_value(); });
    if (lead != tables_.end()) lead_ = &**lead;
  }

  Subjects read() {
    if (lead_ != nullptr) read_lead();
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      for (View& view : views_of(i)) {
        if (how_.networks && view.kind != View::Kind::categories) view = as_network(view);
        if (std::ranges::contains(found_.views, view.name, &View::name)) view.name += fmt::format(" {}", i + 1);
        found_.views.push_back(std::move(view));
        found_.inputs.push_back(i);
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] Texts cells_of(const NumericTable::Text& column) const {
    Texts cells;
    for (const std::uint32_t row : kept_) {
      const std::string& cell = cells.emplace_back(column.cells[row]);
      if ((is_missing(cell) && lower(cell) != "none") || lower(cell) == "nan")
        throw InputError("{}: {} is missing; fill it in, or remove the row", lead_->place(row), quote(column.name));
    }
    return cells;
  }

  [[nodiscard]] std::vector<int> numbers_of(const std::string& name) const {
    if (name.empty()) return {};
    const NumericTable::Text* column = lead_->text(name);
    if (column == nullptr) throw InputError("{}: has no column {}", lead_->file, quote(name));
    Texts keys = cells_of(*column);
    std::ranges::transform(keys, keys.begin(), class_key);
    return numbered(keys);
  }

  void read_lead() {
    total_ = lead_->rows();
    kept_ = count_to(total_);
    if (how_.labels && !lead_->labels)
      throw InputError(
          "{}: has no column {}", lead_->file,
          how_.target.empty() ? "named label, class, diagnosis or group; name one with --target" : quote(how_.target));
    if (lead_->labels) read_classes();
    if (lead_->ids) found_.ids = cells_of(*lead_->ids);
    for (std::size_t i = 0; i < kept_.size() && !lead_->ids; ++i) found_.ids.push_back(std::to_string(kept_[i] + 1));
    learning::Design& design = found_.design;
    design.groups = numbers_of(how_.groups);
    design.sites = numbers_of(how_.sites);
    if (crosses(design.groups, design.sites))
      throw InputError(
          "{}: some of its {} lie in more than one of its {}, so no site can be left out with its groups whole",
          lead_->file, quote(how_.groups), quote(how_.sites));
    std::vector<int> by_id = numbered(found_.ids);
    if (!design.groups.empty() || std::ranges::max(by_id) + 1 == std::ssize(by_id)) return;
    const bool fits = !crosses(by_id, design.sites);
    findings_.remark(fits ? "rows with the same id are kept in one fold"
                          : "some ids appear at several sites, and so on both sides of a fold");
    if (fits) design.groups = std::move(by_id);
  }

  void read_classes() {
    const Texts& cells = lead_->labels->cells;
    std::set<std::string> wanted;
    for (const std::string& name : how_.only_classes) {
      if (!std::ranges::contains(cells, class_key(name), class_key))
        throw InputError("{}: no subject has the label {}", lead_->file, quote(name));
      wanted.insert(class_key(name));
    }
    std::erase_if(kept_, [&](std::uint32_t row) { return !wanted.empty() && !wanted.contains(class_key(cells[row])); });
    const Texts labels = cells_of(*lead_->labels);
    const auto order = [](const std::string& label) {
      const double number = parse_typed_number(label).value_or(INFINITY);
      return std::pair(std::isnan(number) ? INFINITY : number, class_key(label));
    };
    std::map<std::pair<double, std::string>, std::string> sorted;
    for (const std::string& label : labels) sorted.try_emplace(order(label), label);
    Texts& classes = found_.classes;
    for (const auto& entry : sorted) classes.push_back(entry.second);
    if (!how_.positive.empty() &&
        (classes.size() > 2 || !std::ranges::contains(classes, class_key(how_.positive), class_key)))
      throw InputError("--positive is one of two classes, but they are {}", quote_some(classes));
    if (classes.size() == 2 &&
        (how_.positive.empty() ? names_controls(classes[1]) : class_key(classes[0]) == class_key(how_.positive)))
      std::swap(classes[0], classes[1]);
    std::map<std::string, int> numbers;
    for (const std::string& name : classes) numbers.emplace(class_key(name), numbers.size());
    for (const std::string& label : labels) found_.design.labels.push_back(numbers.at(class_key(label)));
    found_.design.classes = static_cast<int>(classes.size());
  }

  /// For an input without ids.
  const Rows& in_order(std::size_t count, const Path& path) {
    if (found_.ids.empty()) {
      kept_ = count_to(total_ = count);
      for (const std::uint32_t row : kept_) found_.ids.push_back(std::to_string(row + 1));
    }
    if (count != total_)
      throw InputError(
          "{}: has {}, but {} has {}. Without ids they are matched by order, and every subject needs every view",
          path.string(), count_of(count, "subject"), lead_ != nullptr ? lead_->file : inputs_[0].string(), total_);
    return kept_;
  }

  Rows rows_of(const NumericTable& table) {
    if (!table.ids || !lead_->ids || table.ids->cells == lead_->ids->cells) return in_order(table.rows(), table.file);
    std::map<std::string_view, std::uint32_t> places;
    for (std::uint32_t row = 0; row < table.rows(); ++row) {
      if (!places.emplace(table.ids->cells[row], row).second)
        throw InputError("{}: repeats the id {}, so its rows must be those of {}, in that order", table.place(row),
                         quote(table.ids->cells[row]), lead_->file);
    }
    Rows rows;
    Texts missing;
    for (const std::string& id : found_.ids) places.contains(id) ? rows.push_back(places[id]) : missing.push_back(id);
    if (!missing.empty())
      throw InputError(
          "{}: lacks {} of {}: {}. Every subject needs every view; add them there, or remove them from that",
          table.file, count_of(missing.size(), "subject"), lead_->file, quote_some(missing));
    for (const std::string& id : lead_->ids->cells) places.erase(id);
    if (!places.empty())
      findings_.remark(fmt::format("{}: left out {} that {} lacks, such as {}", table.file,
                                   count_of(places.size(), "subject"), lead_->file, quote(places.begin()->first)));
    return rows;
  }

  void note_unused(const NumericTable& table) {
    Texts names;
    for (const NumericTable::Text& text : table.texts) {
      const auto is_named = [&](const std::string& name) { return table.text(name) == &text; };
      if (!text.is_measurement && !is_named(how_.groups) && !is_named(how_.sites) &&
          std::ranges::none_of(how_.ignored, is_named))
        names.push_back(text.name);
    }
    if (!names.empty())
      findings_.remark(fmt::format("{}: not taken as features, by their names: {}", table.file, quote_some(names)));
  }

  std::vector<View> views_of(std::size_t input) {
    const Path& path = inputs_[input];
    if (const std::optional<NumericTable>& table = tables_[input]) {
      note_unused(*table);
      return table_views(*table, rows_of(*table), how_.categories, findings_);
    }
    if (!std::filesystem::is_directory(path)) {
      const View all = array_view(path, files_, findings_, resources_);
      return {all.with_subjects(in_order(all.subjects(), path))};
    }
    if (lead_ != nullptr && !lead_->ids)
      throw InputError("{}: needs a column of ids, by which the files of {} are found; name it with --id", lead_->file,
                       path.string());
    if (found_.ids.empty()) {
      for (const Path& file : files_in(path)) {
        if (found_.ids.empty() || found_.ids.back() != view_name(file)) found_.ids.push_back(view_name(file));
      }
      if (found_.ids.empty()) throw InputError("{}: holds no files", path.string());
      kept_ = count_to(total_ = found_.ids.size());
    }
    return {files_view(path, subject_files(path, found_.ids), files_, findings_, resources_)};
  }

  [[nodiscard]] View as_network(const View& view) const {
    View edges = learning::as_edges(view, found_.ids);
    edges.names = how_.regions;
    if (const std::size_t regions = *learning::regions_for(edges.width());
        !edges.names.empty() && edges.names.size() != regions)
      throw InputError("{}: has {}, but --regions names {}", view.name, count_of(regions, "region"),
                       edges.names.size());
    return edges;
  }

  std::span<const Path> inputs_;
  const SubjectReading& how_;
  InputFiles& files_;
  Findings& findings_;
  const Resources& resources_;
  std::vector<std::optional<NumericTable>> tables_;
  const NumericTable* lead_ = nullptr;  ///< The table that says who the subjects are.
  std::size_t total_ = 0;
  Rows kept_;
  Subjects found_;
};

}  // namespace

std::string class_key(std::string_view label) {
  const std::optional<double> number = parse_typed_number(label);
  return number ? fmt::to_string(*number + 0.0) : folded(label);
}

Subjects read_subjects(std::span<const Path> inputs, const SubjectReading& how, InputFiles& files, Findings& findings,
                       const Resources& resources) {
  return Reader(inputs, how, files, findings, resources).read();
}

}  // namespace metavox
