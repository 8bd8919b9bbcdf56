#include "kernels/cpu/threads.hpp"

#include <gtest/gtest.h>

namespace metavox::test {
namespace {

TEST(Team, RunsEveryIndexOnceInLoopAfterLoopAndSurvivesAFailure) {
  Team team(4);
  for (std::size_t round = 0; round < 300; ++round) {
    std::vector<int> visits(round % 11);
    team.for_each(visits.size(), [&](std::size_t i, int thread) { visits[i] += thread < team.size() ? 1 : 2; });
    ASSERT_EQ(visits, std::vector(visits.size(), 1));
    if (round % 50 > 0) continue;
    EXPECT_THROW(team.for_each(9, [](std::size_t, int) { throw std::range_error("planted"); }), std::range_error);
  }
}

}  // namespace
}  // namespace metavox::test
