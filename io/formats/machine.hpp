#pragma once

#include "io/formats/files.hpp"

namespace metavox {

/// What this process may use, given its affinity, its resource limits and its control groups.
struct MachineLimits {
  int cores;
  double memory_bytes;
};

/// `root` is where /proc and /sys are found.
MachineLimits machine_limits(const Path& root = "/");

}  // namespace metavox
