#include "host/parcellation/convergence.hpp"

namespace metavox {
namespace {

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size() - 1);
}

template <class Value>
std::vector<std::vector<double>> kept(const Posterior& posterior, Value TracePoint::* value) {
  std::vector<std::vector<double>> chains;
  for (const std::vector<TracePoint>& trace : posterior.traces) {
    std::vector<double>& own = chains.emplace_back();
    for (const TracePoint& point : std::span(trace).subspan(posterior.burn_in)) own.push_back(point.*value);
  }
  return chains;
}

}  // namespace

double split_r_hat(const std::vector<std::vector<double>>& chains) {
  const std::size_t length = chains[0].size() / 2;
  std::vector<double> means;
  std::vector<double> variances;
  for (const std::span<const double> chain : chains) {
    for (const std::span<const double> half : {chain.first(length), chain.last(length)}) {
      means.push_back(mean_of(half));
      variances.push_back(variance_of(half));
    }
  }
  const double within = mean_of(variances);
  const double between = variance_of(means);
  // A constant's mean is not quite itself.
  if (within + between <= 1e-20 * means[0] * means[0]) return 1;
  return std::sqrt(1 - 1 / static_cast<double>(length) + between / within);
}

Convergence::Convergence(const Posterior& posterior) {
  const auto counts = kept(posterior, &TracePoint::large_clusters);
  const auto densities = kept(posterior, &TracePoint::log_density);
  clusters = split_r_hat(kept(posterior, &TracePoint::clusters));
  large_clusters = split_r_hat(counts);
  log_density = split_r_hat(densities);
  for (std::size_t chain = 0; chain < counts.size(); ++chain) {
    Histogram seen;
    for (const double count : counts[chain]) ++seen.counts[static_cast<std::size_t>(count)];
    chains.push_back({seen.mode(), mean_of(densities[chain])});
  }
}

}  // namespace metavox
