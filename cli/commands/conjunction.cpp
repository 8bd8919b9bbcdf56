#include "host/meta/conjunction.hpp"

#include "cli/commands/commands.hpp"
#include "cli/inference_options.hpp"
#include "cli/methods.hpp"
#include "cli/shared_options.hpp"
#include "cli/summary.hpp"
#include "host/errors.hpp"
#include "host/strings.hpp"
#include "io/results/inference_result.hpp"

namespace metavox {
namespace {

Path thresholded_map(const Path& given) {
  const bool is_ours = exists(given.parent_path() / "run.json");
  if (is_ours && (given.filename() == "z.nii.gz" || given.filename() == "p.nii.gz"))
    throw InputError("{}: is not thresholded; give its folder instead", given.string());
  if (!is_directory(given)) return given;
  if (exists(given / "z_thresholded.nii.gz")) return given / "z_thresholded.nii.gz";
  if (exists(given / "stat_thresholded.nii.gz")) return given / "stat_thresholded.nii.gz";
  throw InputError("{}: holds no thresholded map; run its analysis with a correction", given.string());
}

bool is_same_grid(const Grid& a, const Grid& b) {
  const auto corners_agree = [&](const Int3& corner) {
    return squared_distance(a.centre(corner), b.centre(corner)) < 1e-4;
  };
  return a.size == b.size && a.space == b.space && corners_agree({}) && corners_agree({a.size[0], 0, 0}) &&
         corners_agree({0, a.size[1], 0}) && corners_agree({0, 0, a.size[2]});
}

void run(const Invocation& invocation) {
  Job job(invocation);
  const auto& names = job.arguments.get<std::vector<std::string>>("inputs");
  if (names.size() < 2) throw InputError("a conjunction needs at least two results or maps");
  const Destination folder = job.destination(Destination::Kind::folder);
  Grid grid;
  std::vector<std::vector<float>> maps;
  for (const std::string& name : names) {
    Image image = read_image(thresholded_map(name), job.files, {.fallback = job.conversion.target()});
    if (maps.empty()) grid = image.grid;
    if (!is_same_grid(grid, image.grid))
      throw InputError("{}: is not on the grid of {}; run both with the same --voxel-size, --mask and --output-space",
                       name, names[0]);
    if (std::ranges::contains(maps, image.values)) job.findings.remark(name + ": is the same as an earlier map");
    maps.push_back(std::move(image.values));
  }
  job.conversion = SpaceConversion(grid.space);
  const Mask mask(grid, [](int, int, std::span<std::uint8_t> inside) { std::ranges::fill(inside, 1); });
  const Layout layout{mask, inference_options(job.arguments), job.atlas(), job.conversion};
  const Conjunction conjunction(maps, mask, layout.options.connectivity);

  const VoxelValue least = [&](std::size_t voxel) { return conjunction.values[voxel]; };
  Result result = job.result(Json::object(), mask);
  add_maps(result, {least});
  add_survivors(result, conjunction.survivors, {least}, layout);
  Methods methods(job, {}, &mask);
  methods.add(fmt::format("The conjunction of {} thresholded maps was their minimum {}.", maps.size(),
                          methods.cite({Methods::Work::nichols_2005})));
  methods.labels();
  result.methods = methods.text();
  job.publish(folder, std::move(result), fmt::format("Conjunction of {}", count_of(maps.size(), "map")),
              describe(conjunction.survivors, "in all of them", layout, least));
}

}  // namespace

Command conjunction_command() {
  const Options inputs{{.name = "inputs",
                        .type = Option::Type::inputs,
                        .value_name = "RESULT...",
                        .help = "Result folders, or thresholded NIfTI maps, on one grid",
                        .required = true}};
  return {"conjunction", "Find what survives in each of several results",
          inputs + options::result_folder() + options::clusters() + options::threads(), run};
}

}  // namespace metavox
