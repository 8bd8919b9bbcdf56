#include "cli/commands/commands.hpp"
#include "cli/row_input.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/factor_result.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const Destination folder = job.destination(Destination::Kind::folder);
  Path path = arguments.get<std::string>("from");
  if (std::filesystem::is_directory(path)) path /= "result.h5";
  if (!std::filesystem::exists(path))
    throw InputError("{}: there is no such file; --from takes a result of metavox factor", path.string());
  const SavedFactors saved = read_factors(path);
  job.files.record(path);
  if (saved.mask) job.conversion = SpaceConversion(saved.mask->grid().space, *arguments.choice<Lancaster>("transform"));
  RowRecipe recipe = saved.recipe;
  recipe.words.vocabulary = arguments.find<std::string>("vocabulary").value_or(recipe.words.vocabulary);
  const RowInput input(job, recipe, false, &saved);

  const std::size_t count = saved.model.components.count;
  const Workspace space(job.resources, input.work() * padded(count));
  const Vectors loadings = loadings_for(space, input.open(space, saved.model.method == FactorMethod::nmf), saved.model);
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
                    options::device(),
                    options::keep_repeats()};
  return {"loadings", "Place new experiments or rows on the components of a factorization",
          options::rows() + options::output("DIR", "The folder for the result") + own + options::choice("positive") +
              options::threads(),
          run};
}

}  // namespace metavox
