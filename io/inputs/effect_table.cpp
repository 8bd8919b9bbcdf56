#include "io/inputs/effect_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/formats/plain_table.hpp"
#include "io/formats/typed.hpp"

namespace metavox {
namespace {

using Values = std::span<const double>;

/// One set of columns from which a measure can be had. `make` throws the fault of a row, without its place.
struct Form {
  Measure measure;
  std::vector<std::optional<std::size_t>> columns;
  std::function<Effect(Values)> make;
};

void require(bool holds, std::string_view fault) {
  if (!holds) throw InputError("{}", fault);
}

Effect from_interval(double value, double low, double high) {
  require(low < high && low <= value && value <= high, "the effect must lie within its interval");
  require(std::abs(low + high - 2 * value) <= 0.2 * (high - low),
          "the interval is not symmetric about the effect; for ratios give --measure ratio, and else a standard error");
  return {value, std::pow((high - low) / 2 / z_95, 2)};
}

/// Narrow intervals of ratios look symmetric too, but nearer so once logged.
bool look_like_ratios(const PlainTable& table, const Form& form) {
  double plain = 0;
  double logged = 0;
  for (const PlainTable::Row& row : table.rows) {
    const auto at = [&](int i) { return table.number(row, *form.columns[i]).value_or(NAN); };
    if (at(1) <= 0) return false;
    if (!(at(2) > at(1) && at(0) > 0)) continue;
    plain += std::abs(at(1) + at(2) - 2 * at(0)) / (at(2) - at(1));
    logged += std::abs(std::log(at(1) * at(2) / at(0) / at(0))) / std::log(at(2) / at(1));
  }
  return plain > 2 * logged && plain > 0.01 * static_cast<double>(table.rows.size());
}

Counts counts_of(Values v, bool are_totals) {
  const Counts counts{v[0], v[1] - (are_totals ? v[0] : 0), v[2], v[3] - (are_totals ? v[2] : 0)};
  require(std::ranges::all_of(counts, [](double count) { return count >= 0 && count == std::floor(count); }) &&
              counts[0] + counts[1] > 0 && counts[2] + counts[3] > 0,
          "counts are whole numbers without separators, no group is empty, and none has more events than members");
  return counts;
}

std::vector<Form> forms_of(const PlainTable& table) {
  const auto effect =
      table.column({"yi", "effect", "effectsize", "estimate", "es", "te", "smd", "hedgesg", "cohensd", "g", "d", "y"});
  const auto ratio = table.column({"ratio", "or", "rr", "hr", "oddsratio", "riskratio", "hazardratio"});
  const auto low = table.column({"cilow", "cilo", "cilb", "cilower", "lower", "lowerci", "low"});
  const auto high = table.column({"cihigh", "cihi", "ciub", "ciupper", "upper", "upperci", "high"});
  const auto n1 = table.column({"n1", "n1i", "ne", "total1"});
  const auto n2 = table.column({"n2", "n2i", "nc", "total2"});
  const auto events1 = table.column({"events1", "ai", "tpos", "evente"});
  const auto events2 = table.column({"events2", "ci", "cpos", "eventc"});
  std::vector<Form> forms{
      {Measure::given,
       {effect, table.column({"vi", "variance", "var", "v"})},
       [](Values v) { return Effect{v[0], v[1]}; }},
      {Measure::given,
       {effect, table.column({"sei", "se", "sete", "standarderror", "stderr", "stderror"})},
       [](Values v) { return Effect{v[0], v[1] * std::abs(v[1])}; }},
      {Measure::given, {effect, low, high}, [](Values v) { return from_interval(v[0], v[1], v[2]); }},
      {Measure::ratio, {ratio ? ratio : effect, low, high}, [](Values v) {
         require(v[0] > 0 && v[1] > 0 && v[1] <= v[0] && v[0] <= v[2],
                 "a ratio is positive, and lies within its interval");
         return Effect{std::log(v[0]), std::pow(std::log(v[2] / v[1]) / 2 / z_95, 2)};
       }}};
  for (const auto& [measure, make] :
       {std::pair(Measure::risk_ratio, &log_risk_ratio), {Measure::odds_ratio, &log_odds_ratio}}) {
    forms.push_back({measure,
                     {events1, table.column({"bi", "tneg"}), events2, table.column({"di", "cneg"})},
                     [own = make](Values v) { return own(counts_of(v, false)); }});
    forms.push_back({measure, {events1, n1, events2, n2}, [own = make](Values v) { return own(counts_of(v, true)); }});
  }
  for (const auto& [measure, make] :
       {std::pair(Measure::standardized_difference, &hedges_g), {Measure::difference, &mean_difference}}) {
    forms.push_back({measure,
                     {table.column({"mean1", "m1", "m1i", "meane"}), table.column({"sd1", "sd1i", "sde"}), n1,
                      table.column({"mean2", "m2", "m2i", "meanc"}), table.column({"sd2", "sd2i", "sdc"}), n2},
                     [own = make](Values v) {
                       require(v[1] > 0 && v[4] > 0 && v[2] >= 2 && v[5] >= 2 &&
                                   v[2] + v[5] == std::floor(v[2]) + std::floor(v[5]),
                               "standard deviations are positive, and group sizes whole numbers from 2 up");
                       return own({v[0], v[1], v[2]}, {v[3], v[4], v[5]});
                     }});
  }
  forms.push_back({Measure::correlation,
                   {table.column({"r", "ri", "cor", "correlation"}), table.column({"n", "ni"})},
                   [](Values v) {
                     require(std::abs(v[0]) < 1 && v[1] > 3 && v[1] == std::floor(v[1]),
                             "a correlation lies between -1 and 1, and needs a whole number of subjects above 3");
                     return fisher_z(v[0], v[1]);
                   }});
  std::erase_if(forms, [](const Form& form) {
    return !std::ranges::all_of(form.columns, &std::optional<std::size_t>::has_value);
  });
  return forms;
}

}  // namespace

std::string_view EffectTable::measure_name() const {
  constexpr std::array titles{"Effect size", "Ratio",           "Risk ratio", "Odds ratio",
                              "Hedges' g",   "Mean difference", "Fisher's z"};
  return titles.at(static_cast<std::size_t>(measure));
}

EffectTable parse_effects(std::string bytes, const std::string& file, std::optional<Measure> measure,
                          Findings& findings) {
  constexpr std::size_t most_studies = 100'000;
  const PlainTable table = parse_plain_table(
      std::move(bytes), file, [](const PlainTable& header) { return !forms_of(header).empty(); },
      "effect with variance, se, or ci_low and ci_high; events1, n1, events2 and n2; mean1, sd1, n1, mean2, sd2 and "
      "n2; or r and n");
  if (table.rows.size() > most_studies)
    throw InputError("{}: has more than {}", file, count_of(most_studies, "study", "studies"));
  const std::vector<Form> forms = forms_of(table);
  const auto form = measure ? std::ranges::find(forms, *measure, &Form::measure) : forms.begin();
  if (form == forms.end()) throw InputError("{}: lacks the columns for this --measure", file);
  if (!measure && form->measure == Measure::given && form->columns.size() == 3 && look_like_ratios(table, *form))
    throw InputError(
        "{}: the intervals look like those of ratios; give --measure ratio, or --measure given if they are not", file);
  const auto name = table.column({"study", "studlab", "slab", "name", "label", "author", "authors", "trial", "id"});
  const auto year = table.column({"year"});
  EffectTable read{form->measure, {}, {}};
  std::vector<std::uint32_t> skipped;
  for (const PlainTable::Row& row : table.rows) {
    std::string label = name ? row.cells[*name] : "";
    const bool is_total = names_a_total(label) || names_a_total(row.cells[0]);
    std::vector<double> values;
    for (const auto& column : form->columns) {
      if (const auto value = is_total ? std::nullopt : table.number(row, *column)) values.push_back(*value);
    }
    if (values.size() < form->columns.size()) {
      skipped.push_back(row.line);
      continue;
    }
    try {
      const Effect& own = read.effects.emplace_back(form->make(values));
      require(std::abs(own.value) < 1e30 && own.variance > 1e-60 && own.variance < 1e60,
              "the variance must be above zero, and both it and the effect of a usual size");
    } catch (const InputError& fault) {
      throw InputError("{}: {}", table.place(row), fault.what());
    }
    if (label.empty()) label = fmt::format("Study {}", read.effects.size());
    if (year && !label.contains(row.cells[*year])) label += ", " + row.cells[*year];
    read.names.push_back(std::move(label));
  }
  if (!skipped.empty())
    findings.remark(fmt::format("{}: left out {} lacking a value or named as a total (lines {}{})", file,
                                count_of(skipped.size(), "row"),
                                fmt::join(std::span(skipped).first(std::min<std::size_t>(skipped.size(), 10)), ", "),
                                skipped.size() > 10 ? ", ..." : ""));
  if (read.effects.size() < 2)
    throw InputError("{}: has {}, and a meta-analysis needs two", file,
                     count_of(read.effects.size(), "study", "studies"));
  return read;
}

}  // namespace metavox
