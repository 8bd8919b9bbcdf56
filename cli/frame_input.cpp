#include "cli/frame_input.hpp"

#include <map>

#include "cli/inference_options.hpp"
#include "cli/session.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/learning/cross_validation.hpp"
#include "host/literature/names.hpp"
#include "host/strings.hpp"
#include "io/formats/numeric_table.hpp"
#include "io/inputs/matrix_file.hpp"

namespace metavox {
namespace {

using projection::Matrix;

constexpr std::size_t max_values = 500'000'000, max_classes = 1000;

std::vector<std::string> numbered(std::size_t count, const char* prefix) {
  std::vector<std::string> names;
  names.reserve(count);
  for (std::size_t i = 0; i < count; ++i) names.push_back(prefix + std::to_string(i + 1));
  return names;
}

NumericTable table_of(const UserMatrix& matrix) {
  const MatrixSource& source = matrix.source;
  if (source.rows() > max_values / source.columns())
    throw InputError("{}: has more than {}", source.name, count_of(max_values, "value"));
  NumericTable table{
      source.name, count_to(source.rows()),         {},
      {},          numbered(source.columns(), "c"), std::vector<double>(source.rows() * source.columns())};
  for (std::uint32_t& line : table.lines) ++line;
  if (!matrix.row_names.empty()) table.ids = {"name", matrix.row_names, false};
  if (!source.is_sparse()) {
    const Block all = Block::packed(source.rows(), source.columns());
    source.read_dense(0, all);
    std::copy_n(all.row(0), table.values.size(), table.values.begin());
    return table;
  }
  const SparseRows stored = source.read_sparse(0, source.stored_rows);
  const SparseRows rows = source.is_transposed ? stored.transposed() : stored;
  for (std::size_t i = 0; i < rows.rows(); ++i)
    rows.for_each_in(i, [&](std::size_t k, double value) { table.values[i * rows.columns + k] = value; });
  return table;
}

NumericTable read_table(Job& job) {
  const Arguments& arguments = job.arguments;
  const auto& paths = arguments.get<std::vector<std::string>>("inputs");
  if (paths.size() > 1) throw InputError("give one table");
  Path path = paths[0];
  if (job.session.arrays.contains(path)) return table_of(open_array(job.session.arrays.at(path), path, job.files));
  if (is_matrix_file(path)) {
    NumericTable table = table_of(open_matrix(path, job.resources.threads));
    job.files.record(DatasetPath::of(path).file);
    return table;
  }
  const auto text = [&](const char* option) { return arguments.find<std::string>(option).value_or(""); };
  TableReading how{text("id"), text("label"), {text("split"), text("groups")}};
  if (std::filesystem::is_directory(path)) {
    path /= "loadings.tsv";
    if (!std::filesystem::exists(path))
      throw InputError("{}: is a folder, but no result of factor or loadings", paths[0]);
    how = {"name", "component", {"distance", "mean"}};
  }
  return parse_numeric_table(job.files.read(path), path, how, job.resources.threads);
}

const std::vector<std::string>& cells_of(const NumericTable& table, const Arguments& arguments,
                                         const std::string& option) {
  const NumericTable::Text* text = table.text(arguments.get<std::string>(option));
  if (text == nullptr)
    throw InputError("--{}: {} has no column {}", option, table.file, quote(arguments.get<std::string>(option)));
  return text->cells;
}

Rows chosen_columns(Job& job, const NumericTable& table, const SavedPlane* saved) {
  Rows columns;
  if (saved != nullptr) {
    std::map<std::string_view, std::uint32_t> places;
    for (const std::string& name : table.names) places.emplace(name, places.size());
    for (const std::string& name : saved->column_names) {
      if (!places.contains(name)) throw InputError("{}: lacks the map's column {}", table.file, quote(name));
      columns.push_back(places[name]);
    }
    return columns;
  }
  const auto fits = [&](const char* option, const std::string& name) {
    return std::ranges::any_of(job.arguments.get<std::vector<std::string>>(option),
                               [&](const std::string& pattern) { return matches(pattern, name); });
  };
  for (const char* option : {"columns", "ignore"}) {
    for (const std::string& pattern :
         job.arguments.find<std::vector<std::string>>(option).value_or(std::vector<std::string>())) {
      if (std::ranges::none_of(table.names, [&](const std::string& name) { return matches(pattern, name); }))
        throw InputError("--{}: there is no column of numbers {}{}", option, quote(pattern),
                         suggestions(pattern, table.names));
    }
  }
  for (std::uint32_t k = 0; k < table.names.size(); ++k) {
    if ((!job.arguments.is_set("columns") || fits("columns", table.names[k])) &&
        !(job.arguments.is_set("ignore") && fits("ignore", table.names[k])))
      columns.push_back(k);
  }
  std::vector<std::string> unused;
  for (const NumericTable::Text& text : table.texts) {
    if (text.is_measurement) unused.push_back(text.name);
  }
  if (!unused.empty())
    job.findings.remark(fmt::format("left out {} of text: {}", count_of(unused.size(), "column"), quote_some(unused)));
  if (columns.empty()) throw InputError("{}: has no column of numbers", table.file);
  return columns;
}

Rows chosen_rows(Job& job, const NumericTable& table, const Rows& columns) {
  Rows rows = count_to(table.rows());
  if (const auto classes = job.arguments.find<std::vector<std::string>>("classes")) {
    for (const std::string& name : *classes) {
      if (!table.labels || !std::ranges::contains(table.labels->cells, name))
        throw InputError("--classes: no row has the label {}", quote(name));
    }
    std::erase_if(rows, [&](std::uint32_t i) { return !std::ranges::contains(*classes, table.labels->cells[i]); });
  }
  const std::string missing = job.arguments.get<std::string>("missing");
  const std::size_t dropped = std::erase_if(rows, [&](std::uint32_t i) {
    const auto fault = std::ranges::find_if(
        columns, [&](std::uint32_t k) { return !(std::abs(table.values[i * table.names.size() + k]) < 1e30); });
    if (fault == columns.end()) return false;
    if (!std::isnan(table.values[i * table.names.size() + *fault]))
      throw InputError("{}: {} is infinite, or beyond 1e30", table.place(i), quote(table.names[*fault]));
    if (missing == "refuse")
      throw InputError("{}: {} is missing; give --missing mean or --missing drop", table.place(i),
                       quote(table.names[*fault]));
    return missing == "drop";
  });
  if (dropped > 0) job.findings.remark(fmt::format("left out {} with missing cells", count_of(dropped, "row")));
  if (rows.empty()) throw InputError("{}: no row is left", table.file);
  return rows;
}

/// Numbers the texts of some rows in alphabetical order, with -1 for a missing one.
std::vector<int> codes_of(const std::vector<std::string>& cells, const Rows& rows, std::vector<std::string>& names) {
  std::map<std::string_view, int> codes;
  for (const std::uint32_t i : rows) codes.try_emplace(cells[i], -1);
  for (auto& [name, code] : codes) {
    // "none" and "null" may well be classes.
    if (name.size() == 4 || !says_missing(name)) code = static_cast<int>(&names.emplace_back(name) - names.data());
  }
  std::vector<int> found;
  for (const std::uint32_t i : rows) found.push_back(codes[cells[i]]);
  return found;
}

std::vector<bool> held_out_of(const NumericTable& table, const std::vector<std::string>& cells, const Rows& rows) {
  std::vector<bool> found;
  for (const std::uint32_t i : rows) {
    const std::string word = lower(cells[i]);
    if (!word.starts_with("train") && !word.starts_with("test"))
      throw InputError("{}: the split is train or test, not {}", table.place(i), quote(cells[i]));
    found.push_back(word.starts_with("test"));
  }
  if (std::ranges::count(found, false) < 3) throw InputError("{}: has fewer than three training rows", table.file);
  return found;
}

void transform(FrameInput& input, const NumericTable& table) {
  const CellRecipe& recipe = input.recipe;
  Matrix& numbers = input.frame.numbers;
  for (std::size_t i = 0; i < numbers.values.size() && (recipe.takes_logs || !recipe.limits.empty()); ++i) {
    double& value = numbers.values[i];
    if (!recipe.limits.empty()) value = std::clamp(value, recipe.limits[0], recipe.limits[1]);
    if (recipe.takes_logs && value <= 0)
      throw InputError("{}: {} is {:g}, which has no logarithm; give --clip",
                       table.place(input.numbers[i / numbers.columns]),
                       quote(input.frame.column_names[i % numbers.columns]), value);
    if (recipe.takes_logs) value = std::log10(value);
  }
}

/// With the means of the rows that are not held out.
void fill_missing(FrameInput& input, Findings& findings) {
  Matrix& numbers = input.frame.numbers;
  std::vector<std::array<double, 4>> sums(numbers.columns, {0, 0, INFINITY, -INFINITY});
  for (std::size_t i = 0; i < numbers.rows(); ++i) {
    for (std::size_t k = 0; k < numbers.columns; ++k) {
      const double value = numbers[i][k];
      if (std::isnan(value)) input.filled.push_back(i * numbers.columns + k);
      if (!std::isnan(value) && (input.is_held_out.empty() || !input.is_held_out[i]))
        sums[k] = {sums[k][0] + value, sums[k][1] + 1, std::min(sums[k][2], value), std::max(sums[k][3], value)};
    }
  }
  std::vector<std::string> constant;
  for (std::size_t k = input.recipe.means.size(); k < sums.size(); ++k) {
    if (sums[k][1] == 0)
      throw InputError("the column {} is empty; leave it out with --ignore", quote(input.frame.column_names[k]));
    if (sums[k][2] == sums[k][3]) constant.push_back(input.frame.column_names[k]);
    input.recipe.means.push_back(sums[k][2] == sums[k][3] ? sums[k][2] : sums[k][0] / sums[k][1]);
  }
  for (const std::size_t at : input.filled) numbers.values[at] = input.recipe.means[at % numbers.columns];
  if (!input.filled.empty())
    findings.remark(fmt::format("filled {} with its column's mean", count_of(input.filled.size(), "missing cell")));
  if (!constant.empty())
    findings.remark(fmt::format("{} the same in all {}rows: {}", count_of(constant.size(), "column is", "columns are"),
                                input.is_held_out.empty() ? "" : "training ", quote_some(constant)));
}

}  // namespace

Options options::frame() {
  using Type = Option::Type;
  return {{.name = "inputs",
           .type = Type::inputs,
           .value_name = "TABLE",
           .help = "CSV, TSV, xlsx, FILE.h5:/DATASET, or a result of `factor`",
           .required = true},
          one_of("by", {"rows", "columns"}, "Which of them become the points", "rows"),
          {"id", Type::text, "COLUMN", "The rows' names; by default a column such as `id`, `name` or `sample`"},
          {"label", Type::text, "COLUMN", "Their classes; by default a column such as `label`, `class` or `group`"},
          {"classes", Type::texts, "LABEL...", "Only the rows of these"},
          {"columns", Type::texts, "NAME...", "Only these columns; * stands for anything"},
          {"ignore", Type::texts, "NAME...", "Not these"},
          one_of("missing", {"refuse", "mean", "drop"},
                 "For a missing cell: stop, take its column's mean, or leave its row out", "refuse"),
          numbers("clip", "LOW HIGH", "First bring all values within these limits", -1e30, 1e30, 2),
          {"log", Type::flag, "", "Then take their logarithms to the base 10"}};
}

FrameInput::FrameInput(Job& job, const SavedPlane* saved) {
  const Arguments& arguments = job.arguments;
  recipe = saved != nullptr ? saved->recipe
                            : CellRecipe{arguments.find<std::vector<double>>("clip").value_or(std::vector<double>()),
                                         arguments.flag("log"),
                                         {}};
  if (!recipe.limits.empty() && !(recipe.limits[0] < recipe.limits[1]))
    throw InputError("--clip takes the lower limit first");
  NumericTable table = read_table(job);
  for (const char* option : {"id", "label"}) {
    if (arguments.is_set(option)) cells_of(table, arguments, option);
  }
  if (arguments.get<std::string>("by") == "columns") {
    refuse_options(arguments, {"label", "classes", "split", "groups"}, "--by rows");
    const std::size_t count = table.rows();
    const Rows wanted = chosen_columns(job, table, nullptr);
    NumericTable turned{
        table.file + ", transposed",
        {},
        {{"name", {}, false}},
        {},
        table.ids ? table.ids->cells : numbered(count, "row "),
        Matrix{table.names.size(), std::move(table.values)}.part(count_to(count), wanted).transposed().values};
    for (const std::uint32_t k : wanted) {
      turned.lines.push_back(k + 1);
      turned.ids->cells.push_back(table.names[k]);
    }
    table = std::move(turned);
  }
  const Rows columns = arguments.get<std::string>("by") == "columns" && saved == nullptr
                           ? count_to(table.names.size())
                           : chosen_columns(job, table, saved);
  numbers = chosen_rows(job, table, columns);
  frame.numbers = {table.names.size(), std::move(table.values)};
  if (numbers.size() < table.rows() || columns != count_to(table.names.size()))
    frame.numbers = frame.numbers.part(numbers, columns);
  for (const std::uint32_t k : columns) frame.column_names.push_back(table.names[k]);
  if (table.labels) frame.classes = codes_of(table.labels->cells, numbers, frame.class_names);
  if (frame.class_names.size() > max_classes)
    throw InputError("{}: {} has more than {} labels; name another --label", table.file, quote(table.labels->name),
                     max_classes);
  if (arguments.is_set("split")) is_held_out = held_out_of(table, cells_of(table, arguments, "split"), numbers);
  std::vector<std::string> group_names;
  if (arguments.is_set("groups")) groups = codes_of(cells_of(table, arguments, "groups"), numbers, group_names);
  for (std::size_t i = 0; table.ids && i < numbers.size(); ++i)
    frame.row_names.push_back(std::move(table.ids->cells[numbers[i]]));
  transform(*this, table);
  fill_missing(*this, job.findings);
}

}  // namespace metavox
