#include "cli/row_options.hpp"

#include <fmt/format.h>

#include "cli/density_options.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/inputs/name_tables.hpp"

namespace metavox {

using Type = Option::Type;

Options options::rows() {
  Options all = inputs();
  all[0].help = "Foci in any format; a matrix, as FILE.h5:/DATASET; or NIfTI images";
  return all;
}

Options options::blur() {
  return {{"fwhm", Type::number, "MM", "The Gaussian kernel's full width at half maximum", fmt::to_string(Blur().fwhm),
           min_blur_fwhm, max_blur_fwhm},
          weights("experiment")};
}

Option options::vocabulary() {
  return {"vocabulary", Type::text, "NAME|text|titles",
          "Where words come from; by default the input's vocabulary, or else its titles and abstracts"};
}

Options options::words() {
  return {vocabulary(),
          one_of("word-weights", word_weights_names, "What a word's count becomes", "tfidf"),
          {"keep-words", Type::texts, "english|methods|anatomy...", "Built-in stop lists that are not to apply"},
          {"stop-words", Type::path, "FILE", "Further words or phrases to leave out, one to a line"},
          {"no-stems", Type::flag, "", "Keep the forms of a word apart"},
          {"min-papers", Type::integer, "N", "Leave out rarer words", fmt::to_string(WordChoice().min_papers), 1, 1e9}};
}

Option options::memory() {
  return {"memory", Type::number, "GB", "Stream a matrix that is larger; by default, half of what the process may use",
          "",       1e-6,         1e6};
}

Blur blur_of(const Arguments& arguments) {
  return {arguments.get<double>("fwhm"), arguments.choice<Weights>("weights").value_or(Blur().weights)};
}

WordChoice word_choice(Job& job) {
  const Arguments& arguments = job.arguments;
  WordChoice choice{.vocabulary = arguments.find<std::string>("vocabulary").value_or(""),
                    .stems = !arguments.flag("no-stems"),
                    .weights = arguments.chosen<WordWeights>("word-weights"),
                    .min_papers = arguments.count("min-papers")};
  const std::map<std::string, bool*> lists{
      {"english", &choice.stop_english}, {"methods", &choice.stop_methods}, {"anatomy", &choice.stop_anatomy}};
  for (const std::string& name :
       arguments.find<std::vector<std::string>>("keep-words").value_or(std::vector<std::string>())) {
    if (!lists.contains(lower(name)))
      throw InputError("--keep-words takes english, methods and anatomy, not {}", quote(name));
    *lists.at(lower(name)) = false;
  }
  if (const auto path = arguments.find<std::string>("stop-words"))
    choice.stop_words = parse_word_list(job.files.read_text(*path), *path);
  return choice;
}

Choice by_study(const Job& job) {
  Choice choice = job.choice();
  if (choice.pool.empty()) choice.pool = "study";
  return choice;
}

void require_words(const Bag& bag) {
  if (!bag.values.values.empty()) return;
  throw InputError(
      "the input's {} no word that --min-papers and the stop lists leave; use a corpus or release with "
      "word counts, or a table with the column title or abstract",
      bag.vocabulary == "text" || bag.vocabulary == "titles" ? "titles and abstracts have" : "vocabulary has");
}

std::string describe(const Bag& bag, const WordChoice& choice) {
  constexpr std::array<std::string_view, 3> weights{"TF-IDF weights", "the square roots of their counts",
                                                    "their counts"};
  std::vector<std::string> stops;
  if (choice.stop_english) stops.emplace_back("common words");
  if (choice.stop_methods) stops.emplace_back("words of method");
  if (choice.stop_anatomy) stops.emplace_back("anatomical words");
  if (!choice.stop_words.empty()) stops.push_back(count_of(choice.stop_words.size(), "listed word"));
  stops.push_back(fmt::format("words in fewer than {}", count_of(choice.min_papers, "paper")));
  return fmt::format("Words came from {}{}, without {}, and entered with {}.",
                     bag.vocabulary == "text" ? "titles and abstracts" : printable(bag.vocabulary),
                     choice.stems ? ", joined by their Snowball stems" : "", join(stops, " or "),
                     weights.at(static_cast<std::size_t>(choice.weights)));
}

}  // namespace metavox
