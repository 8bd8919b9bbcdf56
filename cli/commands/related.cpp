#include "host/factor/related.hpp"

#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/row_input.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/literature/names.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

/// A name that is given whole wins over those that only hold it.
std::size_t row_named(const std::vector<std::string>& names, const std::string& wanted) {
  for (const std::string& pattern : {wanted, "*" + wanted + "*"}) {
    std::vector<std::string> fitting;
    std::size_t row = 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (matches(pattern, names[i])) fitting.push_back(fmt::format("{}: {}", (row = i) + 1, names[i]));
    }
    if (fitting.size() == 1) return row;
    if (!fitting.empty())
      throw InputError("--to {} fits {}; choose one with --row: {}", quote(wanted), count_of(fitting.size(), "row"),
                       quote_some(fitting));
  }
  throw InputError("--to: there is no experiment {}{}", quote(wanted), suggestions(wanted, names));
}

std::optional<std::size_t> chosen_row(const Arguments& arguments, const RowInput& input) {
  if (const auto name = arguments.find<std::string>("to")) return row_named(input.names, *name);
  if (!arguments.is_set("row")) return std::nullopt;
  if (arguments.count("row") > input.rows())
    throw InputError("--row {}: there are only {}", arguments.count("row"), count_of(input.rows(), "row"));
  return arguments.count("row") - 1;
}

/// Adds the columns PREFIXrow and PREFIXname.
void add_rows(Table& table, const std::string& prefix, const auto& items, const RowInput& input, auto row_of) {
  table.columns.push_back(
      column<std::int64_t>(prefix + "row", items, [&](const auto& item) { return std::invoke(row_of, item) + 1; }));
  const auto name = [&](const auto& item) { return input.names.empty() ? "" : input.names[std::invoke(row_of, item)]; };
  table.columns.push_back(column<std::string>(prefix + "name", items, name));
}

Table ranking(const std::string& name, const std::vector<float>& values, const Operator& rows, const RowInput& input,
              std::optional<std::size_t> without = {}) {
  const auto order =
      greatest(values, values.size(), [&](std::size_t row) { return rows.row_squares[row] > 0 && row != without; });
  Table table{{numbering("rank", order.size())}};
  add_rows(table, "", order, input, std::identity());
  table.columns.push_back(column<double>(name, order, [&](std::uint32_t row) { return values[row]; }));
  if (!input.titles.empty())
    table.columns.push_back(column<std::string>("title", order, [&](std::uint32_t row) { return input.titles[row]; }));
  return table;
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const auto path = arguments.find<std::string>("map");
  if (std::ranges::count(std::array{arguments.is_set("to"), arguments.is_set("row"), path.has_value()}, true) > 1)
    throw InputError("give one of --to, --row and --map");
  if (!path) refuse_options(arguments, {"map-space"}, "--map");
  const Destination folder = job.destination(Destination::Kind::folder);
  const RowInput input(job, {.blur = blur_of(arguments), .unit_rows = true}, false);
  if (input.rows() < 2) throw InputError("there is only one row, and so nothing to compare it with");
  if (path && !input.mask) throw InputError("--map needs a matrix over voxels; give its --mask");
  const std::vector<float> map = path ? job.map_on(*input.mask, *path) : std::vector<float>();
  const std::optional<std::size_t> own = chosen_row(arguments, input);

  const std::size_t each = arguments.count("neighbours");
  const Workspace space(job.resources, input.work() * (each > 0 ? 2 * input.rows() : 100));
  const Operator rows = input.open(space, false).matrix;
  if (own && rows.row_squares[*own] == 0) throw InputError("row {} is empty, so nothing is like it", *own + 1);
  Result result = input.result(space);
  if (path || own) {
    const std::vector<float> cosines = own ? similarity_to_row(space, rows, *own) : similarity_to_map(space, rows, map);
    result.tables.emplace_back("related", ranking("similarity", cosines, rows, input, own));
  }
  result.tables.emplace_back("novelty", ranking("novelty", novelty(space, rows), rows, input));
  if (each > 0) {
    const std::vector<Neighbour> found = neighbours(space, rows, each);
    Table table;
    add_rows(table, "", found, input, &Neighbour::row);
    table.columns.push_back(column<std::int64_t>("rank", found, &Neighbour::rank));
    add_rows(table, "other_", found, input, &Neighbour::other);
    table.columns.push_back(column<double>("similarity", found, &Neighbour::similarity));
    result.tables.emplace_back("neighbours", std::move(table));
  }
  Methods methods = input.methods();
  methods.add(
      "Similarity was the cosine between rows, and a row's novelty was 1 less its cosine with the sum of all others.");
  result.methods = methods.text();
  const std::string details = (path || own ? "The nearest:\n" : "The most novel:\n") +
                              describe(result.tables[0].second, {"row", path || own ? "similarity" : "novelty",
                                                                 input.titles.empty() ? "name" : "title"});
  job.publish(folder, std::move(result), "Related volumes among " + input.description(), details);
}

}  // namespace

Command related_command() {
  using Type = Option::Type;
  const Options own{
      {"to", Type::text, "NAME", "The experiment to compare with: its name, or a part that only it has"},
      {"row", Type::integer, "N", "In place of that, its row", "", 1, 1e9},
      {"map", Type::path, "FILE", "In place of that, a NIfTI map"},
      options::one_of("map-space", {"mni", "talairach"}, "The space of --map, if its header is wrong"),
      {"neighbours", Type::integer, "N", "Also list the nearest so many for every experiment", "0", 0, 1000},
      options::blur()[0],
      options::memory(),
      options::device()};
  return {"related", "Rank experiments by their likeness to one of them or to a map, and by novelty",
          options::rows() + options::result_folder() + own + options::analysis() + options::choice("positive") +
              options::threads(),
          run};
}

}  // namespace metavox
