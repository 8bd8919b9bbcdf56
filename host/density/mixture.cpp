#include "host/density/mixture.hpp"

#include <algorithm>
#include <numeric>

#include "host/errors.hpp"
#include "host/random.hpp"
#include "host/strings.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

constexpr double least_variance = 1;  // mm². Without a floor, a Gaussian collapses onto repeated foci.
constexpr std::size_t foci_per_gaussian = 4;
constexpr double rough = 1e-4;
constexpr int rough_steps = 200;

Matrix3 floored(const Matrix3& covariance) {
  Spectrum spectrum(covariance);
  spectrum.values = spectrum.values.cwiseMax(least_variance);
  return spectrum.power(1);
}

/// Seeds as k-means++ does, each with a round kernel as wide as the foci lie from their nearest seed.
Mixture seeded(const Sample& sample, std::size_t count, Random random) {
  const std::vector<Sample::Point>& points = sample.points;
  std::vector<double> nearest(points.size(), 1e6);
  std::vector<double> running(points.size());
  const auto accumulate = [&] {
    for (std::size_t i = 0; i < points.size(); ++i)
      running[i] = (i > 0 ? running[i - 1] : 0) + points[i].weight * nearest[i];
  };
  std::vector<Gaussian> gaussians;
  for (accumulate(); gaussians.size() < count; accumulate()) {
    const Vec3& seed =
        points[std::ranges::lower_bound(running, random.uniform() * running.back()) - running.begin()].mm;
    gaussians.push_back({1 / static_cast<double>(count), as_vector(seed), Matrix3::Zero()});
    for (std::size_t i = 0; i < points.size(); ++i)
      nearest[i] = std::min(nearest[i], squared_distance(points[i].mm, seed));
  }
  for (Gaussian& gaussian : gaussians)
    gaussian.covariance = std::max(least_variance, running.back() / sample.total_weight() / 3) * Matrix3::Identity();
  return Mixture(std::move(gaussians));
}

Mixture best_start(const Sample& sample, std::size_t count, std::size_t starts, std::uint64_t seed, int threads) {
  const PointColumns points = sample.columns(Matrix3::Identity());
  std::vector<Mixture> mixtures(count == 1 ? 1 : starts, Mixture({}));
  std::vector<double> scores(mixtures.size());
  parallel_for(threads, mixtures.size(), [&](std::size_t start, int) {
    mixtures[start] = seeded(sample, count, Random(seed, Stream::mixture, 1 + start));
    scores[start] = mixtures[start].improve(points, rough, rough_steps);
  });
  return mixtures[std::ranges::max_element(scores) - scores.begin()];
}

/// Five-fold cross-validation over studies, with ever more components until three in a row fail to gain.
std::vector<double> held_out_scores(const Sample& sample, const MixtureOptions& options, int threads) {
  const std::size_t folds = std::min<std::size_t>(5, sample.studies());
  if (folds < 2) throw InputError("all foci are of one study, so none can be held out; give --components");
  const auto places = Random(options.seed, Stream::mixture).indices(sample.studies(), sample.studies());
  std::vector<Sample> fitted(folds);
  std::vector<Sample> held(folds);
  std::size_t most = options.max_components;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    for (const Sample::Point& point : sample.points)
      (places[point.study] % folds == fold ? held : fitted)[fold].points.push_back(point);
    most = std::clamp<std::size_t>(fitted[fold].points.size() / foci_per_gaussian, 1, most);
  }
  std::vector<double> scores;
  while (scores.size() < most && (scores.size() < 4 || scores.end() - std::ranges::max_element(scores) <= 3)) {
    std::vector<double> parts(folds);
    parallel_for(threads, folds, [&](std::size_t fold, int) {
      const Mixture mixture = best_start(fitted[fold], scores.size() + 1, 3, options.seed, 1);
      parts[fold] = mixture.score(held[fold].columns(Matrix3::Identity())) * held[fold].total_weight();
    });
    scores.push_back(std::accumulate(parts.begin(), parts.end(), 0.0) / sample.total_weight());
  }
  return scores;
}

}  // namespace

Mixture::Mixture(std::vector<Gaussian> gaussians) : gaussians_(std::move(gaussians)) {
  for (const Gaussian& gaussian : gaussians_) {
    const Spectrum spectrum(gaussian.covariance);
    components_.push_back({as_array(gaussian.mean), rows_of(spectrum.power(-0.5)),
                           std::log(gaussian.weight) + spectrum.log_normal_peak()});
  }
}

double Mixture::log_density(const Vec3& mm) const {
  double greatest = -1e300;
  double sum = 0;
  for (const MixtureComponent& component : components_) {
    const Vec3 offset = as_array(as_vector(mm) - as_vector(component.mean));
    double exponent = component.log_scale;
    for (const Vec3& row : component.whitening) exponent -= dot(row, offset) * dot(row, offset) / 2;
    sum = exponent > greatest ? 1 + sum * std::exp(greatest - exponent) : sum + std::exp(exponent - greatest);
    greatest = std::max(greatest, exponent);
  }
  return greatest + std::log(sum);
}

double Mixture::improve(const PointColumns& points, double tolerance, int max_steps) {
  for (double before = -1e300;; --max_steps) {
    const MixtureSums sums = mixture_sums(points, components_);
    if (sums.log_likelihood - before < tolerance || max_steps == 0) return sums.log_likelihood;
    before = sums.log_likelihood;
    std::vector<Gaussian> next;
    for (std::size_t k = 0; k < gaussians_.size(); ++k) {
      const MixtureSums::Component& own = sums.components[k];
      if (own.mass < 1e-12) continue;  // No focus belongs to it.
      const Vector3 shift = as_vector(own.first) / own.mass;
      next.push_back({own.mass, gaussians_[k].mean + shift,
                      floored(symmetric(own.second) / own.mass - shift * shift.transpose())});
    }
    std::ranges::stable_sort(next, std::greater(), &Gaussian::weight);
    *this = Mixture(std::move(next));
  }
}

MixtureFit fit_mixture(const Sample& sample, const MixtureOptions& options, int threads) {
  const std::size_t needed = foci_per_gaussian * options.components.value_or(1);
  if (sample.points.size() < needed) {
    throw InputError("there are {}, fewer than four for each Gaussian",
                     count_of(sample.points.size(), "focus", "foci"));
  }
  const std::vector<double> scores =
      options.components ? std::vector<double>() : held_out_scores(sample, options, threads);
  Mixture mixture =
      best_start(sample, options.components.value_or(std::ranges::max_element(scores) - scores.begin() + 1), 10,
                 options.seed, threads);
  const double score = mixture.improve(sample.columns(Matrix3::Identity()), 1e-13, 1000);
  return {std::move(mixture), score, scores};
}

std::vector<double> posteriors(std::span<const MixtureFit> fits, std::span<const double> priors, const Vec3& mm) {
  std::vector<double> shares;
  shares.reserve(fits.size());
  for (std::size_t i = 0; i < fits.size(); ++i) shares.push_back(std::log(priors[i]) + fits[i].mixture.log_density(mm));
  const double greatest = *std::ranges::max_element(shares);
  double total = 0;
  for (double& share : shares) total += share = std::exp(share - greatest);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace metavox
