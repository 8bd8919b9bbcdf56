#pragma once

#include "host/inference/blocks.hpp"
#include "host/inference/inference.hpp"

namespace metavox {

struct ShuffleOptions {
  InferenceOptions inference{.cluster_forming_p = 0.01};
  std::size_t block_size = 8;
};

/// Two groups as rows, the first group's first, of which the smaller group's are summed.
class LabelDesign {
 public:
  /// `sizes` are each row's effective number of foci.
  LabelDesign(std::vector<double> sizes, std::size_t rows_of_a, const ShuffleOptions& options);

  /// The design must outlive them.
  [[nodiscard]] Shuffles shuffles(const decltype(Shuffles::rows)& rows, ShuffleScale scale) const;

  /// Says why there are too few different shuffles to reach alpha. Empty if there are enough.
  [[nodiscard]] std::string shortage() const;

  /// Whether one group's experiments are much spikier. Blocks then hold its spikiest still, and the shuffles'
  /// maxima miss their noise.
  [[nodiscard]] bool is_lopsided() const;

  /// Whether there are blocks, and the groups' sizes differ by more than chance.
  [[nodiscard]] bool needs_guard() const;

  [[nodiscard]] LabelDesign without_blocks() const;

  /// The summed group's part of all rows, and of all their sizes.
  [[nodiscard]] float share_of_rows() const;
  [[nodiscard]] float share_of_sizes() const;

  bool sums_a;

 private:
  std::vector<double> sizes_;
  std::vector<std::uint32_t> observed_;
  InferenceOptions options_;
  bool has_blocks_;
  LabelBlocks blocks_;
  std::vector<float> chances_;
};

}  // namespace metavox
