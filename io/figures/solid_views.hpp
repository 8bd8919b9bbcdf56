#pragma once
// Views in depth. `detail` is in pixels to the point, for surfaces.

#include "io/figures/shading.hpp"

namespace metavox::figures {

/// Seen from behind, to the right and above: three walls with the brain's outline and the shadows of all that is
/// inside.
class CornerCube {
 public:
  explicit CornerCube(const Backdrop& backdrop);

  /// With `walls_file`, SVG refers to that for walls().
  [[nodiscard]] Drawing draw(const Subject& subject, double detail, std::size_t most_foci = 2000,
                             const std::string& walls_file = "") const;

  [[nodiscard]] const Drawing& walls() const { return *walls_; }

 private:
  [[nodiscard]] Vec3 on_wall(Vec3 mm, int axis) const;
  void add_solids(Drawing& drawing, const std::vector<Solid>& solids, double detail) const;
  void add_foci(Drawing& drawing, const std::vector<FociLayer>& layers) const;

  Box box_;
  Camera camera_;
  std::shared_ptr<Drawing> walls_;
};

/// The solids in a translucent brain, as the left hemisphere, all from above, and the right hemisphere.
Drawing surfaces(const Subject& subject, double detail);

struct Cortex {
  Mesh mesh;   ///< Where the map is read.
  Mesh shown;  ///< The same, or an inflated copy.
};

/// The lateral and medial face of each hemisphere.
Drawing cortex(const Subject& subject, std::span<const Cortex> meshes, double detail, int threads);

}  // namespace metavox::figures
