#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/model/foci_set.hpp"
#include "io/foci/corpus.hpp"
#include "io/formats/hdf5_writer.hpp"

namespace metavox {
namespace {

using hdf5::Texts;

/// Returns each experiment's paper.
std::vector<std::uint32_t> write_papers(hdf5::Writer& file, const std::vector<Experiment>& experiments) {
  std::vector<const Paper*> papers;
  std::vector<std::uint32_t> paper_of;
  std::unordered_map<std::string_view, std::uint32_t> latest;
  for (const Experiment& experiment : experiments) {
    const Paper& paper = *experiment.paper;
    const auto [entry, added] = latest.try_emplace(paper.id);
    if (added || paper.id.empty() || *papers[entry->second] != paper) {
      entry->second = papers.size();
      papers.push_back(&paper);
    }
    paper_of.push_back(entry->second);
  }
  const auto write_texts = [&](const std::string& name, std::string Paper::* field) {
    Texts texts;
    for (const Paper* paper : papers) texts.add(paper->*field);
    texts.write(file, "papers/" + name, field == &Paper::id);
  };
  write_texts("id", &Paper::id);
  for (const auto& [name, field] : paper_texts) write_texts(name, field);
  std::vector<std::int32_t> years(papers.size());
  std::ranges::transform(papers, years.begin(), &Paper::year);
  file.write<std::int32_t>("papers/year", years);
  return paper_of;
}

void write_experiments(hdf5::Writer& file, const std::vector<Experiment>& experiments) {
  Texts names;
  Texts keys;
  Texts values;
  std::vector<std::int32_t> subjects;
  std::vector<std::int64_t> first_focus{0};
  std::vector<std::int64_t> first_tag{0};
  for (const Experiment& experiment : experiments) {
    names.add(experiment.name);
    subjects.push_back(experiment.subjects);
    first_focus.push_back(first_focus.back() + std::ssize(experiment.foci));
    first_tag.push_back(first_tag.back() + std::ssize(experiment.tags));
    for (const Tag& tag : experiment.tags) {
      keys.add(tag.key);
      values.add(tag.value);
    }
  }
  file.write<std::uint32_t>("experiments/paper", write_papers(file, experiments));
  names.write(file, "experiments/name");
  file.write<std::int32_t>("experiments/subjects", subjects);
  file.write<std::int64_t>("experiments/first_focus", first_focus);
  if (first_tag.back() == 0) return;
  file.write<std::int64_t>("experiments/first_tag", first_tag);
  keys.write(file, "tags/key", true);
  values.write(file, "tags/value", true);
}

template <class T, class Get>
std::vector<T> of_foci(const std::vector<Experiment>& experiments, Get get) {
  std::vector<T> values;
  values.reserve(count_foci(experiments));
  for (const Experiment& experiment : experiments) {
    for (const Focus& focus : experiment.foci) values.push_back(static_cast<T>(std::invoke(get, focus)));
  }
  return values;
}

void write_foci(hdf5::Writer& file, const std::vector<Experiment>& experiments) {
  // A selection's experiments are scattered, and each costs the unpacking of a whole chunk.
  constexpr std::size_t small_chunk = 128;
  const auto xyz = of_foci<Vec3>(experiments, &Focus::mm);
  file.write<double>("foci/xyz", {reinterpret_cast<const double*>(xyz.data()), 3 * xyz.size()}, {3, small_chunk});
  file.write<std::uint8_t>("foci/space", of_foci<std::uint8_t>(experiments, &Focus::space));
  const auto any_focus = [&](auto test) {
    return std::ranges::any_of(
        experiments, [&](const Experiment& experiment) { return std::ranges::any_of(experiment.foci, test); });
  };
  if (any_focus([](const Focus& focus) { return focus.sign != Sign::unmarked; })) {
    file.write<std::int8_t>("foci/sign", of_foci<std::int8_t>(experiments, &Focus::sign));
  }
  if (any_focus([](const Focus& focus) { return !std::isnan(focus.value); })) {
    file.write<double>("foci/statistic", of_foci<double>(experiments, &Focus::value));
  }
  if (std::ranges::all_of(experiments, [](const Experiment& experiment) { return experiment.labels.empty(); })) return;
  Texts labels;
  for (const Experiment& experiment : experiments) {
    for (std::size_t i = 0; i < experiment.foci.size(); ++i)
      labels.add(experiment.labels.empty() ? "" : experiment.labels[i]);
  }
  labels.write(file, "foci/label");
}

void write_features(hdf5::Writer& file, const std::string& path, const Features& features) {
  Texts terms;
  TermColumn all;
  std::vector<std::int64_t> first_entry{0};
  for (std::size_t term = 0; term < features.columns.size(); ++term) {
    const TermColumn& column = features.columns[term];
    terms.add(features.vocabulary.terms[term]);
    all.rows.insert(all.rows.end(), column.rows.begin(), column.rows.end());
    all.weights.insert(all.weights.end(), column.weights.begin(), column.weights.end());
    first_entry.push_back(std::ssize(all.rows));
  }
  terms.write(file, path + "/term", true);
  file.write<std::int64_t>(path + "/first_entry", first_entry);
  file.write<std::uint32_t>(path + "/experiment", all.rows);
  file.write<double>(path + "/weight", all.weights);
  file.set_attribute(path, "name", features.vocabulary.name);
}

}  // namespace

std::string corpus_bytes(const Literature& literature, int threads) {
  hdf5::Writer file(corpus_format, corpus_format_version, threads);
  write_experiments(file, literature.experiments);
  write_foci(file, literature.experiments);
  for (std::size_t i = 0; i < literature.features.size(); ++i)
    write_features(file, "features/" + std::to_string(i), literature.features[i]);
  return std::move(file).finish();
}

}  // namespace metavox
