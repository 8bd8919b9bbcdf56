#include "cli/term_options.hpp"

#include <fmt/format.h>

#include "cli/summary.hpp"
#include "host/strings.hpp"
#include "io/inputs/name_tables.hpp"

namespace metavox {

Options options::terms() {
  using Type = Option::Type;
  const TermChoice defaults;
  return {{"terms", Type::texts, "NAME...", "Only these terms; * stands for anything"},
          {"ontology", Type::path, "FILE",
           "A table of terms and their parents; each takes its descendants' experiments too"},
          {"vocabulary", Type::text, "NAME", "Which vocabulary of the input, or `tags`"},
          {"min-weight", Type::number, "W", "A term applies to an experiment in which it weighs more",
           fmt::to_string(defaults.min_weight), 0, 1e9},
          {"min-experiments", Type::integer, "N", "Leave out rarer terms", fmt::to_string(defaults.min_experiments), 1,
           1e9},
          {"most-frequent", Type::integer, "N", "Only this many terms, those with the most experiments", "", 1, 1e9}};
}

TermChoice term_choice(Job& job) {
  const Arguments& arguments = job.arguments;
  TermChoice choice{.vocabulary = arguments.find<std::string>("vocabulary").value_or(""),
                    .min_weight = arguments.get<double>("min-weight"),
                    .patterns = arguments.find<std::vector<std::string>>("terms").value_or(std::vector<std::string>()),
                    .min_experiments = arguments.count("min-experiments"),
                    .most = static_cast<std::size_t>(arguments.find<std::int64_t>("most-frequent").value_or(0))};
  if (const auto path = arguments.find<std::string>("ontology"))
    choice.ontology = parse_ontology(job.files.read_text(*path), *path);
  return choice;
}

TermInput::TermInput(Job& job, const Mask& mask) : choice(term_choice(job)) {
  const Inputs inputs(job);
  const Selected selected = inputs.select(job.choice());
  gathered = inputs.gather(selected, mask, job.choice());
  terms = choose_terms(selected, gathered.experiments, choice, job.findings);
  are_tags = vocabulary_of(selected.sources, choice.vocabulary).empty();
  counts = input_counts(gathered, job.findings);
  counts["terms"] = terms.size();
}

std::string TermInput::description() const {
  return fmt::format("Among {}, {} that applied to at least {} each were analysed{}.{}", describe(gathered.experiments),
                     count_of(terms.size(), "term"), choice.min_experiments,
                     choice.ontology.empty() ? "" : ", with the experiments of their descendants in an ontology",
                     are_tags ? "" : fmt::format(" A term applied where its weight exceeded {:g}.", choice.min_weight));
}

}  // namespace metavox
