#include <fmt/format.h>

#include <map>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/foci/json_fields.hpp"
#include "io/foci/nimads.hpp"

namespace metavox {
namespace {

/// An array's items. Anything else in its place could hide foci, so it is refused.
const InputJson& items(const InputJson& object, const char* key, const Reading& reading) {
  const InputJson& value = field(object, key);
  if (!object.is_object() || !(value.is_array() || value.is_null())) {
    throw InputError("{}: expected an object with a list \"{}\"; a studyset must be exported nested, not as ids",
                     *reading.file, key);
  }
  return value;
}

std::shared_ptr<const Paper> paper_of(const InputJson& study) {
  const auto text = [&](const char* key) { return text_of(field(study, key)); };
  return std::make_shared<const Paper>(Paper{text("id"), text("name"), text("authors"), text("publication"),
                                             text("doi"), text("description"), year_in(text("year"))});
}

void read_point(const InputJson& point, Experiment& experiment, const Reading& reading) {
  Focus focus;
  for (const InputJson& entry : items(point, "values", reading)) {
    const std::string kind = lower(text_of(field(entry, "kind")));
    if (!names_statistic(kind) && !kind.starts_with("t_") && !kind.starts_with("z_")) continue;
    const InputJson& value = field(entry, "value");
    const std::optional<double> number = value.is_number() ? value.get<double>() : parse_statistic(text_of(value));
    if (!number) return json_error(experiment, reading, statistic_fault(text_of(value)));
    if (!std::isnan(*number)) focus.value = *number;
  }
  // Compose writes false wherever nobody has marked a point, so false yields to a negative statistic.
  const std::string deactivation = lower(text_of(field(point, "deactivation")));
  if (deactivation == "true" || deactivation == "false") {
    focus.sign = deactivation == "true" || focus.value < 0 ? Sign::negative : Sign::positive;
  } else if (!is_missing(deactivation)) {
    return json_error(experiment, reading, fmt::format("deactivation is true or false, not {}", quote(deactivation)));
  }

  const InputJson& listed = items(point, "coordinates", reading);
  if (!listed.empty() && listed.size() != 3) {
    return json_error(experiment, reading, fmt::format("a point has {}", count_of(listed.size(), "coordinate")));
  }
  read_json_focus(listed.empty() ? std::array{&field(point, "x"), &field(point, "y"), &field(point, "z")}
                                 : std::array{&listed[0], &listed[1], &listed[2]},
                  field(point, "space"), focus, text_of(field(point, "label_id")), experiment, reading);
}

void add_metadata(const InputJson& metadata, std::size_t row, Annotator& annotator) {
  if (!metadata.is_object()) return;
  for (const auto& entry : metadata.items()) {
    const bool taken = entry.key().starts_with("sample_size") || entry.key().starts_with("coordinate_");
    if (!taken) annotator.add(row, entry.key(), entry.value());
  }
}

/// A key's entry is its type, or an object with its type and its place in the order.
void declare_terms(const InputJson& note_keys, Annotator& annotator) {
  if (!note_keys.is_object()) return;
  std::multimap<double, std::string> keys;
  for (const auto& entry : note_keys.items()) {
    const InputJson& order = field(entry.value(), "order");
    if (entry.value() == "number" || field(entry.value(), "type") == "number")
      keys.emplace(order.is_number() ? order.get<double>() : 0, entry.key());
  }
  for (const auto& entry : keys) annotator.declare(entry.second);
}

/// By the ids of the analysis and its study: analyses of different studies may share an id.
using RowsById = std::map<std::pair<std::string, std::string>, std::size_t>;

std::size_t apply_notes(const InputJson& annotation, const RowsById& rows, Annotator& annotator,
                        const Reading& reading) {
  std::size_t used = 0;
  for (const InputJson& note : items(annotation, "notes", reading)) {
    const std::pair key(text_of(field(note, "analysis")), text_of(field(note, "study")));
    const auto row = rows.lower_bound(key);
    if (row == rows.end() || row->first.first != key.first || (!key.second.empty() && row->first != key)) continue;
    if (const auto next = std::next(row); key.second.empty() && next != rows.end() && next->first.first == key.first) {
      throw InputError("{}: several analyses have the id {}, and a note on it does not name its study", *reading.file,
                       quote(key.first));
    }
    if (used++ == 0) declare_terms(field(annotation, "note_keys"), annotator);
    if (!field(note, "note").is_object()) continue;
    for (const auto& entry : field(note, "note").items()) annotator.add(row->second, entry.key(), entry.value());
  }
  return used;
}

}  // namespace

Literature read_studyset(const InputJson& document, std::span<Annotation> annotations, const Reading& reading) {
  Literature literature;
  Annotator annotator(literature);
  RowsById rows;
  std::size_t bare_studies = 0;
  for (const InputJson& study : items(document, "studies", reading)) {
    const std::shared_ptr<const Paper> paper = paper_of(study);
    bare_studies += items(study, "analyses", reading).empty() ? 1 : 0;
    for (const InputJson& analysis : items(study, "analyses", reading)) {
      const std::size_t row = literature.experiments.size();
      rows.try_emplace({text_of(field(analysis, "id")), paper->id}, row);
      Experiment& experiment =
          literature.experiments.emplace_back(reading.experiment(text_of(field(analysis, "name")), paper, 0));
      for (const InputJson* metadata : {&field(analysis, "metadata"), &field(study, "metadata")}) {
        read_sample_size(*metadata, experiment, reading);
        add_metadata(*metadata, row, annotator);
      }
      annotator.add(row, "pmid", field(study, "pmid"));
      for (const InputJson& point : items(analysis, "points", reading)) read_point(point, experiment, reading);
    }
  }
  for (const InputJson& annotation : items(document, "annotations", reading)) {
    if (annotation.is_object()) apply_notes(annotation, rows, annotator, reading);
  }
  for (Annotation& annotation : annotations)
    annotation.notes_used += apply_notes(annotation.document, rows, annotator, reading);
  annotator.finish();
  if (bare_studies > 0) {
    reading.findings.remark(
        fmt::format("{}: {} without analyses, left out", *reading.file, count_of(bare_studies, "study", "studies")));
  }
  return literature;
}

}  // namespace metavox
