#include <gtest/gtest.h>

#include <cmath>

#include "kernels/common/clusters.hpp"
#include "kernels/common/scatter.hpp"
#include "kernels/cpu/threads.hpp"
#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

TEST(PortableExp, AgreesWithTheMathsLibrary) {
  for (int step = 0; step < 400; ++step) {
    const double x = 1e-12 * std::pow(1.085, step);
    EXPECT_NEAR(one_minus_exp_neg(x) / -std::expm1(-x), 1, 1e-14) << x;
    EXPECT_NEAR(exp_neg(x) / std::exp(-x), 1, 1e-14 * (1 + x)) << x;
  }
  EXPECT_EQ(one_minus_exp_neg(0), 0);
}

TEST(RandomBlock, IsPhilox4x32WithTenRounds) {
  // Random123's known answer for a counter and key of zero.
  const auto bits = random_block(0, 0, 0);
  EXPECT_EQ((std::array{bits[0], bits[1], bits[2], bits[3]}),
            (std::array{0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}));
}

TEST(RandomBlock, UsesAll64BitsOfSeedAndPermutation) {
  EXPECT_NE(random_block(1ULL << 32, 0, 0), random_block(0, 0, 0));
  EXPECT_NE(random_block(0, 1ULL << 32, 0), random_block(0, 0, 0));
}

TEST(Brick, RowsDoNotWrapIntoEachOther) {
  const auto bit = [](int x, int y, int z) { return BrickBits{1} << brick_element(x, y, z); };
  EXPECT_EQ(count_pieces(bit(3, 0, 0) | bit(0, 1, 0), Connectivity::faces), 2);
  EXPECT_EQ(count_pieces(bit(0, 3, 0) | bit(0, 0, 1), Connectivity::faces), 2);
  EXPECT_EQ(count_pieces(bit(1, 1, 1) | bit(2, 2, 1), Connectivity::faces), 2);
  EXPECT_EQ(count_pieces(bit(1, 1, 1) | bit(1, 2, 1) | bit(1, 2, 0) | bit(0, 2, 0), Connectivity::faces), 1);
  EXPECT_EQ(count_pieces(0x5A5AA5A55A5AA5A5, Connectivity::faces), 32);
}

TEST(VoxelLookup, FindsEveryVoxelAndDrawsThemAll) {
  for (const double fill : {0.01, 0.5, 1.0}) {
    const ScatterCase c({.name = "", .fill = fill});
    const VoxelLookup lookup = c.domain.lookup();
    for (std::uint32_t i = 0; i < c.voxels.size(); ++i) ASSERT_EQ(lookup[i], c.voxels[i]);
    EXPECT_EQ(lookup.draw(0), c.voxels.front());
    EXPECT_EQ(lookup.draw(0xFFFFFFFF), c.voxels.back());
  }
}

TEST(FocusKernels, RoundedOffsetsShareAFewTables) {
  const ScatterCase c({.name = "", .foci_each = 100, .spread = 1});
  const FocusKernels rounded(c.foci, 8);
  EXPECT_EQ(rounded.axes.size(), 9);
  for (std::size_t i = 0; i < c.foci.size(); ++i) {
    EXPECT_NEAR(rounded.home[i][1] + rounded.shapes[rounded.foci[i].axis[1]].offset, c.foci[i].position[1], 1.0 / 16);
  }
}

TEST(ParallelFor, VisitsEachIndexOnceAndPassesOnAnException) {
  std::vector<int> visits(1000);
  parallel_for(3, visits.size(), [&](std::size_t index, int) { ++visits[index]; });
  EXPECT_EQ(visits, std::vector<int>(1000, 1));
  EXPECT_THROW(parallel_for(3, 100, [&](std::size_t index, int) { ++visits.at(index * 20); }), std::out_of_range);
}

}  // namespace
}  // namespace metavox::test
