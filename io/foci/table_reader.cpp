#include "io/foci/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/formats/text.hpp"

namespace metavox {

std::string_view TableReader::cell(std::size_t column) const {
  return column < cells_.size() ? unprotected(trim(cells_[column])) : "";
}

std::string_view TableReader::cell(Role role) const {
  const auto column = columns_->find(role);
  return column ? cell(*column) : "";
}

std::string TableReader::joined(Role role) const {
  std::string text;
  for (const std::size_t column : columns_->all(role)) {
    if (!cell(column).empty()) (text += text.empty() ? "" : "; ") += cell(column);
  }
  return text;
}

void TableReader::read(std::uint32_t line, Cells cells) {
  while (!cells.empty() && trim(cells.back()).empty() && has_header()) cells = cells.first(cells.size() - 1);
  line_ = line;
  cells_ = cells;
  if (cells.empty()) return;
  if (!has_header()) return read_above_header();
  if (!parse_number(cells.back()) &&
      std::equal(cells.begin(), cells.end(), header_.begin(),
                 header_.begin() + std::min(cells.size(), header_.size())) &&
      is_table_header(cells)) {
    return;  // Tables pasted one below another repeat their header.
  }
  if (!columns_) {
    columns_.emplace(header_, cells);
    if (!columns_->fault.empty()) reading_.error(header_line_, columns_->fault);
  }
  if (!columns_->fault.empty()) return;
  if (cells.size() > header_.size() && origin_ == Origin::text) {
    reading_.error(line,
                   fmt::format("the row has {} cells but the header has {}; put quotes around a cell that holds the "
                               "delimiter, such as a number with a decimal comma",
                               cells.size(), header_.size()));
    return;
  }
  if (const std::optional<Key> key = key_of_row()) {
    if (key != previous_) current_ = &experiment_for(*key);
    previous_ = key;
    read_subjects(*current_);
    read_paper(*papers_[current_ - literature_.experiments.data()]);
    read_tags(*current_);
    read_focus(*current_);
  }
}

void TableReader::read_above_header() {
  if (is_table_header(cells_)) {
    for (std::size_t column = 0; column < cells_.size(); ++column) header_.emplace_back(cell(column));
    header_line_ = line_;
  } else if (std::ranges::count_if(cells_,
                                   [](std::string_view text) { return parse_typed_number(text).has_value(); }) >= 3) {
    without_coordinates_.push_back({Finding::Kind::error,
                                    *reading_.file,
                                    line_,
                                    {},
                                    "this row of numbers stands above the header; move it below"});
    owners_.push_back(0);
  }
}

/// A blank study or experiment, as merged cells leave, continues the row above.
std::optional<TableReader::Key> TableReader::key_of_row() {
  Key key{std::string(cell(Role::study)), joined(Role::experiment_id), joined(Role::experiment)};
  if (columns_->study_is_author && !key.study.empty() && !cell(Role::year).empty())
    (key.study += ' ') += cell(Role::year);
  const bool adjacent = previous_ && previous_line_ + 1 == line_;
  const bool lacks_study = key.study.empty() && key.id.empty() && columns_->find(Role::study);
  const bool lacks_name =
      key.id.empty() && key.name.empty() && (columns_->find(Role::experiment) || columns_->find(Role::experiment_id));
  const bool needs_above = lacks_study || (lacks_name && key.study.empty());
  if (needs_above && !adjacent) {
    const bool has_coordinates = !is_missing(cell(Role::x));
    reading_.findings.add({has_coordinates ? Finding::Kind::error : Finding::Kind::skipped_row,
                           *reading_.file,
                           line_,
                           {},
                           "the row names no study or experiment, and does not follow a row that does; fill it in"});
    return std::nullopt;
  }
  if (!needs_above) above_ = {};
  continues_ = false;
  if (adjacent) {
    const Key own = key;
    if (lacks_study) key.study = previous_->study;
    if (lacks_name && folded(key.study) == folded(previous_->study)) key = *previous_;
    filled_down_ += key != own ? 1 : 0;
    continues_ = key != own && key == previous_;
  }
  previous_line_ = line_;
  for (const std::string_view text : cells_)
    previous_line_ += origin_ == Origin::text ? std::ranges::count(text, '\n') : 0;
  return key;
}

Experiment& TableReader::experiment_for(const Key& key) {
  // A name typed again with other spaces or capitals must not split an experiment in two.
  const auto [entry, added] =
      experiments_.try_emplace({folded(key.study), folded(key.id), folded(key.name)}, literature_.experiments.size());
  if (added) {
    std::shared_ptr<Paper>& paper = studies_[entry->first.study];
    if (!paper || entry->first.study.empty()) {
      paper = std::make_shared<Paper>();
      paper->id = key.study;
      if (!columns_->find(Role::year) && !parse_number(key.study)) paper->year = year_in(key.study);
    }
    papers_.push_back(paper);
    literature_.experiments.push_back(
        reading_.experiment(columns_->find(Role::experiment) ? key.name : key.id, paper, line_));
  }
  return literature_.experiments[entry->second];
}

void TableReader::read_subjects(Experiment& experiment) {
  const std::optional<int> subjects = parse_subjects(cell(Role::subjects));
  if (!subjects) {
    reading_.error(line_, subjects_fault(cell(Role::subjects)));
    experiment.subjects = std::max(experiment.subjects, 1);
  } else if (experiment.subjects == 0) {
    experiment.subjects = cell(Role::subjects).empty() ? above_.subjects : *subjects;
  } else if (*subjects != 0 && *subjects != experiment.subjects) {
    reading_.error(line_,
                   fmt::format("{} has {} subjects here but {} above; if these are two experiments, name them apart "
                               "in a column called experiment",
                               quote(full_name(experiment)), *subjects, experiment.subjects));
    experiment.subjects = *subjects;
  }

  above_.subjects = experiment.subjects;
}

void TableReader::read_paper(Paper& paper) {
  const int year = year_in(cell(Role::year));
  const auto bare_doi = [](std::string_view doi) { return lower(doi.substr(std::min(doi.find("10."), doi.size()))); };
  const std::string doi = bare_doi(cell(Role::doi));
  const bool other_year = year != 0 && paper.year != 0 && year != paper.year;
  if (other_year || (!doi.empty() && !bare_doi(paper.doi).empty() && doi != bare_doi(paper.doi))) {
    reading_.error(line_,
                   fmt::format("the study {} has another {} here than above; if these are two papers, name them apart",
                               quote(paper.id), other_year ? "year" : "DOI"));
    paper.doi.clear();
  }
  for (const auto& [role, field] : {std::pair(Role::title, &paper.title), std::pair(Role::authors, &paper.authors),
                                    std::pair(Role::journal, &paper.journal), std::pair(Role::doi, &paper.doi),
                                    std::pair(Role::text, &paper.text)}) {
    if (field->empty()) *field = cell(role);
  }
  if (year != 0) paper.year = year;
}

void TableReader::read_tags(Experiment& experiment) {
  const auto add_tag = [&](const std::string& key, std::string_view value) {
    // Rows mostly repeat the row above. Any other repeats go at the end.
    const std::size_t recent = std::min(experiment.tags.size(), cells_.size());
    const auto same = [&](const Tag& tag) { return tag.value == value && tag.key == key; };
    const bool added = !value.empty() && std::none_of(experiment.tags.end() - recent, experiment.tags.end(), same);
    if (added) experiment.tags.push_back({key, std::string(value)});
    return added;
  };
  for (const std::size_t column : columns_->all(Role::tag)) {
    const std::string& key = columns_->keys[column];
    if (!add_tag(key, cell(column))) continue;
    if (!experiment.foci.empty()) varying_tags_.insert(key);
    const std::string doubt = doubted_ ? "" : columns_->doubt_about(header_[column], cell(column));
    if (!doubt.empty()) reading_.error(line_, doubt);
    doubted_ |= !doubt.empty();
  }
  for (std::size_t column = header_.size(); column < cells_.size(); ++column)
    add_tag(fmt::format("column_{}", column + 1), cell(column));
}

void TableReader::read_focus(Experiment& experiment) {
  const std::array<std::string_view, 3> coordinates{cell(Role::x), cell(Role::y), cell(Role::z)};
  if (std::ranges::all_of(coordinates, is_missing)) {
    without_coordinates_.push_back(
        {Finding::Kind::skipped_row, *reading_.file, line_, full_name(experiment), "the row has no coordinates"});
    owners_.push_back(&experiment - literature_.experiments.data());
    return;
  }
  const std::optional<Vec3> mm = parse_point(coordinates, line_, reading_);
  const std::optional<Space> space = is_missing(cell(Role::space)) ? Space::unstated : parse_space(cell(Role::space));
  const std::optional<int> sign = parse_sign(cell(Role::sign));
  if (!space) reading_.error(line_, space_fault(cell(Role::space)));
  if (!sign)
    reading_.error(line_, fmt::format("the sign {} is not known; write positive or negative", quote(cell(Role::sign))));
  const std::optional<double> value = parse_statistic(cell(Role::statistic));
  if (!value) reading_.error(line_, statistic_fault(cell(Role::statistic)));
  if (!mm || !space || !sign || !value) return;
  if (continues_ && above_.sign < 0 && *sign == 0 && std::isnan(*value)) {
    reading_.error(line_, "the row continues a deactivation but has no sign; write positive or negative in each row");
  }

  Focus focus{.mm = *mm, .value = *value, .line = line_, .space = *space};
  if (columns_->space != Space::unstated) {
    if (*space != Space::unstated && *space != columns_->space) {
      reading_.error(line_,
                     fmt::format("the row's space is {}, but the coordinates' columns are named {}; rename them x, y "
                                 "and z, or delete the space column if the rows are converted already",
                                 space_name(*space), space_name(columns_->space)));
    }
    focus.space = columns_->space;
  }
  if (focus.space == Space::unstated && !experiment.foci.empty()) focus.space = experiment.foci.back().space;
  if (focus.space == Space::unstated) focus.space = above_.space;
  above_.space = focus.space;
  above_.sign = *sign;
  focus.sign = *sign != 0 ? static_cast<Sign>(*sign) : sign_of(focus.value);
  add_focus(experiment, focus, cell(Role::label));
}

Literature TableReader::finish() {
  for (std::size_t i = 0; i < owners_.size(); ++i) {
    // The only row of an empty experiment is reported as that.
    const Finding& finding = without_coordinates_[i];
    if (finding.kind == Finding::Kind::error || !literature_.experiments[owners_[i]].foci.empty())
      reading_.findings.add(finding);
  }
  for (Experiment& experiment : literature_.experiments) sort_tags(experiment);
  if (filled_down_ > 0) {
    reading_.findings.remark(fmt::format("{}: {} without a study or experiment took that of the row above",
                                         *reading_.file, count_of(filled_down_, "row")));
  }
  if (!varying_tags_.empty()) {
    reading_.findings.remark(
        fmt::format("{}: the rows of an experiment differ in {}; tags belong to whole experiments, so name those that "
                    "should be selected apart in a column called experiment",
                    *reading_.file, quote(join(std::vector(varying_tags_.begin(), varying_tags_.end()), ", "))));
  }
  return std::move(literature_);
}

}  // namespace metavox
