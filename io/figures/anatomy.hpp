#pragma once
// The brain that figures show behind the data.

#include "host/model/mesh.hpp"
#include "host/model/region.hpp"

namespace metavox::figures {

/// Greys from 1 to `white`, and 0 outside the brain.
struct Anatomy {
  static constexpr int white = 63;
  static constexpr std::size_t header_bytes = 352;

  /// Darker than the image, so that the lightest colours stand out from white matter.
  static std::uint8_t shade_of(int grey) { return 35 + 190 * grey * grey / (white * white); }

  /// From a user's image, whose brightest hundredth becomes white.
  static Anatomy of(const Image& image);

  /// The built-in template, and the same as its gzipped NIfTI file.
  static const Anatomy& built_in();
  static std::string_view built_in_file();
  static Grid built_in_grid();

  Grid grid;
  std::string greys;
};

/// The template as it is seen along an axis: lines in the two other coordinates.
struct Outline {
  using Lines = std::vector<std::vector<std::array<double, 2>>>;
  Lines edges, sulci;
};
const Outline& outline_along(int axis);

class Backdrop {
 public:
  /// The built-in brain, in MNI or Talairach space.
  explicit Backdrop(Space space = Space::mni);

  /// Only this part of space, with a user's anatomy or none.
  explicit Backdrop(const Box& shown, std::shared_ptr<const Anatomy> own = {});

  [[nodiscard]] bool has_template() const { return has_template_; }

  /// Null if there is none.
  [[nodiscard]] const Anatomy* anatomy() const { return has_template_ ? &Anatomy::built_in() : own_.get(); }

  /// The template's smoothed surface; empty without the template.
  [[nodiscard]] Mesh hull() const;

  Box bounds;
  Affine from_anatomy{};  ///< From its millimetres to those shown.

 private:
  bool has_template_;
  std::shared_ptr<const Anatomy> own_;
};

}  // namespace metavox::figures
