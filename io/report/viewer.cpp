#include "io/report/viewer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "host/model/preview.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/markup.hpp"

namespace metavox {
namespace {

std::string grid_attributes(const Int3& size, const Affine& to_mm) {
  const auto rows = to_mm.inverse().rows;
  return fmt::format(R"(data-size="{}" data-to-voxel="{:.9g} {:.9g} {:.9g}")", fmt::join(size, " "),
                     fmt::join(rows[0], " "), fmt::join(rows[1], " "), fmt::join(rows[2], " "));
}

std::string packed_layer(const Image& image, const draw::ColourScale& scale, double step, int most) {
  const std::size_t count = image.values.size();
  std::string bytes(2 * count, '\0');
  const auto inverse = static_cast<float>(1 / step);
  // What is not zero stays so, unless it would fade from sight anyway.
  const float least = scale.fades ? 0 : 1;
  for (std::size_t i = 0; i < count; ++i) {
    const float value = image.values[i];
    const int size =
        value == 0 ? 0
                   : static_cast<int>(std::clamp(std::abs(value) * inverse + 0.5F, least, static_cast<float>(most)));
    const int steps = value < 0 ? -size : size;
    bytes[i] = static_cast<char>(steps);
    bytes[count + i] = static_cast<char>(steps >> 8);
  }
  for (int steps = -most; steps <= most; ++steps) {
    const bool is_near_edge = std::abs(steps) * step > scale.low - step && steps != 0;
    const draw::Colour own = scale(static_cast<float>(
        is_near_edge ? std::copysign(std::max(std::abs(steps) * step, scale.low), steps) : steps * step));
    bytes.append(reinterpret_cast<const char*>(&own), sizeof own);
  }
  return zlib_pack(bytes);
}

}  // namespace

std::string viewer_html(const Showing& showing) {
  const figures::Backdrop& backdrop = showing.backdrop;
  std::string html = fmt::format(R"(<h2>Slices</h2><div id="slices" data-bounds="{} {}"></div><div class="controls">)",
                                 fmt::join(backdrop.bounds.low, " "), fmt::join(backdrop.bounds.high, " "));
  for (const char axis : {'x', 'y', 'z'})
    html += fmt::format(R"(<label>{0} <input id="{0}" type="number" step="any"></label>)", axis);
  html += fmt::format(
      R"(<b id="value" aria-label="Value"></b></div><div class="controls"{}><select id="layer" aria-label="Map">)",
      showing.layers.empty() ? R"( style="display:none")" : "");
  for (const Showing::Layer& layer : showing.layers) html += fmt::format("<option>{}</option>", escaped(layer.name));
  html +=
      R"(</select><span><span id="least"></span><canvas id="bar" width="144" height="1"></canvas><span id="most"></span></span>)"
      R"(<label>Hide below <input id="threshold" type="range" min="0" value="0"> <span id="hidden"></span></label></div>)"
      "<small>Click or drag in a slice, or click a row of a table.</small>\n";
  if (!backdrop.has_template()) return html;
  using figures::Anatomy;
  const Grid grid = Anatomy::built_in_grid();
  std::vector<int> shades{255};
  for (int level = 1; level <= Anatomy::white; ++level) shades.push_back(Anatomy::shade_of(level));
  return html +
         fmt::format(R"(<script type="text/plain" id="anatomy" {} data-offset="{}" data-shades="{}">{}</script>)",
                     grid_attributes(grid.size, backdrop.from_anatomy.after(grid.to_mm)), Anatomy::header_bytes,
                     fmt::join(shades, " "), base64(Anatomy::built_in_file()));
}

std::string layer_html(const figures::Map& map, std::size_t index, std::size_t most_bytes) {
  const draw::ColourScale& scale = map.scale;
  // A power of ten, so that the values that the viewer shows are rounded ones.
  const double finest = scale.high / (most_bytes < 200'000 ? 300 : 2000);
  const double step = scale.is_labels ? 1 : std::pow(10, std::ceil(std::log10(std::max(finest, 1e-30))));
  const int most = static_cast<int>(std::min(std::round(scale.high / step), 32767.0));
  Grid grid = map.image->grid;
  std::string packed = packed_layer(*map.image, scale, step, most);
  for (std::size_t voxels = map.image->values.size(); packed.size() > most_bytes && voxels > 8;) {
    const Image coarser = preview(*map.image, voxels / 2);
    voxels = std::min(voxels / 2, coarser.values.size());
    grid = coarser.grid;
    packed = packed_layer(coarser, scale, step, most);
  }
  return fmt::format(
      R"(<script type="text/plain" id="layer-{}" {} data-title="{}" data-step="{}" data-least="{}" data-most="{}" data-peak="{:g}">{}</script>)",
      index, grid_attributes(grid.size, grid.to_mm), escaped(map.title), step,
      scale.has_negative ? -most : static_cast<int>(std::round(scale.low / step)), most, fmt::join(map.peak(), " "),
      base64(packed));
}

}  // namespace metavox
