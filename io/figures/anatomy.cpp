#include "io/figures/anatomy.hpp"

#include <algorithm>
#include <cmath>

#include "host/strings.hpp"
#include "io/formats/embed.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/previews.hpp"

METAVOX_EMBED(metavox_anatomy, METAVOX_SOURCE_DIR "/data/anatomy.nii.gz");
METAVOX_EMBED(metavox_outlines, METAVOX_SOURCE_DIR "/data/outlines.txt");

namespace metavox::figures {
namespace {

std::array<Outline, 3> read_outlines() {
  std::array<Outline, 3> outlines;
  for (const std::string_view row : split({metavox_outlines, metavox_outlines_end}, "\n")) {
    const std::vector<std::string_view> words = split(row, " ");
    Outline& outline = outlines.at(words[0][0] - '0');
    auto& line = (words[1] == "edge" ? outline.edges : outline.sulci).emplace_back();
    for (std::size_t i = 2; i < words.size(); i += 2)
      line.push_back({*parse_number(words[i]), *parse_number(words[i + 1])});
  }
  return outlines;
}

Anatomy unpack(bool with_greys) {
  const std::string name = "the built-in anatomy";
  Unpacker file(
      [rest = Anatomy::built_in_file()](std::span<char> out) mutable {
        const std::size_t count = rest.copy(out.data(), out.size());
        rest.remove_prefix(count);
        return count;
      },
      name);
  std::string header(Anatomy::header_bytes, '\0');
  file.read(header);
  Anatomy read{parse_grid(header, name), {}};
  read.greys.resize(with_greys ? read.grid.size[0] * read.grid.size[1] * read.grid.size[2] : 0);
  file.read(read.greys);
  return read;
}

/// The share of each coarse voxel that is brain gives a surface without steps.
Mesh make_hull() {
  constexpr int side = 5;
  const Anatomy& anatomy = Anatomy::built_in();
  const Int3& fine = anatomy.grid.size;
  const Int3 size{fine[0] / side + 3, fine[1] / side + 3, fine[2] / side + 3};
  constexpr double first = (side - 1) / 2.0 - side;
  Image shares{{size, anatomy.grid.to_mm.after({{{{side, 0, 0, first}, {0, side, 0, first}, {0, 0, side, first}}}})},
               std::vector<float>(size[0] * size[1] * size[2])};
  for (int z = 0; z < fine[2]; z += z % side == 4 ? 1 : 2) {
    for (int y = 0; y < fine[1]; y += y % side == 4 ? 1 : 2) {
      float* row = &shares.values[((z / side + 1) * size[1] + y / side + 1) * size[0] + 1];
      const char* greys = &anatomy.greys[(z * fine[1] + y) * fine[0]];
      for (int x = 0; x + side <= fine[0]; x += side)
        *row++ += static_cast<float>(side - std::count(greys + x, greys + x + side, 0));
    }
  }
  Mesh hull = isosurface(shares, 9 * side / 2.0F);
  smooth(hull, 3);
  return hull;
}

}  // namespace

Anatomy Anatomy::of(const Image& image) {
  std::vector<float> bright;
  std::ranges::copy_if(image.values, std::back_inserter(bright), [](float value) { return value > 0; });
  const auto top = bright.begin() + std::ssize(bright) * 99 / 100;
  std::ranges::nth_element(bright, top);
  Anatomy anatomy{image.grid, {}};
  for (const float value : image.values)
    anatomy.greys +=
        static_cast<char>(value > 0 ? 1 + std::lround((white - 1) * (value < *top ? value / *top : 1)) : 0);
  return anatomy;
}

std::string_view Anatomy::built_in_file() { return {metavox_anatomy, metavox_anatomy_end}; }

Grid Anatomy::built_in_grid() { return unpack(false).grid; }

const Anatomy& Anatomy::built_in() {
  static const Anatomy anatomy = unpack(true);
  return anatomy;
}

const Outline& outline_along(int axis) {
  static const std::array<Outline, 3> outlines = read_outlines();
  return outlines.at(axis);
}

Backdrop::Backdrop(Space space)
    : bounds{{-76, -111, -76}, {76, 77, 85}},
      from_anatomy(SpaceConversion(space).affine(Space::mni)),
      has_template_(true) {}

Backdrop::Backdrop(const Box& shown, std::shared_ptr<const Anatomy> own)
    : bounds(shown), has_template_(false), own_(std::move(own)) {}

Mesh Backdrop::hull() const {
  if (!has_template_) return {};
  static const Mesh hull = make_hull();
  return hull.moved(from_anatomy);
}

}  // namespace metavox::figures
