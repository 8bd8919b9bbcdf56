#include "host/density/leave_out.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <numeric>

#include "host/errors.hpp"

namespace metavox {

std::vector<double> log_density_without_study(const Sample& sample, double width, std::span<const HeldOut> places,
                                              int threads) {
  const auto start_of = [&](std::uint32_t study) -> std::size_t {
    return std::ranges::lower_bound(sample.points, study, {}, &Sample::Point::study) - sample.points.begin();
  };
  std::vector<PointQuery> queries;
  queries.reserve(places.size());
  for (const HeldOut& place : places) queries.push_back({place.mm, start_of(place.study), start_of(place.study + 1)});
  std::vector<double> logs = sample.log_density(width * width * Matrix3::Identity(), queries, threads);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    logs[i] -= std::log1p(-static_cast<double>(queries[i].skip_end - queries[i].skip_first) /
                          static_cast<double>(sample.points.size()));
  }
  return logs;
}

LeaveOutWidth leave_out_width(Sample sample, LeaveOut unit, int threads) {
  for (std::uint32_t i = 0; Sample::Point& point : sample.points) {
    point.weight = 1;
    if (unit == LeaveOut::focus) point.study = i++;
  }
  if (sample.points.front().study == sample.points.back().study) {
    throw InputError(
        "all foci are of one study, so none can be left out to choose a width; give one, such as --bandwidth 4");
  }
  std::vector<HeldOut> places;
  for (const std::size_t i : sample.spread(5e7)) places.push_back({sample.points[i].mm, sample.points[i].study});
  const auto cost = [&](double log2_width) {
    const std::vector<double> logs = log_density_without_study(sample, std::exp2(log2_width), places, threads);
    return -std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
  };

  // The cost can have a second dip at the spacing of rounded coordinates, so every octave is looked at first.
  // The floor matters when most foci have an exact twin: the cost then falls without limit.
  constexpr int lowest = -1;
  constexpr int highest = 6;
  std::vector<double> costs;
  for (int octave = lowest; octave <= highest; ++octave) costs.push_back(cost(octave));
  const auto best = static_cast<double>(lowest + (std::ranges::min_element(costs) - costs.begin()));
  const auto [log2_width, least] = boost::math::tools::brent_find_minima(cost, std::max<double>(best - 1, lowest),
                                                                         std::min<double>(best + 1, highest), 22);
  return {std::exp2(log2_width), least};
}

}  // namespace metavox
