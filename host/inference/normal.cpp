#include "host/inference/normal.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace metavox {

double two_sided_p(double z) { return std::erfc(std::abs(z) / std::numbers::sqrt2); }

double z_of_log_p(double log_p) {
  if (log_p >= -std::numbers::ln2) return 0;
  if (log_p > -700) {
    using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    return std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::exp(log_p), InDouble());
  }
  // p = phi(z) / z * (1 - 1/z^2 + 3/z^4 - ...). Past z = 37 each round gains three digits.
  double square = -2 * log_p;
  for (int round = 0; round < 4; ++round) {
    square = -2 * log_p - std::log(2 * std::numbers::pi * square) + 2 * std::log1p((3 / square - 1) / square);
  }
  return std::sqrt(square);
}

}  // namespace metavox
