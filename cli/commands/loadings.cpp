#include "cli/commands/commands.hpp"
#include "cli/row_input.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/factor_result.hpp"

namespace metavox {
namespace {

/// How foci are read is as in the result, unless it is given.
Options inherited() {
  Options all = options::choice("") + Options{options::keep_repeats()};
  for (Option& option : all) {
    option.default_value.clear();
    option.help += "; by default as in the result";
  }
  return all;
}

void run(const Invocation& given) {
  Path path = given.arguments.get<std::string>("from");
  if (std::filesystem::is_directory(path)) path /= "result.h5";
  if (!std::filesystem::exists(path))
    throw InputError("{}: there is no such file; --from takes a result of metavox factor", path.string());
  SavedFactors saved = read_factors(path);
  Invocation invocation = given;
  for (const Option& option : inherited()) {
    if (saved.recipe.reading.contains(option.name))
      invocation.arguments.assume(option, saved.recipe.reading[option.name]);
  }
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const Destination folder = job.destination(Destination::Kind::folder);
  job.files.record(path);
  if (saved.mask && saved.mask->grid().space == Space::talairach)
    job.conversion =
        SpaceConversion(Space::talairach, arguments.choice<Lancaster>("transform").value_or(Lancaster::pooled));
  RowRecipe recipe = saved.recipe;
  recipe.words.vocabulary = arguments.find<std::string>("vocabulary").value_or(recipe.words.vocabulary);
  const RowInput input(job, recipe, false, &saved);

  const std::size_t count = saved.model.components.count;
  const Workspace space(job.resources, input.work() * padded(count));
  const Loaded rows = input.open(space, saved.model.method == FactorMethod::nmf, saved.model.centring());
  saved.model.shift(rows.origin, -1);
  const Vectors loadings = loadings_for(space, rows.matrix, saved.model);
  Result result = input.result(space);
  result.record["components"] = count;
  result.tables.emplace_back("loadings", loadings_table(loadings, input.names));
  job.publish(folder, std::move(result),
              fmt::format("Loadings of {} for {}", input.description(), count_of(count, "component")), "");
}

}  // namespace

Command loadings_command() {
  Option vocabulary = options::vocabulary();
  vocabulary.help = "Where words come from; by default as in the result";
  const Options own{{.name = "from",
                     .type = Option::Type::path,
                     .value_name = "DIR",
                     .help = "A result of `factor`",
                     .required = true},
                    vocabulary,
                    options::memory(),
                    options::device()};
  return {"loadings", "Place new experiments or rows on the components of a factorization",
          options::rows() + options::result_folder() + own + inherited() + options::threads(), run};
}

}  // namespace metavox
