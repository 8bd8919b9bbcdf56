#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/job.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/inference/normal.hpp"
#include "host/strings.hpp"
#include "io/inputs/effect_table.hpp"

namespace metavox {
namespace {

const std::vector<std::string> model_names{"reml", "dl", "fixed"};

Table studies_table(const EffectTable& input, double tau2) {
  double total = 0;
  for (const Effect& own : input.effects) total += 1 / (own.variance + tau2);
  Table table{{{"study", input.names}}, 12};
  const auto add = [&](const char* name, auto get) {
    table.columns.push_back(column<double>(name, input.effects, get));
  };
  add("effect", &Effect::value);
  add("variance", &Effect::variance);
  add("ci_low", [](const Effect& own) { return own.value - z_95 * std::sqrt(own.variance); });
  add("ci_high", [](const Effect& own) { return own.value + z_95 * std::sqrt(own.variance); });
  add("weight", [&](const Effect& own) { return 100 / (own.variance + tau2) / total; });
  return table;
}

Table models_table(const std::vector<PooledEffect>& fits) {
  using Fit = const PooledEffect&;
  Table table{
      {column<std::string>("model", fits, [](Fit own) { return model_names[static_cast<std::size_t>(own.model)]; })},
      12};
  const auto add = [&](const char* name, auto get) { table.columns.push_back(column<double>(name, fits, get)); };
  add("estimate", &PooledEffect::estimate);
  add("se", &PooledEffect::se);
  add("z_value", &PooledEffect::z);
  add("p", [](Fit own) { return two_sided_p(own.z()); });
  add("ci_low", [](Fit own) { return own.estimate - z_95 * own.se; });
  add("ci_high", [](Fit own) { return own.estimate + z_95 * own.se; });
  add("tau2", &PooledEffect::tau2);
  add("i2", &PooledEffect::i2);
  add("q", &PooledEffect::q);
  add("p_q", &PooledEffect::q_p);
  add("prediction_low", [](Fit own) { return own.estimate - own.prediction(); });
  add("prediction_high", [](Fit own) { return own.estimate + own.prediction(); });
  add("asymmetry_z", &PooledEffect::asymmetry_z);
  add("p_asymmetry", [](Fit own) { return std::isnan(own.asymmetry_z) ? NAN : two_sided_p(own.asymmetry_z); });
  return table;
}

std::string methods_of(const EffectTable& input, EffectModel model, bool has_egger) {
  constexpr std::array models{
      "a random-effects model, with the variance between studies estimated by restricted maximum likelihood",
      "a random-effects model, with the variance between studies estimated by DerSimonian and Laird's method",
      "a fixed-effect model"};
  return fmt::format(
      "The effects of {} ({}{}) were pooled with metavox {} by inverse-variance weights under {}. Intervals and tests "
      "used the normal distribution.{}\n",
      count_of(input.effects.size(), "study", "studies"), input.measure_name(),
      input.is_logarithm() ? ", on the log scale" : "", METAVOX_VERSION, models.at(static_cast<std::size_t>(model)),
      has_egger ? " The funnel plot's asymmetry was tested by Egger's regression." : "");
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const auto& paths = job.arguments.get<std::vector<std::string>>("inputs");
  if (paths.size() > 1) throw InputError("give one table, with a row for each study");
  const Destination folder = job.destination(Destination::Kind::folder);
  const EffectTable input =
      parse_effects(job.files.read(paths[0]), paths[0], job.arguments.choice<Measure>("measure"), job.findings);
  const EffectModel chosen = job.arguments.chosen<EffectModel>("model");
  std::vector fits{pool(input.effects, chosen)};
  for (const EffectModel other : {EffectModel::reml, EffectModel::dersimonian_laird, EffectModel::fixed}) {
    if (other != chosen) fits.push_back(pool(input.effects, other));
  }
  const std::optional<EggerTest> egger = egger_test(input.effects);
  if (!egger) job.findings.remark("Egger's test needs three studies that differ in precision and do not lie on a line");
  if (egger && input.effects.size() < 10)
    job.findings.remark("with fewer than 10 studies, Egger's test has little power");

  Result result = job.result(
      {{"studies", input.effects.size()}, {"measure", input.measure_name()}, {"log_scale", input.is_logarithm()}});
  std::string details = describe(result.tables.emplace_back("models", models_table(fits)).second,
                                 {"model", "estimate", "ci_low", "ci_high", "p", "tau2", "i2"});
  result.tables.emplace_back("studies", studies_table(input, fits[0].tau2));
  if (egger) {
    const auto one = [](const char* name, double value) { return Table::Column{name, std::vector{value}}; };
    result.tables.emplace_back("egger",
                               Table{{one("intercept", egger->intercept), one("se", egger->se), one("t", egger->t),
                                      one("df", egger->df), one("p", egger->p), one("slope", egger->slope)},
                                     12});
    details += fmt::format("Egger's test: t = {:.3f} on {:g} df, p = {:.3g}\n", egger->t, egger->df, egger->p);
  }
  result.methods = methods_of(input, chosen, egger.has_value());
  job.publish(folder, std::move(result),
              fmt::format("{} of {}{}", input.measure_name(), count_of(input.effects.size(), "study", "studies"),
                          input.is_logarithm() ? ", on the log scale" : ""),
              details);
}

}  // namespace

Command effects_command() {
  const Options table{{.name = "inputs",
                       .type = Option::Type::inputs,
                       .value_name = "TABLE",
                       .help = "CSV, TSV or xlsx, with a row for each study",
                       .required = true}};
  const Options own{options::one_of("model", model_names,
                                    "The model that gives the weights and the plots; all three are listed", "reml"),
                    options::one_of("measure", {"given", "ratio", "rr", "or", "smd", "md", "cor"},
                                    "The effect size; by default the first that the columns allow")};
  return {"effects", "Pool effect sizes, with forest and funnel plots", table + options::result_folder() + own, run};
}

}  // namespace metavox
