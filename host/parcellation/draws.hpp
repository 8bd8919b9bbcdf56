#pragma once
// The distributions that a mixture's sampler draws from.

#include "host/random.hpp"

namespace metavox {

/// The logarithm of a Gamma(shape, 1) variate, which itself would underflow for a small shape.
double draw_log_gamma(double shape, Random& random);

double draw_gamma(double shape, Random& random);

/// The share that a Beta(1, concentration) variate leaves of a stick.
double draw_stick_rest(double concentration, Random& random);

/// How many tables so many customers of a Chinese restaurant open.
std::size_t draw_tables(std::size_t customers, double concentration, Random& random);

/// A concentration with a Gamma(1, 1) prior, given that so many items form so many clusters (Escobar and West, 1995).
double draw_concentration(double old, std::size_t items, std::size_t clusters, Random& random);

/// The same for one that several groups of items share, given their tables in all (Teh et al., 2006).
double draw_shared_concentration(double old, std::span<const std::size_t> items, std::size_t tables, Random& random);

/// An index, with chances in proportion to the exponentials.
std::size_t draw_index(std::span<const double> log_weights, Random& random);

/// Unlike std::lgamma, it writes no global sign, so chains may call it at once.
double log_gamma(double x);

}  // namespace metavox
