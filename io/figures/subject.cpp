#include "io/figures/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"

namespace metavox::figures {

Map::Map(Image preview, std::string name, const MapStyle& style)
    : image(std::make_shared<const Image>(std::move(preview))), title(std::move(name)) {
  const auto threshold = static_cast<float>(style.threshold.value_or(0));
  float least = std::numeric_limits<float>::max();
  float most = 0;
  scale = {.palette = style.palette, .has_positive = false, .is_labels = style.is_labels};
  for (const float value : image->values) {
    const float size = std::abs(value);
    if (size == 0 || size < threshold) continue;
    (value > 0 ? scale.has_positive : scale.has_negative) = true;
    least = std::min(least, size);
    if (std::isfinite(size)) most = std::max(most, size);
  }
  scale.high = style.maximum.value_or(most > 0 ? most : threshold + 1);
  scale.fades = !style.threshold && !style.is_labels && least < 0.02 * most;
  scale.low = style.threshold || scale.fades ? threshold : std::min<double>(least, scale.high);
}

Vec3 Map::peak() const {
  const Int3& size = image->grid.size;
  const auto size_of = [](float value) { return std::abs(value); };
  const float most = size_of(std::ranges::max(image->values, {}, size_of));
  // Of a plateau, as labels and counts make them, the voxel nearest to its middle.
  std::vector<Vec3> places;
  Vec3 sum{};
  for (int i = 0; i < std::ssize(image->values); ++i) {
    if (size_of(image->values[i]) == most)
      sum = moved(sum,
                  places.emplace_back(image->grid.centre({i % size[0], i / size[0] % size[1], i / size[0] / size[1]})));
  }
  const Vec3 middle = moved({}, sum, 1.0 / static_cast<double>(places.size()));
  return is_empty() ? Vec3{}
                    : std::ranges::min(places, {}, [&](const Vec3& mm) { return squared_distance(mm, middle); });
}

void Subject::fit() {
  constexpr double margin = 3;
  Box& bounds = backdrop.bounds;
  for (const FociLayer& layer : layers) {
    for (const Vec3& mm : layer.foci) {
      for (int axis = 0; axis < 3; ++axis) {
        bounds.low[axis] = std::min(bounds.low[axis], mm[axis] - margin);
        bounds.high[axis] = std::max(bounds.high[axis], mm[axis] + margin);
      }
    }
  }
}

Colour Subject::colour_of(std::size_t layer) const {
  // The first categories are as red and blue as a map.
  return !map ? category(layer) : layer == 0 ? Colour{55, 55, 62} : category(layer + 1);
}

std::size_t Subject::count_foci() const {
  std::size_t count = 0;
  for (const FociLayer& layer : layers) count += layer.foci.size();
  return count;
}

std::vector<FociLayer> Subject::thinned(std::size_t most) const {
  const double step = std::max(1.0, static_cast<double>(count_foci()) / static_cast<double>(most));
  std::vector<FociLayer> kept;
  for (const FociLayer& layer : layers) {
    std::vector<Vec3>& foci = kept.emplace_back(FociLayer{layer.name, {}, colour_of(kept.size())}).foci;
    for (std::size_t i = 0; i < layer.foci.size(); i = static_cast<std::size_t>(step * foci.size()))
      foci.push_back(layer.foci[i]);
  }
  return kept;
}

Drawing Subject::key(double width, std::size_t most_foci) const {
  std::vector<LegendEntry> entries;
  for (std::size_t i = 0; layers.size() > 1 && i < layers.size(); ++i)
    entries.push_back({layers[i].name, colour_of(i), marker_of(i)});
  Drawing drawing = legend(entries, width);
  if (count_foci() <= most_foci) return drawing;
  drawing.height += 11;
  drawing.text({8, drawing.height - 4},
               fmt::format("An even sample of about {} of the {}", most_foci, count_of(count_foci(), "focus", "foci")),
               {7, Anchor::start, grey});
  return drawing;
}

Drawing with_colour_bar(Drawing part, const std::optional<Map>& map) {
  if (!map || map->is_empty()) return part;
  const double height = std::clamp(part.height - 8, 50.0, 130.0);
  part.place(colour_bar(map->scale, map->title, height), {part.width, std::max((part.height - height) / 2, 0.0)});
  part.width += colour_bar_width;
  part.height = std::max(part.height, height);
  return part;
}

}  // namespace metavox::figures
