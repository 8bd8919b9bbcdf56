#pragma once

namespace metavox {

/// The z whose upper tail has probability exp(log_p), or 0 if that is a half or more. It stays finite and
/// accurate where p itself underflows.
double z_of_log_p(double log_p);

double two_sided_p(double z);

}  // namespace metavox
