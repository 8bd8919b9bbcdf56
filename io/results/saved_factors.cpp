#include "io/results/saved_factors.hpp"

#include <fmt/format.h>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/stored_grid.hpp"
#include "io/results/result.hpp"

namespace metavox {
namespace {

const std::vector<std::string> flag_names{"no", "yes"};

/// Calls visit(attribute, names, value) for each setting that is one of a few.
void for_each_choice(auto& model, auto& recipe, const auto& visit) {
  visit("method", method_names, model.method);
  visit("loss", loss_names, model.loss);
  visit("on", subject_names, recipe.subject);
  visit("weights", weights_names, recipe.blur.weights);
  visit("unit_rows", flag_names, recipe.unit_rows);
  visit("word_weights", word_weights_names, recipe.words.weights);
  visit("stems", flag_names, recipe.words.stems);
  visit("stop_english", flag_names, recipe.words.stop_english);
  visit("stop_methods", flag_names, recipe.words.stop_methods);
  visit("stop_anatomy", flag_names, recipe.words.stop_anatomy);
}

void require(bool holds) {
  if (!holds) throw hdf5::Error("/factor is damaged");
}

std::vector<Word> read_words(const hdf5::Reader& file) {
  const std::vector<std::string> keys = hdf5::all_texts(file, "factor/words/key");
  const auto weights = hdf5::all_of<double>(file, "factor/words/weight");
  require(keys.size() == weights.size());
  std::vector<Word> words;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    require(weights[i] > 0 && weights[i] < 1e3);
    words.push_back({keys[i], keys[i], weights[i]});
  }
  return words;
}

}  // namespace

void write_factors(hdf5::Writer& file, const FactorModel& model, const RowRecipe& recipe,
                   const std::optional<Mask>& mask, const std::vector<Word>& words) {
  const Vectors& components = model.components;
  const std::vector<std::uint32_t> order = mask ? numpy_order(*mask) : std::vector<std::uint32_t>();
  const hdf5::Handle matrix = file.start_matrix<float>("factor/components", components.count, components.length());
  constexpr std::size_t at_once = 16;
  for (std::size_t first = 0; first < components.count; first += at_once) {
    const std::size_t size = std::min(at_once, components.count - first) * components.length();
    file.write_rows<float>(matrix, first, in_order({components[first].data(), size}, order));
  }
  if (!model.mean.empty()) file.write<float>("factor/mean", in_order(model.mean, order));
  if (mask) write_grid(file, *mask, order);
  for (const auto& [option, value] : recipe.reading) file.set_attribute("factor", option, value);
  for_each_choice(model, recipe, [&](const char* key, const auto& names, auto value) {
    file.set_attribute("factor", key, names.at(static_cast<std::size_t>(value)));
  });
  file.set_attribute("factor", "fwhm", fmt::to_string(recipe.blur.fwhm));
  file.set_attribute("factor", "vocabulary", recipe.words.vocabulary);
  if (recipe.subject != Subject::words) return;
  hdf5::Texts keys;
  std::vector<double> weights;
  for (const Word& word : words) {
    keys.add(word.key);
    weights.push_back(word.weight);
  }
  keys.write(file, "factor/words/key", true);
  file.write<double>("factor/words/weight", weights);
}

SavedFactors read_factors(const Path& path) {
  return hdf5::as_input(path.string(), [&] {
    const hdf5::Reader file(path);
    if (file.text_attribute("/", "format") != result_format || !file.has("factor"))
      throw InputError("{}: is not a result of metavox factor svd, nmf, ica or kmeans", path.string());
    if (file.integer_attribute("/", "format_version") != result_format_version)
      throw hdf5::Error("it was written by a newer metavox");
    const auto text = [&](const char* key) { return file.text_attribute("factor", key).value_or(""); };
    SavedFactors saved{};
    for_each_choice(saved.model, saved.recipe, [&]<class T>(const char* key, const auto& names, T& value) {
      const auto found = std::ranges::find(names, text(key));
      require(found != names.end());
      value = static_cast<T>(found - names.begin());
    });
    saved.recipe.blur.fwhm = parse_number(text("fwhm")).value_or(0);
    for (const char* option : reading_options) {
      if (!text(option).empty()) saved.recipe.reading[option] = text(option);
    }
    saved.recipe.words.vocabulary = text("vocabulary");
    const std::vector<hsize_t> shape = hdf5::shape_of(file.dataset("factor/components"));
    require(shape.size() == 2 && shape[0] > 0 && shape[0] <= max_components && shape[1] > 0);
    require(saved.recipe.blur.fwhm >= min_blur_fwhm && saved.recipe.blur.fwhm <= max_blur_fwhm);
    saved.model.components = {shape[0], hdf5::all_of<float>(file, "factor/components", shape[1])};
    if (file.has("factor/mean")) saved.model.mean = hdf5::all_of<float>(file, "factor/mean");
    require(saved.model.mean.size() == shape[1] ||
            (saved.model.mean.empty() && saved.model.method != FactorMethod::kmeans));
    for (const auto* values : {&saved.model.components.values, &saved.model.mean})
      require(std::ranges::all_of(*values, [](float value) { return std::isfinite(value); }));
    saved.mask = read_grid(file);
    const Subject subject = saved.recipe.subject;
    if (subject == Subject::words) saved.words = read_words(file);
    require(subject == Subject::words ? saved.words.size() == shape[1] && !saved.mask
            : saved.mask              ? saved.mask->size() == shape[1]
                                      : subject == Subject::matrix);
    if (!saved.mask) return saved;
    const std::vector<std::uint32_t> places = numpy_places(*saved.mask);
    for (auto* values : {&saved.model.components.values, &saved.model.mean}) *values = in_order(*values, places);
    return saved;
  });
}

}  // namespace metavox
