#include "cli/inference_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/methods.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"

namespace metavox {

using Type = Option::Type;

Option options::alpha() {
  return {"alpha", Type::number, "P", "The error rate that the correction controls", "0.05", 1e-7, 1};
}

Option options::correction(const std::string& default_value, const std::string& default_help) {
  return one_of("correction", {"size", "mass", "voxel", "tfce", "fdr", "fdr-dependent"},
                "What the cluster table and the thresholded maps are corrected by" + default_help, default_value);
}

Option options::ale_width() {
  return {"fwhm", Type::number, "MM", "One kernel width for all experiments, in place of the one from each sample size",
          "",     0.5,          50};
}

Option options::radius() {
  return {"radius", Type::number, "MM", "The radius of the sphere around each focus; by default 10", "", 0.5, 50};
}

Option options::prior() {
  return {"prior", Type::number,
          "P",     "The share of experiments taken to have a term, or to be in group a, before their foci are seen",
          "0.5",   1e-6,
          1 - 1e-6};
}

Options options::atlas() {
  return {
      {"atlas", Type::path, "FILE", "A NIfTI atlas for the tables' labels, in place of the built-in Harvard-Oxford"},
      {"atlas-labels", Type::path, "FILE", "A table of its labels' numbers and names"},
      one_of("atlas-space", {"mni", "talairach"}, "The space of --atlas, if its header is wrong")};
}

Options options::clusters() {
  return Options{one_of("connectivity", {"6", "18", "26"}, "Neighbours share a face, an edge or a corner", "6")} +
         atlas();
}

Options options::seed_region() {
  return {numbers("sphere", "X Y Z RADIUS", "A sphere as the region", -max_coordinate_mm, max_coordinate_mm, 4),
          {"region", Type::path, "FILE", "A NIfTI mask or atlas as the region"},
          numbers("label", "N...", "The values of --region that count; by default all but 0", -1e9, 1e9)};
}

InferenceOptions inference_options(const Arguments& arguments, InferenceOptions defaults) {
  return {.permutations =
              arguments.values().contains("permutations") ? arguments.count("permutations") : defaults.permutations,
          .seed = arguments.values().contains("seed") ? arguments.count("seed") : defaults.seed,
          .cluster_forming_p = arguments.find<double>("cluster-forming").value_or(defaults.cluster_forming_p),
          .alpha = arguments.find<double>("alpha").value_or(defaults.alpha),
          .correction = arguments.choice<Correction>("correction").value_or(defaults.correction),
          .connectivity = arguments.choice<Connectivity>("connectivity").value_or(defaults.connectivity)};
}

KernelChoice kernel_choice(const Arguments& arguments, Method method) {
  method == Method::ale ? refuse_options(arguments, {"radius", "weighted"}, "spheres, not ALE's kernel")
                        : refuse_options(arguments, {"fwhm"}, "Gaussian kernels; a sphere has --radius");
  return {method, arguments.find<double>("fwhm"), arguments.find<double>("radius").value_or(KernelChoice().radius),
          arguments.flag("weighted")};
}

void refuse_options(const Arguments& arguments, std::initializer_list<std::string> names, std::string_view purpose) {
  for (const std::string& name : names) {
    if (arguments.is_set(name)) throw InputError("--{} is for {}", name, purpose);
  }
}

SeedRegion seed_region(Job& job) {
  const auto numbers = job.arguments.find<std::vector<double>>("sphere");
  const auto path = job.arguments.find<std::string>("region");
  if (numbers.has_value() == path.has_value()) throw InputError("give either --sphere or --region");
  if (numbers) {
    refuse_options(job.arguments, {"label"}, "--region");
    const Sphere sphere{{(*numbers)[0], (*numbers)[1], (*numbers)[2]}, (*numbers)[3]};
    if (sphere.radius < 0) throw InputError("--sphere: the radius cannot be negative");
    return {[sphere](const Vec3& mm) { return sphere.contains(mm); },
            fmt::format("within {:g} mm of ({:g})", sphere.radius, fmt::join(sphere.centre, ", "))};
  }
  const std::vector<double> labels = job.arguments.find<std::vector<double>>("label").value_or(std::vector<double>());
  const auto mask = std::make_shared<const Mask>(job.region(*path, labels));
  const Affine to_mask = job.conversion.affine(mask->grid().space).inverse();
  return {[mask, to_mask](const Vec3& mm) { return mask->contains(to_mask(mm)); },
          fmt::format("in {}{} ({:.0f} mm3)",
                      labels.empty() ? "" : fmt::format("label {:g} of ", fmt::join(labels, " or ")), file_name(*path),
                      mask->size() * mask->grid().voxel_volume())};
}

}  // namespace metavox
