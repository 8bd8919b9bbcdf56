#include "host/density/outliers.hpp"

#include <algorithm>
#include <map>

#include "host/density/leave_out.hpp"
#include "host/errors.hpp"
#include "host/model/experiment.hpp"
#include "host/random.hpp"

namespace metavox {
namespace {

double quantile_of(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The sorted log densities of draws from the density itself.
std::vector<double> typical_logs(const Sample& sample, double width, Random random, int threads) {
  std::vector<PointQuery> draws(9999);
  for (PointQuery& draw : draws) {
    draw.at = sample.points[random.below(sample.points.size())].mm;
    for (double& coordinate : draw.at) coordinate += width * random.normal();
  }
  std::vector<double> logs = sample.log_density(width * width * Matrix3::Identity(), std::move(draws), threads);
  std::ranges::sort(logs);
  return logs;
}

std::vector<Outlier> score_class(const Sample& sample, ClassModel& model, Random random, int threads) {
  std::vector<HeldOut> places;
  places.reserve(sample.points.size());
  for (const Sample::Point& point : sample.points) places.push_back({point.mm, point.study});
  // The least expected twentieth would widen the kernel and shelter each other, so the model is made without them.
  const std::vector<double> first =
      log_density_without_study(sample, leave_out_width(sample, LeaveOut::study, threads).width, places, threads);
  const double cut = quantile_of(first, 0.05);
  Sample core;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (first[i] >= cut) core.points.push_back(sample.points[i]);
  }
  if (core.points.front().study == core.points.back().study) core = sample;
  model.width = leave_out_width(core, LeaveOut::study, threads).width;

  const std::vector<double> logs = log_density_without_study(core, model.width, places, threads);
  for (HeldOut& place : places) place.mm[0] = -place.mm[0];
  const std::vector<double> mirrored = log_density_without_study(core, model.width, places, threads);
  const std::vector<double> typical = typical_logs(core, model.width, random, threads);
  const auto p_of = [&](double log) {
    return static_cast<double>(1 + (std::ranges::upper_bound(typical, log) - typical.begin())) /
           static_cast<double>(1 + typical.size());
  };
  const double median = quantile_of(logs, 0.5);
  std::vector<Outlier> scored;
  scored.reserve(logs.size());
  for (std::size_t i = 0; i < logs.size(); ++i) {
    scored.push_back({model.members, &model.members->experiments[sample.points[i].experiment], sample.points[i].focus,
                      -logs[i], median - logs[i], p_of(logs[i]), mirrored[i] - logs[i], p_of(mirrored[i])});
  }
  return scored;
}

}  // namespace

Outliers find_outliers(const std::vector<FociClass>& classes, std::size_t min_foci, std::uint64_t seed, int threads) {
  constexpr std::size_t max_foci = 200'000;  // Every focus meets every other.
  const auto rank = [](const Outlier& focus) { return std::pair(focus.p, -focus.surprise); };
  Outliers result;
  std::map<std::pair<std::string, Vec3>, std::size_t> listed;
  for (const FociClass& members : classes) {
    const Sample sample(members.experiments, Weights::focus);
    if (sample.points.size() < min_foci || sample.studies() < 3) continue;
    if (sample.points.size() > max_foci) throw InputError("the class {} has more than {} foci", members.name, max_foci);
    const Random random(seed, Stream::outliers, result.models.size());
    for (const Outlier& focus :
         score_class(sample, result.models.emplace_back(ClassModel{&members, 0}), random, threads)) {
      const Experiment& source = *focus.experiment->details;
      const std::string place = fmt::format("{}:{}:{}", *source.file, source.line, focus.experiment->name);
      const auto [entry, added] = listed.try_emplace({place, focus.experiment->foci[focus.focus]}, result.foci.size());
      if (added) result.foci.push_back(focus);
      if (rank(focus) < rank(result.foci[entry->second])) result.foci[entry->second] = focus;
    }
  }
  if (result.models.empty())
    throw InputError("no class has {} foci from three studies, so none can be modelled", min_foci);
  std::ranges::stable_sort(result.foci, {}, rank);
  return result;
}

}  // namespace metavox
