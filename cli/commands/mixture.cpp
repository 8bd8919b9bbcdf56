#include "host/density/mixture.hpp"

#include <numeric>

#include "cli/commands/commands.hpp"
#include "cli/density_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/class_result.hpp"

namespace metavox {
namespace {

void run(const Invocation& invocation) {
  constexpr std::size_t max_classes = 100;  // Each has two volumes.
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const MixtureOptions options{arguments.find<std::int64_t>("components"), arguments.count("max-components"),
                               arguments.count("seed")};
  const Destination folder = job.destination(Destination::Kind::folder);
  const Region region(job);
  Json counts;
  const std::vector<FociClass> classes = classes_of(job, region, counts);
  if (classes.size() > max_classes)
    throw InputError("there are {} classes, and the limit is {}; narrow them with --select or --terms", classes.size(),
                     max_classes);

  std::vector<MixtureFit> fits;
  std::vector<double> priors;
  std::string details;
  job.resources.progress("Mixtures", 0, classes.size());
  for (const FociClass& members : classes) {
    const Sample sample(members.experiments, arguments.chosen<Weights>("weights"));
    try {
      fits.push_back(fit_mixture(sample, options, job.resources.threads));
    } catch (const InputError& error) {
      throw InputError("the class {}: {}", quote(members.name), error.what());
    }
    priors.push_back(sample.total_weight());
    details += fmt::format("  {}: {} for {}\n", quote(members.name),
                           count_of(fits.back().mixture.gaussians().size(), "Gaussian"), describe(members.experiments));
    job.resources.progress("Mixtures", fits.size(), classes.size());
  }
  const double total = std::accumulate(priors.begin(), priors.end(), 0.0);
  for (double& prior : priors) prior /= total;

  Result result = job.result(counts, region.mask());
  add_mixtures(result, classes, fits, priors, region.mask());
  for (const FociClass& members : classes) add_foci(result, members.experiments, members.name);
  job.publish(folder, std::move(result), "Gaussian mixtures of " + count_of(classes.size(), "class", "classes"),
              details);
}

}  // namespace

Command mixture_command() {
  const Options own{{"components", Option::Type::integer, "K",
                     "Gaussians in each class; by default chosen on held-out studies", "", 1, 200},
                    {"max-components", Option::Type::integer, "K", "The most to try",
                     std::to_string(MixtureOptions().max_components), 1, 200},
                    options::weights("experiment"),
                    options::seed()};
  return {"mixture", "Model each class of foci as a mixture of Gaussians",
          options::inputs() + options::result_folder() + options::classes("file") + own + options::region() +
              options::analysis() + options::choice("positive") + options::threads(),
          run};
}

}  // namespace metavox
