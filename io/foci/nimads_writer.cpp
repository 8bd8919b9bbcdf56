#include <fmt/format.h>

#include <cmath>

#include "host/strings.hpp"
#include "io/foci/json_fields.hpp"
#include "io/foci/nimads.hpp"

namespace metavox {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string analysis_id(std::size_t row) { return std::to_string(row + 1); }

Json analysis_json(const Experiment& experiment, std::size_t row) {
  Json analysis{
      {"id", analysis_id(row)}, {"name", experiment.name}, {"metadata", Json::object()}, {"points", Json::array()}};
  if (experiment.subjects > 0) analysis["metadata"]["sample_sizes"] = Json::array({experiment.subjects});
  for (std::size_t i = 0; i < experiment.foci.size(); ++i) {
    const Focus& focus = experiment.foci[i];
    Json point{{"coordinates", focus.mm}, {"space", focus.space == Space::talairach ? "TAL" : space_name(focus.space)}};
    if (focus.sign != Sign::unmarked) point["deactivation"] = focus.sign == Sign::negative;
    if (std::isfinite(focus.value)) point["values"].push_back({{"kind", "statistic"}, {"value", focus.value}});
    if (!experiment.labels.empty()) point["label_id"] = or_null(experiment.labels[i]);
    analysis["points"].push_back(std::move(point));
  }
  return analysis;
}

/// A boolean or number only if it reads back as the same text, and not as a term's weight.
InputJson typed(const Tag& tag) {
  if (tag.value == "true" || tag.value == "false") return tag.value == "true";
  const std::optional<double> number = parse_number(tag.value);
  const bool exact = number && std::isfinite(*number) && fmt::to_string(*number) == tag.value;
  return exact && !tag.key.contains(term_separator) ? InputJson(*number) : InputJson(tag.value);
}

InputJson annotation_json(const Literature& literature) {
  InputJson keys = InputJson::object();
  InputJson notes = InputJson::array();
  const auto declare = [&](const std::string& key, const char* type) {
    if (!keys.contains(key)) keys.emplace(key, InputJson{{"type", type}, {"order", keys.size()}});
    if (keys[key]["type"] != type) keys[key]["type"] = "string";
  };
  for (const Experiment& experiment : literature.experiments) {
    InputJson note = InputJson::object();
    for (const Tag& tag : experiment.tags) {
      const InputJson value = typed(tag);
      declare(tag.key, value.type_name());
      InputJson& slot = note[tag.key];
      if (!slot.is_null() && !slot.is_array()) slot = InputJson::array({slot});
      slot.is_null() ? void(slot = value) : slot.push_back(value);
    }
    notes.push_back({{"analysis", analysis_id(notes.size())}, {"note", std::move(note)}});
  }
  for (const Features& features : literature.features) {
    for (std::size_t term = 0; term < features.columns.size(); ++term) {
      const std::string key =
          fmt::format("{}{}{}", features.vocabulary.name, term_separator, features.vocabulary.terms[term]);
      declare(key, "number");
      const TermColumn& column = features.columns[term];
      for (std::size_t i = 0; i < column.rows.size(); ++i) notes[column.rows[i]]["note"][key] = column.weights[i];
    }
  }
  return {{"id", "metavox"}, {"name", "Tags and terms"}, {"note_keys", std::move(keys)}, {"notes", std::move(notes)}};
}

}  // namespace

std::string nimads_text(const Literature& literature) {
  std::vector<std::vector<std::size_t>> studies;
  std::unordered_map<std::string, std::size_t> study_of;
  for (std::size_t row = 0; row < literature.experiments.size(); ++row) {
    const std::string& id = literature.experiments[row].paper->id;
    const std::size_t index = id.empty() ? studies.size() : study_of.try_emplace(id, studies.size()).first->second;
    studies.resize(std::max(studies.size(), index + 1));
    studies[index].push_back(row);
  }

  // A study to a line: a whole corpus as one tree would take ten times its text.
  std::string text = "{\"id\": \"metavox\", \"name\": \"Exported by metavox\", \"studies\": [\n";
  for (const std::vector<std::size_t>& rows : studies) {
    const Paper& paper = *literature.experiments[rows[0]].paper;
    Json study{{"id", or_null(paper.id)},
               {"name", or_null(paper.title)},
               {"authors", or_null(paper.authors)},
               {"publication", or_null(paper.journal)},
               {"doi", or_null(paper.doi)},
               {"description", or_null(paper.text)},
               {"year", paper.year == 0 ? Json() : Json(paper.year)}};
    for (const std::size_t row : rows) study["analyses"].push_back(analysis_json(literature.experiments[row], row));
    text += (&rows == &studies.front() ? "" : ",") + json_text(study, -1);
  }
  const InputJson annotation = annotation_json(literature);
  return text + "], \"annotations\": [" + (annotation["note_keys"].empty() ? "" : json_text(annotation, -1)) + "]}\n";
}

}  // namespace metavox
