#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/shared_options.hpp"
#include "cli/term_options.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "host/text/regions.hpp"
#include "io/inputs/built_in.hpp"
#include "io/site/pages.hpp"

namespace metavox {
namespace {

/// A literature without terms still has a site, unless they were asked for.
std::vector<Term> terms_if_any(Job& job, const Selected& selected, const FociSet& experiments,
                               const TermChoice& choice) {
  const bool has_tags =
      std::ranges::any_of(experiments, [](const FociGroup& own) { return !own.details->tags.empty(); });
  const bool are_asked_for =
      std::ranges::any_of(options::terms(), [&](const Option& own) { return job.arguments.is_set(own.name); });
  if (!are_asked_for && !has_tags && vocabulary_of(selected.sources, "").empty()) return {};
  vocabulary_of(selected.sources, choice.vocabulary);  // Several to choose from is the user's to settle.
  try {
    return choose_terms(selected, experiments, choice, job.findings);
  } catch (const InputError& error) {
    if (are_asked_for) throw;
    job.findings.remark(error.what());
    return {};
  }
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const Arguments& arguments = job.arguments;
  const Path output = arguments.get<std::string>("output");
  SiteFolder folder(output);
  const int threads = job.resources.threads;
  const Mask mask = built_in_mask(4, job.conversion, threads);
  const Atlas atlas = job.atlas();
  const TermChoice choice = term_choice(job);
  const Inputs inputs(job);
  const Selected selected = inputs.select(job.choice());
  FociSet experiments =
      inputs.gather(selected, built_in_mask(2, job.conversion, threads), job.choice(), true).experiments;
  std::vector<Term> terms = terms_if_any(job, selected, experiments, choice);
  const std::vector<Term> regions = atlas_regions(experiments, atlas, job.conversion);
  const Catalogue catalogue(std::move(experiments), std::move(terms), regions);

  const std::string settings = fmt::format("{} {}", METAVOX_VERSION, space_name(job.conversion.target()));
  Likeness earlier = folder.stored_likeness(settings);
  Likeness likeness{catalogue.digests(), {}, {}};
  const std::size_t compared =
      find_nearest(likeness, earlier, catalogue.experiments, built_in_mask(12, job.conversion, threads), job.resources);
  const auto in_brain = std::ranges::count_if(catalogue.experiments, [&](const FociGroup& own) {
    return std::ranges::any_of(own.foci, [&](const Vec3& mm) { return mask.contains(mm); });
  });
  const std::size_t count =
      arguments.find<std::int64_t>("components").value_or(std::min<std::int64_t>(in_brain / 5, 20));
  if (earlier.digests == likeness.digests && earlier.components.values.size() == count * mask.size()) {
    likeness.loadings = std::move(earlier.loadings);
    likeness.components = std::move(earlier.components);
  } else if (count > 0) {
    find_components(likeness, count, catalogue.experiments, mask, job.resources);
  }
  folder.store(likeness, settings);
  write_site({arguments.get<std::string>("title"), settings, catalogue, likeness, mask, choice.ontology}, folder,
             job.resources);

  invocation.out << fmt::format("A site of {}, {}, {}, {} and {}\n", count_of(catalogue.papers.size(), "paper"),
                                count_of(catalogue.authors.size(), "author"), count_of(catalogue.terms.size(), "term"),
                                count_of(catalogue.regions.size(), "region"), count_of(count, "component"));
  job.print_notes();
  invocation.out << fmt::format("{} compared; {} written, {} unchanged, {} removed\nWrote {} in {:.2f} s\n",
                                count_of(compared, "experiment"), count_of(folder.written, "file"),
                                count_of(folder.unchanged, "file"), count_of(folder.removed, "file"),
                                (output / "index.html").string(), invocation.clock.seconds());
}

}  // namespace

Command site_command() {
  using Type = Option::Type;
  const Options own{
      options::output("DIR", "The folder for the site, which may hold an earlier build")[0],
      {"title", Type::text, "TEXT", "The site's name", "Literature"},
      {"components", Type::integer, "K", "By default 20, or one for five experiments", "", 0, max_components},
      options::grid()[3],
      options::device()};
  const Options choice = options::choice("positive");
  return {"site", "Build a static site of a literature's papers, authors, terms, regions and components",
          options::inputs() + own + options::terms() + options::atlas() + Options{choice[0], choice[2]} +
              options::threads(),
          run};
}

}  // namespace metavox
