#include "cli/shared_options.hpp"

#include "host/model/experiment.hpp"

namespace metavox::options {

using Type = Option::Type;

Option one_of(std::string name, std::vector<std::string> choices, std::string help, std::string default_value) {
  return {.name = std::move(name),
          .type = Type::choice,
          .help = std::move(help),
          .default_value = std::move(default_value),
          .choices = std::move(choices)};
}

Option numbers(std::string name, std::string value_name, std::string help, double min, double max, int count) {
  return {.name = std::move(name),
          .type = Type::numbers,
          .value_name = std::move(value_name),
          .help = std::move(help),
          .min = min,
          .max = max,
          .count = count};
}

Options inputs() {
  return Options{{.name = "inputs",
                  .type = Type::inputs,
                  .value_name = "FILE...",
                  .help = "Sleuth text, tables, NIMADS or NiMARE JSON, SDM or release folders, or corpora",
                  .required = true}} +
         reading();
}

Options reading() {
  return {
      one_of("space", {"mni", "talairach"}, "The space of foci whose file does not say"),
      {"subjects", Type::integer, "N", "The sample size of experiments that lack one", "", 1, max_subjects},
      {"select", Type::text, "EXPR", "Choose experiments by term, tag, year, title or region"},
  };
}

Options choice(const std::string& default_sign) {
  return {
      one_of("sign", {"positive", "negative", "both"}, "Which foci to use where the input marks deactivations",
             default_sign),
      {"pool", Type::text, "study|COLUMN",
       "Join experiments that share subjects: those of one study, or with one value in a column"},
      one_of("transform", {"pooled", "spm", "fsl"},
             "Which of Lancaster's transforms converts between Talairach and MNI", "pooled"),
  };
}

Option keep_repeats() { return {"keep-repeats", Type::flag, "", "Count a focus as often as an experiment repeats it"}; }

Options analysis() { return Options{keep_repeats()} + grid(); }

Options grid() {
  return {
      {"voxel-size", Type::number, "MM", "The grid's spacing; 2 for the built-in brain, and a mask's own for --mask",
       "", 0.25, 20},
      {"mask", Type::path, "FILE", "A NIfTI mask in place of the built-in MNI152 brain"},
      one_of("mask-space", {"mni", "talairach"}, "The space of --mask, if its header is wrong"),
      one_of("output-space", {"mni", "talairach"}, "The space of the grid and the tables", "mni"),
  };
}

Option seed() {
  constexpr double max_exact_integer = 9007199254740991;
  return {"seed", Type::integer, "N", "The same seed gives the same result on every device", "1", 0, max_exact_integer};
}

Option format() {
  return one_of("format", {"sleuth", "tsv", "csv", "nimads", "corpus"}, "By default, from the output's extension");
}

Option device() {
  return {"device", Type::text, "auto|cpu|cuda[:N]",
          "Where to compute; auto takes whichever finishes sooner, and cuda every GPU", "auto"};
}

Options permutations() {
  return {
      {"permutations", Type::integer, "N", "0 gives uncorrected maps only", "10000", 0, 1e8},
      seed(),
      device(),
      checkpoints()[0],
      checkpoints()[1],
      {"shard", Type::text, "I/N", "Do only the Ith of N shares of the work, for `merge`"},
  };
}

Options checkpoints() {
  return {
      {"resume", Type::flag, "", "Go on from a checkpoint, or add permutations to a finished result"},
      {"checkpoint-every", Type::number, "SECONDS", "How often work is saved; 0 is after every step", "60", 0, 1e9}};
}

Options threads() {
  return {{"threads", Type::integer, "N", "By default, the cores that the process may use", "", 1, 1024}};
}

Options output(const std::string& value_name, const std::string& help) {
  return {
      {.name = "output", .type = Type::path, .value_name = value_name, .help = help, .letter = 'o', .required = true},
      {"force", Type::flag, "", "Replace an earlier result"},
      {"dry-run", Type::flag, "", "Check the input, estimate time and memory, and write nothing"},
  };
}

Options result_folder() {
  return output("DIR", "The folder for the result") + Options{{"no-report", Type::flag, "", "Write no report.html"}};
}

}  // namespace metavox::options
