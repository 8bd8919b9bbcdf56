#include "io/projection/saved_plane.hpp"

#include <algorithm>

#include "host/learning/cross_validation.hpp"
#include "io/formats/hdf5_reader.hpp"
#include "io/formats/hdf5_writer.hpp"
#include "io/results/result.hpp"

namespace metavox {
namespace {

using projection::Point;

void write_points(hdf5::Writer& file, const std::string& path, std::span<const Point> points) {
  std::vector<double> values;
  for (const Point& own : points) values.insert(values.end(), own.begin(), own.end());
  file.write<double>(path, values, {2});
}

std::vector<Point> read_points(const hdf5::Reader& file, const std::string& path) {
  const std::vector<double> values = hdf5::all_of<double>(file, path, 2);
  std::vector<Point> points;
  for (std::size_t i = 0; i < values.size(); i += 2) points.push_back({values[i], values[i + 1]});
  return points;
}

}  // namespace

void write_plane(hdf5::Writer& file, const projection::Plane& plane, const CellRecipe& recipe,
                 std::span<const std::string> column_names) {
  hdf5::Texts names;
  std::vector<double> means;
  for (const std::uint32_t column : plane.columns) {
    names.add(column_names[column]);
    means.push_back(recipe.means[column]);
  }
  names.write(file, "map/columns", true);
  file.write<double>("map/limits", recipe.limits);
  file.write<double>("map/means", means);
  file.write<double>("map/centres", plane.centres);
  file.write<double>("map/scales", plane.scales);
  file.write<double>("map/weights", plane.weights);
  write_points(file, "map/axes", plane.axes);
  write_points(file, "map/origin", {&plane.origin, 1});
  file.write<double>("map/anchors", plane.anchors.values,
                     {plane.columns.size(), std::max<std::size_t>((1 << 16) / plane.columns.size(), 1)});
  write_points(file, "map/anchor_places", plane.anchor_places);
  file.set_attribute("map", "method", projection::method_names.at(static_cast<std::size_t>(plane.method)));
  file.set_attribute("map", "log", recipe.takes_logs ? "yes" : "no");
  file.set_attribute("map", "scales_rows", plane.scales_rows ? "yes" : "no");
}

SavedPlane read_plane(const Path& path) {
  return hdf5::as_input(path.string(), [&] {
    const hdf5::Reader file(path);
    if (!file.is_group("map")) throw hdf5::Error("it is no result of metavox project");
    if (file.integer_attribute("/", "format_version") != result_format_version)
      throw hdf5::Error("it was written by a newer metavox");
    const auto numbers = [&](const char* name) { return hdf5::all_of<double>(file, std::string("map/") + name); };
    const auto method = std::ranges::find(projection::method_names, file.text_attribute("map", "method")) -
                        projection::method_names.begin();
    std::vector<std::string> names = hdf5::all_texts(file, "map/columns");
    const std::size_t count = names.size();
    const std::vector<Point> origin = read_points(file, "map/origin");
    if (count == 0 || origin.size() != 1 || method == std::ssize(projection::method_names))
      throw hdf5::Error("its map is damaged");
    SavedPlane saved{{static_cast<projection::Method>(method),
                      file.text_attribute("map", "scales_rows") == "yes",
                      count_to(count),
                      numbers("centres"),
                      numbers("scales"),
                      numbers("weights"),
                      read_points(file, "map/axes"),
                      origin[0],
                      {count, hdf5::all_of<double>(file, "map/anchors", count)},
                      read_points(file, "map/anchor_places")},
                     {numbers("limits"), file.text_attribute("map", "log") == "yes", numbers("means")},
                     std::move(names)};
    const projection::Plane& plane = saved.plane;
    const std::array sizes{plane.centres.size(), plane.scales.size(), plane.weights.size(), plane.axes.size(),
                           saved.recipe.means.size()};
    if (std::ranges::count(sizes, count) < std::ssize(sizes) || plane.anchors.rows() != plane.anchor_places.size() ||
        (saved.recipe.limits.size() | 2) != 2)
      throw hdf5::Error("its map is damaged");
    return saved;
  });
}

}  // namespace metavox
