#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/errors.hpp"
#include "io/foci/table.hpp"
#include "io/foci/table_columns.hpp"

namespace metavox {
namespace {

struct Row {
  std::size_t number;  ///< Of the experiment, from 1.
  const Experiment& experiment;
  std::size_t index;   ///< Of the focus.
  const Focus* focus;  ///< Null in the row of an empty experiment.
};

struct Column {
  std::string header;
  std::function<std::string(const Row&)> text;
  bool always = false;  ///< Otherwise it is left out if it would be empty.
};

std::string unless_zero(int number) { return number == 0 ? "" : std::to_string(number); }

std::vector<Column> fixed_columns() {
  const auto of_focus = [](auto text) {
    return [text](const Row& row) { return row.focus != nullptr ? std::string(text(*row.focus)) : ""; };
  };
  const auto coordinate = [&](int axis) {
    return of_focus([axis](const Focus& focus) { return fmt::to_string(focus.mm[axis]); });
  };
  // Long texts stand in an experiment's first row only.
  const auto of_paper = [](std::string Paper::* field) {
    return [field](const Row& row) { return row.index == 0 ? (*row.experiment.paper).*field : ""; };
  };
  return {
      {"study", [](const Row& row) { return row.experiment.paper->id; }, true},
      {"experiment_id", [](const Row& row) { return std::to_string(row.number); }, true},
      {"experiment", [](const Row& row) { return row.experiment.name; }, true},
      {"subjects", [](const Row& row) { return unless_zero(row.experiment.subjects); }, true},
      {"x", coordinate(0), true},
      {"y", coordinate(1), true},
      {"z", coordinate(2), true},
      {"space", of_focus([](const Focus& focus) { return space_name(focus.space); }), true},
      {"sign", of_focus([](const Focus& focus) {
         return std::array{"negative", "", "positive"}.at(static_cast<int>(focus.sign) + 1);
       }),
       true},
      {"statistic",
       of_focus([](const Focus& focus) { return std::isnan(focus.value) ? "" : fmt::to_string(focus.value); })},
      {"label", [](const Row& row) { return row.experiment.labels.empty() ? "" : row.experiment.labels[row.index]; }},
      {"year", [](const Row& row) { return unless_zero(row.experiment.paper->year); }, true},
      {"title", of_paper(&Paper::title)},
      {"authors", of_paper(&Paper::authors)},
      {"journal", of_paper(&Paper::journal)},
      {"doi", of_paper(&Paper::doi)},
      {"abstract", of_paper(&Paper::text)},
  };
}

/// A key with several values has a column for each. They stand in the first row, as no focus owns one.
void add_tag_columns(const Literature& literature, std::vector<Column>& columns) {
  const auto values_of = [](const Experiment& experiment, const std::string& key) {
    return std::span(std::ranges::lower_bound(experiment.tags, key, {}, &Tag::key),
                     std::ranges::upper_bound(experiment.tags, key, {}, &Tag::key));
  };
  std::map<std::string, std::size_t> widths;
  for (const Experiment& experiment : literature.experiments) {
    for (const Tag& tag : experiment.tags)
      widths[tag.key] = std::max(widths[tag.key], values_of(experiment, tag.key).size());
  }
  for (const auto& entry : widths) {
    for (std::size_t place = 0; place < entry.second; ++place) {
      const auto text = [=, key = entry.first](const Row& row) {
        const auto values = values_of(row.experiment, key);
        return place < values.size() && (row.index == 0 || values.size() == 1) ? values[place].value : "";
      };
      columns.push_back({tag_header(entry.first), text, true});
    }
    if (columns.size() > max_cells)
      throw InputError("the tags need more than {} columns; export NIMADS or a corpus", max_cells);
  }
}

template <class Visit>
void for_each_table_row(const Literature& literature, Visit visit) {
  for (std::size_t number = 0; const Experiment& experiment : literature.experiments) {
    ++number;
    if (experiment.foci.empty()) visit(Row{number, experiment, 0, nullptr});
    for (std::size_t i = 0; i < experiment.foci.size(); ++i) visit(Row{number, experiment, i, &experiment.foci[i]});
  }
}

}  // namespace

std::string table_text(const Literature& literature, char delimiter) {
  std::vector<Column> columns = fixed_columns();
  for_each_table_row(literature, [&](const Row& row) {
    for (Column& column : columns) column.always = column.always || !column.text(row).empty();
  });
  std::erase_if(columns, [](const Column& column) { return !column.always; });
  add_tag_columns(literature, columns);

  std::string text;
  const auto append_row = [&](const auto& cell_of) {
    for (const Column& column : columns) {
      append_text_cell(text, cell_of(column), delimiter);
      text += &column == &columns.back() ? '\n' : delimiter;
    }
  };
  append_row([](const Column& column) { return column.header; });
  for_each_table_row(literature,
                     [&](const Row& row) { append_row([&](const Column& column) { return column.text(row); }); });
  return text;
}

}  // namespace metavox
