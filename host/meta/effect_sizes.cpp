#include "host/meta/effect_sizes.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <utility>

namespace metavox {
namespace {

Counts without_zeros(Counts counts) {
  const double added = std::ranges::contains(counts, 0) ? 0.5 : 0;
  for (double& count : counts) count += added;
  return counts;
}

/// Weighted least squares on a constant, and perhaps on the standard error too, at a given variance between studies.
/// The two columns are made orthogonal, so each is fitted alone.
struct Regression {
  Regression(std::span<const Effect> effects, bool has_slope, double tau2) {
    const auto sum = [&](auto term) {
      double total = 0;
      for (const Effect& own : effects) total += term(own, 1 / (own.variance + tau2));
      return total;
    };
    weight = sum([](const Effect&, double w) { return w; });
    mean = sum([](const Effect& own, double w) { return w * own.value; }) / weight;
    mean_se = sum([](const Effect& own, double w) { return w * std::sqrt(own.variance); }) / weight;
    const auto x = [&](const Effect& own) { return has_slope ? std::sqrt(own.variance) - mean_se : 0; };
    if (has_slope) spread = sum([&](const Effect& own, double w) { return w * x(own) * x(own); });
    slope = sum([&](const Effect& own, double w) { return w * x(own) * (own.value - mean); }) / spread;
    const auto square = [&](const Effect& own) { return std::pow(own.value - mean - slope * x(own), 2); };
    q = sum([&](const Effect& own, double w) { return w * square(own); });
    trace = sum([&](const Effect& own, double w) { return w * (1 - w / weight - w * x(own) * x(own) / spread); });
    score = sum([&](const Effect& own, double w) { return w * w * square(own); }) - trace;
    likelihood = sum([](const Effect&, double w) { return std::log(w); }) - std::log(weight) - std::log(spread) - q;
  }

  double weight, mean, mean_se, slope, q;
  double spread = 1;
  double trace;              ///< Of the matrix that takes effects to weighted residuals.
  double score, likelihood;  ///< Both twice the restricted ones.
};

/// The restricted likelihood can have several maxima, and the usual iteration finds only the nearest.
double reml_tau2(std::span<const Effect> effects, bool has_slope) {
  const auto at = [&](double tau2) { return Regression(effects, has_slope, tau2); };
  const auto [least, most] = std::ranges::minmax(effects, {}, &Effect::value);
  const auto [narrowest, widest] = std::ranges::minmax(effects, {}, &Effect::variance);
  const double beyond = 100 * (std::pow(most.value - least.value, 2) + widest.variance);
  double best = 0;
  double from = 0;
  double to = narrowest.variance / 100;
  // NOLINTNEXTLINE(bugprone-float-loop-counter): a geometric grid, whose length does not matter.
  for (bool rises = at(0).score > 0; from < beyond; from = std::exchange(to, 1.3 * to)) {
    const bool rose = std::exchange(rises, at(to).score > 0);
    if (!rose || rises) continue;
    double low = from;
    double high = to;
    for (int step = 0; step < 60; ++step) (at((low + high) / 2).score > 0 ? low : high) = (low + high) / 2;
    if (at(low).likelihood > at(best).likelihood) best = low;
  }
  return best;
}

double tau2_of(std::span<const Effect> effects, EffectModel model, bool has_slope) {
  if (model != EffectModel::dersimonian_laird) return model == EffectModel::reml ? reml_tau2(effects, has_slope) : 0;
  const Regression fixed(effects, has_slope, 0);
  return std::max((fixed.q - static_cast<double>(effects.size() - (has_slope ? 2 : 1))) / fixed.trace, 0.0);
}

bool can_test_asymmetry(std::span<const Effect> effects) {
  const auto [least, most] = std::ranges::minmax(effects, {}, &Effect::variance);
  return effects.size() >= 3 && most.variance > least.variance * (1 + 1e-9);
}

}  // namespace

Effect log_risk_ratio(Counts counts) {
  const auto [a, b, c, d] = without_zeros(counts);
  return {std::log(a / (a + b) / (c / (c + d))), 1 / a - 1 / (a + b) + 1 / c - 1 / (c + d)};
}

Effect log_odds_ratio(Counts counts) {
  const auto [a, b, c, d] = without_zeros(counts);
  return {std::log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d};
}

Effect mean_difference(const GroupSummary& a, const GroupSummary& b) {
  return {a.mean - b.mean, a.sd * a.sd / a.size + b.sd * b.sd / b.size};
}

Effect hedges_g(const GroupSummary& a, const GroupSummary& b) {
  const double df = a.size + b.size - 2;
  const double sd = std::sqrt(((a.size - 1) * a.sd * a.sd + (b.size - 1) * b.sd * b.sd) / df);
  const double correction = std::exp(std::lgamma(df / 2) - std::lgamma((df - 1) / 2)) / std::sqrt(df / 2);
  const double g = correction * (a.mean - b.mean) / sd;
  return {g, 1 / a.size + 1 / b.size + g * g / (2 * (a.size + b.size))};
}

Effect fisher_z(double correlation, double size) { return {std::atanh(correlation), 1 / (size - 3)}; }

double PooledEffect::prediction() const { return model == EffectModel::fixed ? NAN : z_95 * std::sqrt(tau2 + se * se); }

PooledEffect pool(std::span<const Effect> effects, EffectModel model) {
  const auto df = static_cast<double>(effects.size() - 1);
  const double tau2 = tau2_of(effects, model, false);
  const Regression fixed(effects, false, 0);
  const Regression fit(effects, false, tau2);
  const double i2 = model == EffectModel::reml ? tau2 / (tau2 + df / fixed.trace) : fixed.q > df ? 1 - df / fixed.q : 0;
  double asymmetry = NAN;
  if (can_test_asymmetry(effects)) {
    const Regression sloped(effects, true, tau2_of(effects, model, true));
    asymmetry = sloped.slope * std::sqrt(sloped.spread);
  }
  return {
      model,    fit.mean, 1 / std::sqrt(fit.weight), tau2, 100 * i2, fixed.q, boost::math::gamma_q(df / 2, fixed.q / 2),
      asymmetry};
}

std::optional<EggerTest> egger_test(std::span<const Effect> effects) {
  if (!can_test_asymmetry(effects)) return std::nullopt;
  // Egger's regression of y / se on 1 / se is this one multiplied through, with the roles of its coefficients swapped.
  const Regression fit(effects, true, 0);
  const auto df = static_cast<double>(effects.size() - 2);
  const double se = std::sqrt(fit.q / df / fit.spread);
  if (!(se > 1e-12)) return std::nullopt;
  const double t = fit.slope / se;
  return EggerTest{
      fit.slope, se, t, df, boost::math::ibeta(df / 2, 0.5, df / (df + t * t)), fit.mean - fit.slope * fit.mean_se};
}

}  // namespace metavox
