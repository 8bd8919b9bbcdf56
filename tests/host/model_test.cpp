#include <random>

#include "io/inputs/built_in.hpp"
#include "tests/support/fixtures.hpp"

namespace metavox::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

TEST(Space, TalairachToMniMatchesNimare) {
  // nimare.utils.tal2mni([[-40, 11, 4]]), which uses the same pooled fit.
  EXPECT_THAT(SpaceConversion()({-40, 11, 4}, Space::talairach),
              Pointwise(DoubleNear(1e-3), Vec3{-41.6764, 12.8863, -0.2089}));
  EXPECT_EQ(SpaceConversion()({1, 2, 3}, Space::unknown), (Vec3{1, 2, 3}));
}

TEST(Space, EachFitIsUndoneByItsInverse) {
  for (const Lancaster fit : {Lancaster::pooled, Lancaster::spm, Lancaster::fsl}) {
    const Vec3 there = SpaceConversion(Space::talairach, fit)({30, -60, 45}, Space::mni);
    EXPECT_GT(squared_distance(there, {30, -60, 45}), 10);
    EXPECT_THAT(SpaceConversion(Space::mni, fit)(there, Space::talairach),
                Pointwise(DoubleNear(1e-12), Vec3{30, -60, 45}));
  }
}

TEST(Space, SpellingsThatNameBothSpacesAreNotGuessed) {
  for (const char* name : {"TAL", "talairach", "Talaraich", "Talairach & Tournoux"})
    EXPECT_EQ(parse_space(name), Space::talairach);
  for (const char* name : {"mni ", "MNI152", "MNI space", "ICBM"}) EXPECT_EQ(parse_space(name), Space::mni);
  for (const char* name : {"mni2tal", "TAL to MNI", "native"}) EXPECT_EQ(parse_space(name), std::nullopt);
}

TEST(Mask, ContainsThePointsOfItsVoxels) {
  const Mask mask = box_mask({3, 3, 3}, 2);
  EXPECT_TRUE(mask.contains({-0.9, 4.9, 2}));
  EXPECT_FALSE(mask.contains({-1.1, 0, 0}));
  EXPECT_FALSE(mask.contains({0, 0, 5.1}));
}

TEST(Mask, KeepsItsVolumeWhenMadeFiner) {
  const Mask fine = box_mask({3, 4, 5}, 2).resampled({0.5, 0.5, 0.25}, SpaceConversion(), 2);
  EXPECT_EQ(fine.size() * fine.grid().voxel_volume(), 3 * 4 * 5 * 8);
  EXPECT_THAT([] { return box_mask({1000, 1, 1}, 2).resampled({0.25, 1, 1}, SpaceConversion(), 1); },
              refuses("the limit is 4096"));
}

TEST(Mask, ResampledHoldsTheVoxelsWhoseCentresLieInIt) {
  std::mt19937 random(1);
  const auto size = [&] { return std::array{0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 4.3}[random() % 7]; };
  for (int trial = 0; trial < 60; ++trial) {
    Grid grid{{9, 5, 4}};
    for (int axis = 0; axis < 3; ++axis) {
      grid.to_mm.rows[axis][axis] = trial % 10 == axis ? -size() : size();
      grid.to_mm.rows[axis][3] = -5 * size();
    }
    if (trial % 5 == 3) grid.to_mm.rows[1][2] = 0.3;
    if (trial % 10 == 4) grid.to_mm.rows[0][1] = 0.3;
    const Mask mask(grid, [&](int, int, auto inside) { std::ranges::generate(inside, [&] { return random() % 2; }); });
    const Mask made = mask.resampled({size(), size(), size()}, SpaceConversion(), 2);
    const Mask whole(made.grid(), [](int, int, auto inside) { std::ranges::fill(inside, 1); });
    whole.for_each([&](std::uint32_t, const Int3& voxel) {
      ASSERT_EQ(made.find(voxel).has_value(), mask.contains(made.grid().centre(voxel))) << trial;
    });
  }
}

TEST(BuiltInMask, HasTheTemplatesVoxelsAndItsVolumeAtOtherSizes) {
  EXPECT_EQ(built_in_mask(2, SpaceConversion(), 1).size(), 228483);
  EXPECT_EQ(built_in_mask(1, SpaceConversion(), 1).size(), 1827243);
  EXPECT_NEAR(built_in_mask(3, SpaceConversion(), 1).size() * 27.0 / 1827243, 1, 0.005);
  // The determinant of Lancaster's pooled fit.
  EXPECT_NEAR(built_in_mask(2, SpaceConversion(Space::talairach), 1).size() * 8.0 / 1827243, 0.7936, 0.002);
}

}  // namespace
}  // namespace metavox::test
