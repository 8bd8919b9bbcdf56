#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/figures/scene.hpp"
#include "io/formats/markup.hpp"

namespace metavox::figures {
namespace {

std::string shape_of(const Solid& solid) {
  const Colour& own = solid.colour;
  std::string text = fmt::format(
      "Shape {{\nappearance Appearance {{ material Material {{ diffuseColor {:.3f} {:.3f} {:.3f} transparency {:.3f} "
      "}} }}\n"
      "geometry IndexedFaceSet {{\ncreaseAngle 1.2\ncoord Coordinate {{ point [\n",
      own.r / 255.0, own.g / 255.0, own.b / 255.0, 1 - own.a / 255.0);
  for (const Vec3& point : solid.mesh.points) text += fmt::format("{:.2f},\n", fmt::join(point, " "));
  text += "] }\ncoordIndex [\n";
  for (const auto& corners : solid.mesh.triangles) text += fmt::format("{} -1,\n", fmt::join(corners, " "));
  return text + "]\n}\n}\n";
}

}  // namespace

std::string vrml_text(const Scene& scene) {
  std::string text =
      "#VRML V2.0 utf8\n"
      "Background { skyColor [ 1 1 1 ] }\n"
      "NavigationInfo { type [ \"EXAMINE\" \"ANY\" ] avatarSize [ 0.01 0.01 0.01 ] }\n"
      "Viewpoint { position 0 0.2 0.27 orientation 1 0 0 -0.65 description \"From behind\" }\n"
      "Transform {\nrotation 1 0 0 -1.5707963\nscale 0.001 0.001 0.001\nchildren [\n";
  for (const Solid& solid : scene.solids) text += fmt::format("# {}\n{}", displayable(solid.name), shape_of(solid));
  for (std::size_t i = 0; i < scene.layers.size(); ++i) {
    text += fmt::format("# {}\n", displayable(scene.layers[i].name));
    for (const Vec3& mm : scene.layers[i].foci) {
      const bool is_first = &mm == scene.layers[i].foci.data();
      text += fmt::format("Transform {{ translation {:g} children [ {} Glyph{} {}] }}\n", fmt::join(mm, " "),
                          is_first ? "DEF" : "USE", i, is_first ? shape_of(glyph_of(i, scene.layers[i].colour)) : "");
    }
  }
  return text + "]\n}\n";
}

}  // namespace metavox::figures
