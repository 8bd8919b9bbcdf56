#pragma once
// A subject in three dimensions.

#include "io/figures/subject.hpp"

namespace metavox::figures {

struct Solid {
  std::string name;
  Mesh mesh;
  Colour colour;
  bool is_lit = true;

  /// If set, the colour of a point of a triangle, from the weights of its corners.
  std::function<Colour(const std::array<std::uint32_t, 3>& corners, const Vec3& weights)> paint{};
};

/// The map's surfaces, of which all but the innermost are translucent, and the ellipsoids.
std::vector<Solid> solids_of(const Subject& subject);

/// Those in a translucent brain, and the foci.
struct Scene {
  Scene(const Subject& subject, std::size_t most_foci);

  std::vector<Solid> solids;
  std::vector<FociLayer> layers;
};

/// The solid form of a layer's marker, around the origin.
Solid glyph_of(std::size_t layer, Colour colour, double radius = 1.6);

/// glTF 2.0, binary and as text, and VRML97. All are in metres with y up: (x, y, z) mm becomes (x, z, -y) / 1000.
std::string glb_bytes(const Scene& scene);
std::string gltf_text(const Scene& scene);
std::string vrml_text(const Scene& scene);

}  // namespace metavox::figures
