#pragma once

#include <cstdint>
#include <span>

namespace metavox {

/// Replaces the logarithms of p-values by those of Benjamini and Hochberg's adjusted ones, or of Benjamini and
/// Yekutieli's for any dependence. Entry i stands for counts[i] tests, or for one if there are no counts. Those of
/// `tests` that have no entry are taken to have a p of 1.
void adjust_for_fdr(std::span<float> log_p, std::size_t tests, bool dependent,
                    std::span<const std::uint32_t> counts = {});

}  // namespace metavox
