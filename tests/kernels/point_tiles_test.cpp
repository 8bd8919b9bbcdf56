#include "kernels/cpu/point_tiles.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/scatter_cases.hpp"

namespace metavox::test {
namespace {

TEST(PointTiles, ListThePointsThatAssignRowWouldMove) {
  std::mt19937 random(1);
  // Small whole numbers, whose products are exact.
  const auto drawn = [&](std::size_t rows, std::size_t columns) {
    const Block block = Block::zeros(rows, columns);
    for (std::size_t row = 0; row < rows; ++row)
      std::generate_n(block.row(row), columns, [&] { return static_cast<float>(random() % 41) - 20; });
    return block;
  };
  for (const auto& [count, dimensions, clusters] :
       {std::array<std::size_t, 3>{1, 1, 2}, {64, 3, 1}, {65, 8, 4}, {200, 17, 7}, {9001, 10, 21}}) {
    const Block points = drawn(count, dimensions);
    const Block sums = drawn(clusters, dimensions);
    std::vector<ClusterCost> costs;
    for (std::size_t i = 0; i < clusters; ++i) {
      const float square = std::inner_product(sums.row(i), sums.row(i) + dimensions, sums.row(i), 0.0F);
      costs.push_back({-2, square + static_cast<float>(i + 1) / 32, 1, 2});
    }
    Team team(2);
    const PointTiles tiles(points, team);
    std::vector<float> labels(tiles.length());
    std::vector<std::pair<std::size_t, float>> expected;
    for (std::size_t point = 0; point < count; ++point) {
      const std::span values(points.row(point), dimensions);
      const auto dot = [&](const float* other) {
        return std::inner_product(values.begin(), values.end(), other, 0.0F);
      };
      std::vector<float> dots(clusters), own(clusters), to(clusters);
      for (std::size_t i = 0; i < clusters; ++i) dots[i] = dot(sums.row(i));
      const std::size_t label = random() % clusters;
      labels[point] = static_cast<float>(label);
      own[label] = 1;
      assign_row(dots.data(), dot(values.data()), costs.data(), static_cast<int>(clusters), own.data(), to.data());
      if (to != own) expected.emplace_back(point, std::ranges::find(to, 1) - to.begin());
    }
    for_each_instruction_set([&] {
      std::vector<std::pair<std::size_t, float>> found;
      for (const auto [point, to] : tiles.moves(sums, costs, labels)) found.emplace_back(point, to);
      EXPECT_EQ(found, expected);
    });
  }
}

}  // namespace
}  // namespace metavox::test
