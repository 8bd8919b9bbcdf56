#include "host/inference/fdr.hpp"

#include <algorithm>
#include <boost/math/special_functions/digamma.hpp>
#include <cmath>
#include <numbers>
#include <vector>

namespace metavox {

void adjust_for_fdr(std::span<float> log_p, std::size_t tests, bool dependent, std::span<const std::uint32_t> counts) {
  const auto count_of = [&](std::uint32_t entry) -> std::size_t { return counts.empty() ? 1 : counts[entry]; };
  std::vector<std::pair<float, std::uint32_t>> falling;
  std::size_t rank = 0;
  for (std::uint32_t entry = 0; entry < log_p.size(); ++entry) {
    if (log_p[entry] >= 0) continue;
    falling.emplace_back(log_p[entry], entry);
    rank += count_of(entry);
  }
  std::ranges::sort(falling, std::greater(), &std::pair<float, std::uint32_t>::first);
  const auto all = static_cast<double>(tests);
  const double factor = all * (dependent ? boost::math::digamma(all + 1) + std::numbers::egamma : 1);
  double least = 0;
  for (const auto& [own, entry] : falling) {
    least = std::min(least, own + std::log(factor / static_cast<double>(rank)));
    log_p[entry] = static_cast<float>(least);
    rank -= count_of(entry);
  }
}

}  // namespace metavox
