#include "cli/methods.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/summary.hpp"
#include "host/strings.hpp"

namespace metavox {
namespace {

struct Reference {
  std::string_view short_form, full;
};

/// In the order of Methods::Work.
constexpr std::array<Reference, 20> references{{
    {"Acar et al., 2018",
     "Acar, F., et al. (2018). Assessing robustness against potential publication bias in Activation Likelihood "
     "Estimation (ALE) meta-analyses for fMRI. PLoS ONE."},
    {"Benjamini and Hochberg, 1995",
     "Benjamini, Y., and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and powerful approach "
     "to multiple testing. Journal of the Royal Statistical Society B, 57, 289-300."},
    {"Benjamini and Yekutieli, 2001",
     "Benjamini, Y., and Yekutieli, D. (2001). The control of the false discovery rate in multiple testing under "
     "dependency. The Annals of Statistics, 29, 1165-1188."},
    {"Desikan et al., 2006",
     "Desikan, R. S., et al. (2006). An automated labeling system for subdividing the human cerebral cortex on MRI "
     "scans into gyral based regions of interest. NeuroImage, 31, 968-980."},
    {"Eickhoff et al., 2009",
     "Eickhoff, S. B., et al. (2009). Coordinate-based activation likelihood estimation meta-analysis of neuroimaging "
     "data: a random-effects approach based on empirical estimates of spatial uncertainty. Human Brain Mapping, 30, "
     "2907-2926."},
    {"Eickhoff et al., 2012",
     "Eickhoff, S. B., et al. (2012). Activation likelihood estimation meta-analysis revisited. NeuroImage, 59, "
     "2349-2361."},
    {"Frahm et al., 2023", "Frahm, L., et al. (2023). NeuroImage. doi:10.1016/j.neuroimage.2023.120383"},
    {"Jbabdi et al., 2009",
     "Jbabdi, S., Woolrich, M. W., and Behrens, T. E. J. (2009). Multiple-subjects connectivity-based parcellation "
     "using "
     "hierarchical Dirichlet process mixture models. NeuroImage, 44, 373-384."},
    {"Laird et al., 2005",
     "Laird, A. R., et al. (2005). ALE meta-analysis: controlling the false discovery rate and performing statistical "
     "contrasts. Human Brain Mapping, 25, 155-164."},
    {"Laird et al., 2009",
     "Laird, A. R., et al. (2009). Investigating the functional heterogeneity of the default mode network using "
     "coordinate-based meta-analytic modeling. Journal of Neuroscience, 29, 14496-14505."},
    {"Lancaster et al., 2007",
     "Lancaster, J. L., et al. (2007). Bias between MNI and Talairach coordinates analyzed using the ICBM-152 brain "
     "template. Human Brain Mapping, 28, 1194-1205."},
    {"Langner et al., 2014",
     "Langner, R., et al. (2014). Meta-analytic connectivity modeling revisited: controlling for activation base "
     "rates. NeuroImage, 99, 559-570."},
    {"Nichols et al., 2005",
     "Nichols, T., et al. (2005). Valid conjunction inference with the minimum statistic. NeuroImage, 25, 653-660."},
    {"Nielsen et al., 2004",
     "Nielsen, F. A., Hansen, L. K., and Balslev, D. (2004). Mining for associations between text and brain "
     "activation. Neuroinformatics, 2, 369."},
    {"Nielsen et al., 2005",
     "Nielsen, F. A., Balslev, D., and Hansen, L. K. (2005). Mining the posterior cingulate. NeuroImage, 27, 520."},
    {"Smith and Nichols, 2009",
     "Smith, S. M., and Nichols, T. E. (2009). Threshold-free cluster enhancement: addressing problems of smoothing, "
     "threshold dependence and localisation in cluster inference. NeuroImage, 44, 83-98."},
    {"Turkeltaub et al., 2012",
     "Turkeltaub, P. E., et al. (2012). Minimizing within-experiment and within-group effects in activation likelihood "
     "estimation meta-analyses. Human Brain Mapping, 33, 1-13."},
    {"Wager et al., 2004",
     "Wager, T. D., et al. (2004). Neuroimaging studies of shifting attention: a meta-analysis. NeuroImage, 22, "
     "1679-1693."},
    {"Wager et al., 2007",
     "Wager, T. D., et al. (2007). Meta-analysis of functional neuroimaging data: current and future directions. "
     "Social Cognitive and Affective Neuroscience, 2, 150-158."},
    {"Yarkoni et al., 2011",
     "Yarkoni, T., et al. (2011). Large-scale automated synthesis of human functional neuroimaging data. Nature "
     "Methods, 8, 665-670."},
}};

/// What narrows the voxels. The sphere and labels of a command without --box choose experiments instead.
std::string extent_of(const Arguments& arguments) {
  const auto numbers = [&](const char* name) {
    return arguments.find<std::vector<double>>(name).value_or(std::vector<double>());
  };
  std::string text;
  if (const auto mask = arguments.find<std::string>("mask")) text += " of " + file_name(*mask);
  if (!arguments.declares("box")) return text;
  if (const std::vector<double> labels = numbers("label"); !labels.empty())
    text += fmt::format(" with label {:g} in {}", fmt::join(labels, " or "),
                        file_name(arguments.get<std::string>("atlas")));
  if (const auto names = arguments.find<std::vector<std::string>>("regions"))
    text += fmt::format(" in the atlas's regions {}", quote_some(*names));
  if (const std::vector<double> v = numbers("box"); !v.empty())
    text +=
        fmt::format(" in the box from ({:g}, {:g}, {:g}) to ({:g}, {:g}, {:g})", v[0], v[2], v[4], v[1], v[3], v[5]);
  if (const std::vector<double> v = numbers("sphere"); !v.empty())
    text += fmt::format(" within {:g} mm of ({:g}, {:g}, {:g})", v[3], v[0], v[1], v[2]);
  return text;
}

std::string permutations_of(const InferenceOptions& options) {
  return fmt::format("{} (seed {})", count_of(options.permutations, "permutation"), options.seed);
}

}  // namespace

std::string file_name(const Path& path) { return printable(path.filename().string()); }

Methods::Methods(const Job& job)
    : job_(job), paragraph_(fmt::format("The analysis was run with metavox {}.", METAVOX_VERSION)) {}

Methods::Methods(const Job& job, const Census& census, const Mask* mask)
    : job_(job),
      paragraph_(fmt::format("The analysis was run with metavox {} in {} space{}.", METAVOX_VERSION,
                             mask != nullptr && mask->grid().space == Space::unknown
                                 ? "the images' own"
                                 : space_name(mask != nullptr ? mask->grid().space : job.conversion.target()),
                             mask != nullptr ? ", on " + describe(*mask) + extent_of(job.arguments) : "")) {
  if (const std::size_t moved = converted_foci(census, job.conversion); moved > 0)
    add(fmt::format("{} reported in the other space {} converted with {} {}.", count_of(moved, "focus", "foci"),
                    moved == 1 ? "was" : "were", job.conversion.method(), cite({Work::lancaster_2007})));
  for (const char* option : {"select", "select-a", "select-b", "select-background"}) {
    if (const auto text = job.arguments.find<std::string>(option))
      add(fmt::format("Experiments were chosen by --{} '{}'.", option, printable(*text)));
  }
  if (const auto pool = job.arguments.find<std::string>("pool"))
    add(fmt::format("Experiments were pooled by {}.", printable(*pool)));
}

std::string Methods::cite(std::initializer_list<Work> works) {
  std::vector<std::string_view> names;
  for (const Work work : works) names.push_back(references.at(static_cast<std::size_t>(work)).short_form);
  cited_.insert(works);
  return fmt::format("({})", fmt::join(names, "; "));
}

void Methods::kernel(const std::string& what, const KernelChoice& choice, std::span<const FociSet* const> groups) {
  if (choice.method == Method::mkda) {
    return add(
        fmt::format("{} entered a multilevel kernel density analysis {}, which counts the experiments{} that have a "
                    "focus within {:g} mm of each voxel.",
                    what, cite({Work::wager_2007}),
                    choice.weighted ? ", weighted by the square root of their sample size," : "", choice.radius));
  }
  if (choice.method == Method::kda) {
    return add(
        fmt::format("{} entered a kernel density analysis {}, which counts the foci within {:g} mm of each voxel.",
                    what, cite({Work::wager_2004}), choice.radius));
  }
  add(fmt::format("{} entered an activation likelihood estimation {}.", what,
                  cite({Work::eickhoff_2012, Work::turkeltaub_2012})));
  if (choice.fwhm)
    return add(fmt::format("Each focus was blurred with a Gaussian kernel of {:g} mm full width at half maximum.",
                           *choice.fwhm));
  std::vector<int> subjects;
  for (const FociSet* group : groups) {
    for (const FociGroup& experiment : *group) subjects.push_back(experiment.subjects);
  }
  const auto [fewest, most] = std::ranges::minmax(subjects);
  const auto width = [](int count) { return ale_sigma(count) * fwhm_per_sigma; };
  add(fmt::format(
      "Each focus was blurred with a Gaussian kernel whose width follows from the experiment's sample size {}: {} mm "
      "full width at half maximum, for {} subjects.",
      cite({Work::eickhoff_2009}),
      fewest == most ? fmt::format("{:.1f}", width(most)) : fmt::format("{:.1f} to {:.1f}", width(most), width(fewest)),
      fewest == most ? fmt::to_string(most) : fmt::format("{} to {}", fewest, most)));
}

void Methods::density(const FociSet& experiments, const Matrix3& bandwidth, Weights weights) {
  add(
      fmt::format("The density of {} was estimated with a Gaussian kernel whose standard deviations along x, y and z "
                  "were {:.3g} mm, every {} counting the same.",
                  describe(experiments), fmt::join(as_array(bandwidth.diagonal().cwiseSqrt()), ", "),
                  weights_names.at(static_cast<std::size_t>(weights))));
}

void Methods::density_null(const InferenceOptions& options, const FociSet* background) {
  if (options.permutations == 0) return;
  add(fmt::format("The null came from {}, each of which {}.", permutations_of(options),
                  background != nullptr
                      ? fmt::format("drew as many from a background of {}", count_of(background->size(), "experiment"))
                      : "moved the foci to random voxels"));
}

void Methods::relocation_null(const KernelChoice& choice, const InferenceOptions& options) {
  add(fmt::format(
      "Uncorrected p-values came from the convolution of the experiments' distributions of {} over the mask.",
      choice.method == Method::ale ? "modelled activation" : "counts"));
  if (options.permutations > 0 && !is_fdr(options.correction))
    add(fmt::format("In each of {}, every focus was moved to a random voxel of the mask.", permutations_of(options)));
}

void Methods::shuffles(const InferenceOptions& options, std::size_t block_size) {
  if (options.permutations == 0) return;
  add(fmt::format(
      "Group labels were shuffled among whole experiments in {}{}.", permutations_of(options),
      block_size == 0 ? "" : fmt::format(", within blocks of at least {} with similar numbers of foci", block_size)));
}

void Methods::correction(const Inference& inference, const Layout& layout) {
  if (!inference.survivors) return add("No correction for multiple comparisons was made.");
  control(layout.options, inference.sides.size() == 2);
  labels();
}

void Methods::voxel_thresholds(const InferenceOptions& options, bool standardized) {
  if (options.permutations > 0 &&
      (options.correction == Correction::tfce || (standardized && options.correction == Correction::voxel)))
    add(fmt::format("Each voxel's distance from its null mean was scaled to z at that null's one-sided p of {}.",
                    options.cluster_forming_p));
}

void Methods::main_effects(const InferenceOptions& options) {
  add("Each group was also analysed alone, against foci moved to random voxels, as follows.");
  control(options, false);
}

void Methods::control(const InferenceOptions& options, bool two_sided) {
  const std::string neighbours = fmt::format("{}-connected", job_.arguments.get<std::string>("connectivity"));
  const std::string level = fmt::format("p < {}{}", options.alpha, two_sided ? ", over both directions" : "");
  switch (options.correction) {
    case Correction::cluster_size:
    case Correction::cluster_mass:
      add(
          fmt::format("Clusters of {} voxels were formed at an uncorrected p < {}, and the family-wise error was "
                      "controlled by their {} at {}.",
                      neighbours, options.cluster_forming_p,
                      options.correction == Correction::cluster_size ? "size" : "mass", level));
      break;
    case Correction::voxel:
      add(fmt::format("The family-wise error was controlled at the voxel level at {}.", level));
      break;
    case Correction::tfce:
      add(
          fmt::format("The family-wise error was controlled at {} by threshold-free cluster enhancement {} of z, with "
                      "E = 0.5, H = 2, steps of 0.1 and {} voxels.",
                      level, cite({Work::smith_2009}), neighbours));
      break;
    case Correction::fdr:
    case Correction::fdr_dependent:
      add(fmt::format("The false discovery rate over voxels was controlled at {} {}.", options.alpha,
                      cite({options.correction == Correction::fdr ? Work::benjamini_1995 : Work::benjamini_2001})));
  }
}

void Methods::labels() {
  if (const auto atlas = job_.arguments.find<std::string>("atlas"))
    return add(fmt::format("Anatomical labels are from {}.", file_name(*atlas)));

  add(fmt::format("Anatomical labels are the most probable ones of the Harvard-Oxford atlases {}.",
                  cite({Work::desikan_2006})));
}

std::string Methods::text() const {
  std::string text = paragraph_ + "\n";
  for (const Work work : cited_) text += fmt::format("\n{}\n", references.at(static_cast<std::size_t>(work)).full);
  return text;
}

}  // namespace metavox
