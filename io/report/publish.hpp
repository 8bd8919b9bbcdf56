#pragma once
// Writes a result's folder, with its report.

#include "io/results/result.hpp"

namespace metavox {

/// Adds `files` and `seconds.total` to the record. Returns a note if the report could not be made, which costs no
/// result.
std::string write_result(const Destination& folder, const MakeResult& make, const Stopwatch& since_start, int threads);

}  // namespace metavox
