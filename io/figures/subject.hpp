#pragma once
// What a figure of the brain shows. Every view has the left hemisphere on its left.

#include <optional>

#include "io/draw/chart.hpp"
#include "io/draw/colours.hpp"
#include "io/figures/anatomy.hpp"

namespace metavox::figures {

using namespace draw;

struct MapStyle {
  std::optional<double> threshold{}, maximum{};
  Palette palette = Palette::heat;
  bool is_labels = false;
};

struct Map {
  /// From a preview. One that looks unthresholded fades toward zero, and any other starts at its weakest value.
  Map(Image preview, std::string name, const MapStyle& style = {});

  /// Where it is furthest from zero.
  [[nodiscard]] Vec3 peak() const;

  [[nodiscard]] bool is_empty() const { return !scale.has_positive && !scale.has_negative; }

  std::shared_ptr<const Image> image;
  std::string title;
  ColourScale scale;

  struct Level {
    double value;
    std::string name{};
  };
  std::vector<Level> levels{};  ///< Of its surfaces, rising. By default its edge, or three if it fades.
};

struct FociLayer {
  std::string name;
  std::vector<Vec3> foci;
  Colour colour = ink;  ///< Set by Subject::thinned.
};

struct Ellipsoid {
  Affine from_sphere;
  std::size_t category;
};

struct Subject {
  /// Widens the backdrop to all foci.
  void fit();

  [[nodiscard]] std::size_t count_foci() const;
  [[nodiscard]] Colour colour_of(std::size_t layer) const;

  /// Every so many foci of each layer, so that at most about `most` are left.
  [[nodiscard]] std::vector<FociLayer> thinned(std::size_t most) const;

  /// Of the layers, if there are several, and below it a line that says if foci were left out.
  [[nodiscard]] Drawing key(double width, std::size_t most_foci = SIZE_MAX) const;

  Backdrop backdrop = Backdrop();
  std::optional<Map> map{};
  std::vector<FociLayer> layers{};
  std::vector<Ellipsoid> ellipsoids{};  ///< Their categories are those of the layers.
};

/// A part with the map's colour bar beside it, if there is a map.
Drawing with_colour_bar(Drawing part, const std::optional<Map>& map);

}  // namespace metavox::figures
