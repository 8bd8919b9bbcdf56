#include "host/parcellation/draws.hpp"

#include <algorithm>
#include <cmath>

namespace metavox {
namespace {

double draw_log_beta(double a, double b, Random& random) {
  const double own = draw_gamma(a, random);
  return -std::log1p(draw_gamma(b, random) / own);
}

}  // namespace

double draw_gamma(double shape, Random& random) {
  if (shape < 1) return std::exp(draw_log_gamma(shape, random));
  // Marsaglia and Tsang's rejection from a cubed normal.
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double z = random.normal();
    const double root = 1 + spread * z;
    const double cube = root * root * root;
    if (root > 0 && std::log(random.uniform()) < z * z / 2 + centre * (1 - cube + std::log(cube))) return centre * cube;
  }
}

double draw_log_gamma(double shape, Random& random) {
  const double log_value = std::log(draw_gamma(shape < 1 ? shape + 1 : shape, random));
  return shape < 1 ? log_value + std::log(random.uniform()) / shape : log_value;
}

double draw_stick_rest(double concentration, Random& random) { return std::pow(random.uniform(), 1 / concentration); }

std::size_t draw_tables(std::size_t customers, double concentration, Random& random) {
  if (customers == 0) return 0;
  // The chance falls from customer to customer, so it skips by the last chance and then thins.
  std::size_t tables = 1;
  for (double next = 1;; ++next) {
    const double bound = concentration / (concentration + next);
    next += std::floor(std::log(random.uniform()) / std::log1p(-bound));
    if (!(next < static_cast<double>(customers))) return tables;
    tables += random.uniform() * bound < concentration / (concentration + next) ? 1 : 0;
  }
}

double draw_concentration(double old, std::size_t items, std::size_t clusters, Random& random) {
  const auto count = static_cast<double>(clusters);
  const double rate = 1 - draw_log_beta(old + 1, static_cast<double>(items), random);
  const double odds = count / (static_cast<double>(items) * rate);
  return draw_gamma(random.uniform() * (1 + odds) < odds ? count + 1 : count, random) / rate;
}

double draw_shared_concentration(double old, std::span<const std::size_t> items, std::size_t tables, Random& random) {
  double shape = 1 + static_cast<double>(tables);
  double rate = 1;
  for (const std::size_t count : items) {
    if (count == 0) continue;
    const auto size = static_cast<double>(count);
    rate -= draw_log_beta(old + 1, size, random);
    shape -= random.uniform() * (size + old) < size ? 1 : 0;
  }
  return draw_gamma(shape, random) / rate;
}

std::size_t draw_index(std::span<const double> log_weights, Random& random) {
  const double most = std::ranges::max(log_weights);
  std::vector<double> sums;
  for (const double value : log_weights) sums.push_back((sums.empty() ? 0 : sums.back()) + std::exp(value - most));
  return std::ranges::lower_bound(sums, random.uniform() * sums.back()) - sums.begin();
}

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

}  // namespace metavox
