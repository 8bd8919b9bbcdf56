#pragma once

#include <span>
#include <vector>

#include "kernels/focus_kernels.hpp"

namespace metavox {

/// Finds, for each focus, the nearest of those shortly before it in its experiment.
class ClosePartners {
 public:
  /// How many foci back a partner may be.
  static constexpr int max_lag = 127;
  /// How many cells apart, summed over the axes.
  static constexpr int max_distance = 6;

  explicit ClosePartners(std::span<const FocusKernel> foci);

  /// The cells of the foci along an axis, for the caller to fill.
  [[nodiscard]] std::int16_t* cells(int axis) { return cells_[axis].data() + max_lag; }

  /// By focus: how many foci back its partner is, or 0 if it has none.
  std::span<const std::int16_t> find();

 private:
  std::array<std::vector<std::int16_t>, 3> cells_;
  std::vector<std::int16_t> earlier_, lags_;
};

}  // namespace metavox
