#include "io/inputs/subject_views.hpp"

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

View categories_of(const NumericTable& table, std::span<const NumericTable::Text* const> columns, const Rows& rows) {
  View view{view_name(table.file) + " categories", View::Kind::categories};
  std::vector<Rows> members;
  for (const NumericTable::Text* column : columns) {
    std::map<std::string, Rows> levels;
    for (std::uint32_t i = 0; i < rows.size(); ++i) {
      const std::string& cell = column->cells[rows[i]];
      if (is_missing(cell) && lower(cell) != "none")
        throw InputError("{}: {} is missing; fill it in, or leave out that subject or column", table.place(rows[i]),
                         quote(column->name));
      levels[folded(cell)].push_back(i);
    }
    if (levels.size() > std::max<std::size_t>(12, rows.size() / 2))
      throw InputError(
          "{}: {} holds {}, such as {}, which are neither numbers nor categories; correct them, or give --ignore",
          table.file, quote(column->name), count_of(levels.size(), "different text"), quote(column->cells[rows[0]]));
    for (auto& [level, own] : levels) {
      view.names.push_back(column->name + " = " + level);
      members.push_back(std::move(own));
    }
  }
  view.data = Tensor::zeros({rows.size(), members.size()});
  for (std::size_t level = 0; level < members.size(); ++level) {
    for (const std::uint32_t i : members[level]) view.row(i)[level] = 1;
  }
  return view;
}

/// Such as "1,069.37" or "12%".
bool looks_numeric(std::string_view cell) {
  return std::ranges::any_of(cell, is_digit) && (!is_letter(cell[0]) || (cell[0] & 0x80) != 0);
}

/// Tables are often sorted by class, so a row number among the features would give the class away.
void refuse_numbering(const NumericTable& table) {
  constexpr std::size_t least_rows = 10;
  const std::size_t width = table.names.size();
  if (width == 0 || table.rows() < least_rows) return;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double value = table.values[row * width];
    if (value != std::floor(value) || (row > 0 && value <= table.values[(row - 1) * width])) return;
  }
  throw InputError(
      "{}: {} rises in whole numbers from row to row, as ids do, and would be taken for a feature; name it with --id "
      "or --ignore",
      table.file, quote(table.names[0]));
}

/// Its first mode counts the subjects, or for an image its last.
View view_of(const StoredTensor& stored, const Path& path, Findings& findings) {
  stored.zero_background(path.string(), findings);
  Tensor data = stored.grid ? Tensor{{stored.tensor.shape.rbegin(), stored.tensor.shape.rend()},
                                     Tensor::Order::last_fastest,
                                     stored.tensor.data}
                            : stored.tensor.in_order(Tensor::Order::last_fastest);
  if (data.shape.empty()) throw InputError("{}: holds one number, where each subject needs a row", path.string());
  data.shape.erase(std::remove(data.shape.begin() + 1, data.shape.end(), 1), data.shape.end());
  if (data.shape.size() == 1) data.shape.push_back(1);
  return {view_name(path), data.shape.size() > 2 ? View::Kind::tensor : View::Kind::numbers, data, {}, stored.grid};
}

/// As a whole word, so that sub-1 is not found in sub-10.
bool holds_id(std::string_view name, std::string_view id) {
  const auto is_edge = [&](std::size_t at) {
    return at >= name.size() || !(is_letter(name[at]) || is_digit(name[at]));
  };
  for (std::size_t at = name.find(id); at != std::string_view::npos; at = name.find(id, at + 1)) {
    if (is_edge(at - 1) && is_edge(at + id.size())) return true;
  }
  return false;
}

}  // namespace

std::string view_name(const Path& path) {
  const DatasetPath place = DatasetPath::of(path);
  if (place.dataset) return std::string(trim(*place.dataset, "/"));
  const Path name = path.has_filename() ? path.filename() : path.parent_path().filename();
  return (name.extension() == ".gz" ? name.stem() : name).stem();
}

