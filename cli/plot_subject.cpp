#include "cli/plot_subject.hpp"

#include "cli/inference_options.hpp"
#include "cli/inputs.hpp"
#include "cli/shared_options.hpp"
#include "host/errors.hpp"
#include "host/model/preview.hpp"
#include "host/strings.hpp"
#include "io/formats/gifti.hpp"
#include "io/formats/previews.hpp"
#include "io/inputs/image_rows.hpp"

namespace metavox {
namespace {

using namespace figures;

constexpr std::size_t most_voxels = 12'000'000;

std::string stem_of(Path path) {
  if (!path.has_filename()) path = path.parent_path();
  return (path.extension() == ".gz" ? path.stem() : path).stem();
}

Map map_of(Job& job, const Path& path) {
  const Arguments& arguments = job.arguments;
  const Space stated = *parse_space(arguments.find<std::string>("map-space").value_or(""));
  const Previews file = read_previews(path, {stated});
  if (file.count > 1 && !arguments.is_set("volume"))
    throw InputError("{}: holds {}; choose one with --volume", path.string(), count_of(file.count, "volume"));
  const std::size_t volume = arguments.find<std::int64_t>("volume").value_or(1);
  if (volume > file.count) throw InputError("{}: holds only {}", path.string(), count_of(file.count, "volume"));
  if (file.grid.space == Space::talairach && stated == Space::unstated)
    job.findings.remark(path.string() +
                        ": drawn in Talairach space, as its header says; --map-space mni overrules that");
  job.conversion =
      SpaceConversion(file.grid.space, arguments.choice<Lancaster>("transform").value_or(Lancaster::pooled));
  const MapStyle style{arguments.find<double>("threshold"), arguments.find<double>("max"),
                       arguments.chosen<Palette>("palette"), file.are_labels || arguments.flag("labels")};
  if (style.maximum && *style.maximum <= style.threshold.value_or(0))
    throw InputError("--max must be above --threshold, and above 0");
  Map map(file.image(volume - 1, most_voxels),
          arguments.find<std::string>("legend").value_or(file.are_p_values ? "\u2212log p" : ""), style);
  if (map.is_empty()) job.findings.remark(path.string() + ": has no value to show");
  for (const double level : arguments.find<std::vector<double>>("levels").value_or(std::vector<double>()))
    map.levels.push_back({level});
  std::ranges::sort(map.levels, {}, &Map::Level::value);
  return map;
}

std::vector<FociLayer> layers_of(Job& job, const std::vector<Path>& paths) {
  const Inputs inputs(job, paths);
  const Selected selected = inputs.select(job.choice());
  // An annotation is a file, but no source.
  const bool is_each_a_layer = selected.rows.size() == paths.size();
  std::vector<FociLayer> layers;
  std::vector<std::size_t> layer_of_origin;
  for (std::size_t i = 0; i < selected.rows.size(); ++i) {
    if (is_each_a_layer || i == 0) layers.push_back({stem_of(paths[i]), {}});
    layer_of_origin.resize(layer_of_origin.size() + selected.rows[i].size(), layers.size() - 1);
  }
  const Mask anywhere = Box{{-200, -200, -200}, {200, 200, 200}}.mask(20, job.conversion.target());
  for (const FociGroup& own : inputs.gather(selected, anywhere, job.choice()).experiments)
    std::ranges::copy(own.foci, std::back_inserter(layers[layer_of_origin[own.origins[0]]].foci));
  return layers;
}

}  // namespace

Options options::plot_subject() {
  using Type = Option::Type;
  return {{"threshold", Type::number, "T", "Hide values nearer to zero", "", 0, 1e30},
          {"max", Type::number, "M", "The value of the lightest colour; by default the map's furthest from zero", "", 0,
           1e30},
          one_of("palette", {"heat", "viridis"}, "The colours of positive values; negative ones are blue", "heat"),
          {"legend", Type::text, "TEXT", "The title of the colour bar"},
          {"labels", Type::flag, "", "Take the map's values as labels, even if its header does not say so"},
          numbers("levels", "VALUE...", "The values of nested surfaces", 1e-30, 1e30),
          {"volume", Type::integer, "N", "Which volume of a file with several", "", 1, 1e7},
          one_of("map-space", {"mni", "talairach"}, "The space of the map, if its header is wrong"),
          {"background", Type::path, "FILE", "A NIfTI anatomy in place of the built-in brain"},
          {"surface", Type::paths, "FILE...", "GIFTI surfaces in the map's space, for the view `cortex`"},
          {"inflated", Type::paths, "FILE...", "Their inflated forms, in the same order, to show in their place"}};
}

Subject subject_of(Job& job) {
  std::vector<Path> maps;
  std::vector<Path> foci;
  for (const Path path : job.arguments.get<std::vector<std::string>>("inputs"))
    (is_image_file(path) ? maps : foci).push_back(path);
  if (maps.size() > 1) throw InputError("give one map at a time, not {} and {}", maps[0].string(), maps[1].string());
  if (maps.empty())
    refuse_options(job.arguments, {"threshold", "max", "palette", "legend", "labels", "levels", "volume", "map-space"},
                   "a NIfTI map");
  if (foci.empty()) refuse_options(job.arguments, {"space", "select", "sign"}, "foci");
  Subject subject;
  if (!maps.empty()) subject.map = map_of(job, maps[0]);
  if (!foci.empty()) subject.layers = layers_of(job, foci);
  subject.backdrop = Backdrop(job.conversion.target());
  if (const auto path = job.arguments.find<std::string>("background")) {
    const Image image = read_previews(*path, {}).image(0, 2 * most_voxels);
    subject.backdrop = Backdrop(extent_of(image.grid), std::make_shared<const Anatomy>(Anatomy::of(image)));
  }
  if (subject.map && !subject.map->is_empty() && !subject.backdrop.bounds.contains(subject.map->peak()))
    job.findings.remark(maps[0].string() +
                        ": its peak lies outside the anatomy; for a map in another space, give --background");
  subject.fit();
  return subject;
}

std::vector<Cortex> cortices_of(Job& job) {
  using Names = std::vector<std::string>;
  const Names surfaces = job.arguments.find<Names>("surface").value_or(Names());
  const Names inflated = job.arguments.find<Names>("inflated").value_or(surfaces);
  if (surfaces.empty()) throw InputError("the view `cortex` needs --surface");
  if (inflated.size() != surfaces.size()) throw InputError("--inflated needs one file for each of --surface");
  std::vector<Cortex> cortices;
  for (std::size_t i = 0; i < surfaces.size(); ++i) {
    const Mesh mesh = parse_gifti(job.files.read(surfaces[i]), surfaces[i]);
    const Cortex& own = cortices.emplace_back(
        Cortex{mesh, inflated[i] == surfaces[i] ? mesh : parse_gifti(job.files.read(inflated[i]), inflated[i])});
    if (own.shown.points.size() != mesh.points.size() || own.shown.triangles != mesh.triangles)
      throw InputError("{}: has other points or triangles than {}", inflated[i], surfaces[i]);
  }
  return cortices;
}

}  // namespace metavox
