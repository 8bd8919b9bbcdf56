#include <fmt/format.h>

#include <algorithm>

#include "host/errors.hpp"
#include "io/foci/json_fields.hpp"
#include "io/foci/nimads.hpp"

namespace metavox {
namespace {

std::shared_ptr<const Paper> paper_of(const std::string& id, const InputJson& study) {
  Paper paper;
  paper.id = id;
  const auto fill = [&](const InputJson& holder) {
    for (const auto& [key, text] :
         {std::pair("title", &paper.title), std::pair("authors", &paper.authors), std::pair("journal", &paper.journal),
          std::pair("doi", &paper.doi), std::pair("abstract", &paper.text)}) {
      if (text->empty()) *text = text_of(field(holder, key));
    }
    if (paper.year == 0) paper.year = year_in(text_of(field(holder, "year")));
  };
  fill(field(study, "metadata"));
  for (const InputJson& contrast : field(study, "contrasts")) {
    fill(field(contrast, "metadata"));
    fill(field(contrast, "text"));
  }
  return std::make_shared<const Paper>(std::move(paper));
}

void read_coordinates(const InputJson& coords, Experiment& experiment, const Reading& reading) {
  const std::array<const InputJson*, 3> axes{&field(coords, "x"), &field(coords, "y"), &field(coords, "z")};
  const std::size_t count = axes[0]->size();
  const auto fits = [&](const InputJson* axis) {
    return (axis->is_array() || axis->is_null()) && axis->size() == count;
  };
  if (!(coords.is_object() || coords.empty()) || !std::ranges::all_of(axes, fits)) {
    return json_error(experiment, reading, "its coords must hold x, y and z as lists of one length");
  }
  // Other entries of coords are one value for all foci, or a list with one for each.
  const auto at = [&](const char* key, std::size_t i) -> const InputJson& {
    const InputJson& value = field(coords, key);
    return value.is_array() && value.size() == count ? value[i] : value;
  };
  for (std::size_t i = 0; i < count; ++i) {
    Focus focus;
    for (const char* key : {"t_stat", "z_stat"}) {
      if (at(key, i).is_number()) focus.value = at(key, i).get<double>();
    }
    read_json_focus({&at("x", i), &at("y", i), &at("z", i)}, at("space", i), focus, "", experiment, reading);
  }
}

}  // namespace

Literature read_nimare_dataset(const InputJson& document, const Reading& reading) {
  const auto is_study = [](const InputJson& study) { return field(study, "contrasts").is_object(); };
  if (!document.is_object() || !std::ranges::all_of(document, is_study)) {
    throw InputError("{}: is JSON, but not a NIMADS studyset or annotation, nor a NiMARE dataset", *reading.file);
  }
  Literature literature;
  Annotator annotator(literature);
  for (const auto& study : document.items()) {
    const std::shared_ptr<const Paper> paper = paper_of(study.key(), study.value());
    for (const auto& contrast : field(study.value(), "contrasts").items()) {
      Experiment& experiment = literature.experiments.emplace_back(reading.experiment(contrast.key(), paper, 0));
      read_sample_size(field(contrast.value(), "metadata"), experiment, reading);
      read_sample_size(field(study.value(), "metadata"), experiment, reading);
      read_coordinates(field(contrast.value(), "coords"), experiment, reading);
      if (!field(contrast.value(), "labels").is_object()) continue;
      for (const auto& label : field(contrast.value(), "labels").items()) {
        annotator.add(literature.experiments.size() - 1, label.key(), label.value());
      }
    }
  }
  annotator.finish();
  return literature;
}

}  // namespace metavox
