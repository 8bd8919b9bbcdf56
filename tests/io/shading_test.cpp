#include "io/figures/shading.hpp"

#include <gtest/gtest.h>

#include <random>

namespace metavox::test {
namespace {

using figures::Solid;

/// A square of 20 mm that faces up, at a height of `slope` times x, cut into uneven triangles.
Solid sheet(draw::Colour colour, double slope) {
  constexpr std::uint32_t side = 11;
  std::mt19937 random(1);
  Solid solid{"", {}, colour, false};
  for (std::uint32_t j = 0; j < side; ++j) {
    for (std::uint32_t i = 0; i < side; ++i) {
      // In eighths, so that many corners and edges lie exactly on samples.
      const auto place = [&](std::uint32_t k) {
        return 2.0 * k - 10 + (k % 10 == 0 ? 0 : static_cast<double>(random() % 6) / 8);
      };
      const double x = place(i);
      solid.mesh.points.push_back({x, place(j), slope * x});
      if (const std::uint32_t own = j * side + i; i > 0 && j > 0) {
        solid.mesh.triangles.push_back({own - side - 1, own - side, own});
        solid.mesh.triangles.push_back({own - side - 1, own, own - 1});
      }
    }
  }
  return solid;
}

draw::Pixels seen_from_above(const std::vector<Solid>& solids) {
  return figures::shade(solids, {{0, 0, 1}, {{-10, -10, 0}, {10, 10, 0}}, 1}, 6, 2).pixels;
}

TEST(Shading, TranslucentTrianglesNeitherPartNorOverlap) {
  draw::Pixels pixels = seen_from_above({sheet({200, 0, 0, 100}, 0)});
  for (int y = 0; y < 120; ++y) {
    for (int x = 0; x < 120; ++x) ASSERT_EQ(pixels.at(x, y).a, 100) << x << ", " << y;
    EXPECT_EQ(pixels.at(120, y).a, 0);
  }
}

TEST(Shading, TheNearerOfTwoCrossingSheetsShows) {
  draw::Pixels pixels = seen_from_above({sheet({255, 0, 0}, 1), sheet({0, 0, 255}, -1), sheet({0, 255, 0, 100}, 0)});
  for (int y = 0; y < 120; ++y) {
    for (int x = 0; x < 120; ++x) {
      const draw::Colour own = pixels.at(x, y);
      ASSERT_EQ((std::array<int, 3>{own.r, own.g, own.b}), (x < 60 ? std::array{0, 0, 255} : std::array{255, 0, 0}))
          << x << ", " << y;
    }
  }
}

}  // namespace
}  // namespace metavox::test
