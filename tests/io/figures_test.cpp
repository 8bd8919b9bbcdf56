#include <numbers>

#include "host/model/preview.hpp"
#include "io/draw/formats.hpp"
#include "io/figures/scene.hpp"
#include "io/formats/gifti.hpp"
#include "io/formats/gzip.hpp"
#include "io/formats/markup.hpp"
#include "io/formats/previews.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/images.hpp"

namespace metavox::test {
namespace {

using namespace draw;

double volume_of(const Mesh& mesh) {
  double sum = 0;
  for (const auto& [a, b, c] : mesh.triangles) sum += dot(mesh.points[a], cross(mesh.points[b], mesh.points[c])) / 6;
  return sum;
}

TEST(Markup, TextStaysText) {
  EXPECT_EQ(escaped("</script> & \"疼痛\"\n\x01\xff"), "&lt;/script&gt; &amp; &quot;疼痛&quot;  \uFFFD");
  EXPECT_EQ(base64("foob"), "Zm9vYg==");  // RFC 4648
  EXPECT_EQ(web_address("doi: 10.1000/a<b>"), "https://doi.org/10.1000/a%3Cb%3E");
  EXPECT_EQ(web_address("9065511"), "https://pubmed.ncbi.nlm.nih.gov/9065511/");
  EXPECT_EQ(web_address("javascript:alert(1)"), "");
}

TEST(Drawing, NumbersAndNamesFit) {
  EXPECT_EQ(number_text(-0.012345), "\u22120.0123");
  EXPECT_EQ(number_text(123456.7), "123457");
  EXPECT_EQ(number_text(2.5e-7), "2.5e\u22127");
  EXPECT_EQ(shortened("疼痛疼痛疼痛", 3.5, 1), "疼痛\u2026");
  EXPECT_THAT(round_values({-0.7, 10.2}, 5), ElementsAre(0, 2, 4, 6, 8, 10));
  EXPECT_THAT(round_values({1, 1}, 5), ElementsAre());
}

TEST(Colours, RampsRunOneWayInLightness) {
  const auto lightness = [](Colour own) {
    return 0.2126 * std::pow(own.r, 2.2) + 0.7152 * std::pow(own.g, 2.2) + 0.0722 * std::pow(own.b, 2.2);
  };
  for (int step = 0; step < 20; ++step) {
    for (const Palette palette : {Palette::heat, Palette::viridis, Palette::cool})
      EXPECT_LT(lightness(ramp(palette, step / 20.0)), lightness(ramp(palette, (step + 1) / 20.0)));
    EXPECT_GT(lightness(ramp(Palette::blues, step / 20.0)), lightness(ramp(Palette::blues, (step + 1) / 20.0)));
  }
  const ColourScale scale{.low = 3.1, .high = 5, .has_negative = true};
  EXPECT_EQ(scale(3.09F), none);
  EXPECT_EQ(scale(NAN), none);
  EXPECT_EQ(scale(3.1F), ramp(Palette::heat, 0));
  EXPECT_EQ(scale(-INFINITY), ramp(Palette::cool, 1));
}

TEST(Drawing, CairoPaintsWhereTheMarksAre) {
  Drawing part{10, 10};
  part.box({0, 0, 10, 10}, {200, 10, 20});
  Drawing sheet{72, 36};
  sheet.place(part, {50, 20});
  Pixels pixels = rasterize(sheet, 144);
  EXPECT_EQ(std::pair(pixels.width, pixels.height), std::pair(144, 72));
  EXPECT_EQ(pixels.at(110, 50), (Colour{200, 10, 20}));
  EXPECT_EQ(pixels.at(99, 50), white);
  EXPECT_THAT([&] { return rasterize({72, 7200}, 600); }, refuses("lower --dpi"));
}

TEST(Meshes, TheSurfaceOfABallIsClosedAndHoldsItsVolume) {
  Image ball{{{31, 31, 31}}, {}};
  for (int i = 0; i < 31 * 31 * 31; ++i)
    ball.values.push_back(
        20 - std::sqrt(squared_distance(ball.grid.centre(from_flat_index(i, ball.grid.size)), {15.2, 14.9, 15})));
  Mesh mesh = isosurface(ball, 8);
  EXPECT_EQ(mesh.points.size() - mesh.triangles.size() / 2, 2);  // Euler's formula.
  constexpr double volume = 4 * std::numbers::pi * 12 * 12 * 12 / 3;
  EXPECT_NEAR(volume_of(mesh), volume, 0.01 * volume);
  smooth(mesh, 4);
  EXPECT_NEAR(volume_of(mesh), volume, 0.01 * volume);
  EXPECT_NEAR(volume_of(sphere(4).moved({{{{-12, 0, 0, 0}, {0, 12, 0, 0}, {0, 0, 12, 0}}}})), volume, 0.01 * volume);
  for (std::size_t layer = 0; layer < 4; ++layer) EXPECT_GT(volume_of(figures::glyph_of(layer, ink, 1).mesh), 1);
}

class Previewing : public InScratch {};

TEST_F(Previewing, AFileInAnyOrientationGivesThePreviewOfItsImage) {
  const Int3 size{7, 9, 8};
  std::vector<float> values(7 * 9 * 8);
  for (std::size_t i = 0; i < values.size(); i += 3)
    values[i] = static_cast<float>(static_cast<int>(i * 7919 % 41) - 20);
  std::array order{0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      Affine affine{{}};
      for (int axis = 0; axis < 3; ++axis) affine.rows[order[axis]][axis] = (flips >> axis & 1) != 0 ? -2 : 2;
      const std::string bytes = nifti_bytes(nifti_header(size, affine, DT_FLOAT32), values);
      for (const std::size_t most : {1000, 100, 1}) {
        const Image streamed = read_previews(file("map.nii", bytes), {}).image(0, most);
        const Image whole = preview(parse_image(bytes, "map", {}), most);
        ASSERT_EQ(streamed.values, whole.values);
        ASSERT_EQ(streamed.grid.to_mm, whole.grid.to_mm);
        ASSERT_EQ(std::ranges::max(streamed.values), 20);
      }
    }
  } while (std::ranges::next_permutation(order).found);
}

TEST(Previews, KeepAPeakInItsPlaceOnATiltedGrid) {
  Image image{{{20, 20, 20}, {{{{1.8, -0.6, 0, -40}, {0.6, 1.8, 0, 5}, {0, 0, 2, 0}}}}}, std::vector<float>(8000)};
  image.values[flat_index({3, 12, 7}, image.grid.size)] = -4;
  image.values[0] = NAN;
  const figures::Map map(preview(image, SIZE_MAX), "");
  EXPECT_LT(squared_distance(map.peak(), image.grid.centre({3, 12, 7})), 1.5);
  EXPECT_TRUE(map.scale.has_negative && !map.scale.has_positive);
}

std::string gifti_array(std::string_view intent, std::string_view more, const std::string& data) {
  return fmt::format(R"(<DataArray Intent="NIFTI_INTENT_{}" Dim1="3" {}><Data>{}</Data></DataArray>)", intent, more,
                     data);
}

TEST(Gifti, ReadsEachEncodingAndOrder) {
  const std::array<float, 9> by_column{1, 4, 7, 2, 5, 8, 3, 6, 9};
  const std::string points = gifti_array(
      "POINTSET",
      R"(Dim0="3" DataType="NIFTI_TYPE_FLOAT32" Encoding="GZipBase64Binary" ArrayIndexingOrder="ColumnMajorOrder")",
      base64(zlib_pack({reinterpret_cast<const char*>(by_column.data()), sizeof by_column})));
  const std::string big_endian =
      gifti_array("TRIANGLE", R"(Dim0="1" DataType="NIFTI_TYPE_INT32" Encoding="Base64Binary" Endian="BigEndian")",
                  "AAAAAgAAAAAAAAAB");
  const auto read = [&](const std::string& triangles) {
    return parse_gifti("<GIFTI>" + points + triangles + "</GIFTI>", "s.gii");
  };
  EXPECT_THAT(read(big_endian).points, ElementsAre(Vec3{1, 2, 3}, Vec3{4, 5, 6}, Vec3{7, 8, 9}));
  EXPECT_THAT(read(big_endian).triangles[0], ElementsAre(2, 0, 1));
  const auto typed = [&](const char* corners) {
    return read(gifti_array("TRIANGLE", R"(Dim0="1" Encoding="ASCII")", corners));
  };
  EXPECT_THAT(typed("0 1\n2").triangles[0], ElementsAre(0, 1, 2));
  EXPECT_THAT([&] { return typed("0 1 3"); }, refuses("the corner 3, but there are 3 points"));
  EXPECT_THAT([&] { return typed("0 1"); }, refuses("not of its stated size"));
  EXPECT_THAT([&] { return read(""); }, refuses("it is not a surface"));
}

}  // namespace
}  // namespace metavox::test