std::vector<View> table_views(const NumericTable& table, const Rows& rows, bool with_categories, Findings& findings) {
  if (!table.ids) refuse_numbering(table);
  std::vector<View> views;
  if (const std::size_t width = table.names.size(); width > 0) {
    const View& view = views.emplace_back(
        View{view_name(table.file), View::Kind::numbers, Tensor::zeros({rows.size(), width}), table.names});
    for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(&table.values[rows[i] * width], width, view.row(i));
  }
  std::vector<const NumericTable::Text*> texts;
  for (const NumericTable::Text& text : table.texts) {
    if (!text.is_measurement) continue;
    if (with_categories) {
      texts.push_back(&text);
    } else if (2 * std::ranges::count_if(text.cells, looks_numeric) > std::ssize(text.cells)) {
      throw InputError(
          "{}: {} is {}, which is not a number; write plain numbers, or leave the column out with --ignore",
          table.place(0), quote(text.name), quote(text.cells[0]));
    } else {
      findings.remark(fmt::format("{}: left out the column {}, which holds text; only fusion takes categories",
                                  table.file, quote(text.name)));
    }
  }
  if (!texts.empty()) views.push_back(categories_of(table, texts, rows));
  if (views.empty())
    throw InputError("{}: has no column of measurements; a table of labels goes after --labels", table.file);
  return views;
}

View array_view(const Path& path, InputFiles& files, Findings& findings, const Resources& resources) {
  return view_of(read_tensor(path, files, resources), path, findings);
}

std::vector<Path> subject_files(const Path& folder, std::span<const std::string> ids) {
  std::vector<std::string> names;
  for (const Path& path : files_in(folder)) {
    if (path.extension() != ".json" && path.extension() != ".img")
      names.push_back(path.filename());  // Sidecars, and halves of pairs.
  }
  std::vector<Path> paths;
  std::vector<std::string> missing;
  std::set<std::string> taken;
  for (const std::string& id : ids) {
    std::vector<std::string> own;
    std::ranges::copy_if(names, std::back_inserter(own), [&](const std::string& name) { return holds_id(name, id); });
    if (own.size() > 1 || (own.size() == 1 && !taken.insert(own[0]).second))
      throw InputError("{}: subject {} has no file of its own: it matches {}", folder.string(), quote(id),
                       quote_some(own));
    own.empty() ? missing.push_back(id) : paths.push_back(folder / own[0]);
  }
  if (!missing.empty())
    throw InputError(
        "{}: has no file for {}: {}. Every subject needs every view; add them, or remove them from the labels",
        folder.string(), count_of(missing.size(), "subject"), quote_some(missing));
  return paths;
}

View files_view(const Path& folder, std::span<const Path> paths, InputFiles& files, Findings& findings,
                const Resources& resources) {
  StoredTensor all;
  TensorShape first;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string name = paths[i].string();
    const StoredTensor own = is_tensor_file(paths[i]) ? read_tensor(paths[i], files, resources)
                                                      : StoredTensor{parse_text_matrix(files.read(paths[i]), name)};
    if (own.grid && own.tensor.shape.back() > 1)
      throw InputError("{}: holds several volumes, where a subject has one; average them, or give a map", name);
    if (i == 0) {
      TensorShape shape = first = own.tensor.shape;
      own.grid ? void(shape.back() = paths.size()) : void(shape.insert(shape.begin(), paths.size()));
      resources.require_memory(1.0 * sizeof(float) * size_of(shape), folder.string(),
                               "use fewer subjects or smaller files");
      all = {Tensor::zeros(shape, own.grid ? Tensor::Order::first_fastest : Tensor::Order::last_fastest), own.grid};
    }
    if (own.tensor.shape != first || own.grid.has_value() != all.grid.has_value())
      throw InputError("{}: is {}, but {} is {}", name, shape_text(own.tensor.shape), paths[0].string(),
                       shape_text(first));
    if (own.grid && !own.grid->is_like(*all.grid))
      throw InputError("{}: is on another grid than {}", name, paths[0].string());
    std::ranges::copy(own.tensor.in_order(all.tensor.order).values(), all.tensor.slice(i).data.get());
  }
  return view_of(all, folder, findings);
}

}  // namespace metavox
