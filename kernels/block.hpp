#pragma once

#include <memory>

#include "kernels/common/portable.hpp"

namespace metavox {

/// Rows are padded with zeros to a multiple of this, so that no vector loop has a tail.
inline constexpr std::size_t block_lanes = 16;

inline std::size_t padded(std::size_t columns) { return divide_up(columns, block_lanes) * block_lanes; }

/// A matrix by rows, in the host's memory or a device's. Copies and parts share their values.
struct Block {
  /// Zeros in the host's memory.
  static Block zeros(std::size_t rows, std::size_t columns);

  /// The same without padding, which only the left factor of a product may lack.
  static Block packed(std::size_t rows, std::size_t columns);

  [[nodiscard]] std::size_t width() const { return padded(columns); }
  [[nodiscard]] float* row(std::size_t index) const { return values.get() + index * stride; }

  [[nodiscard]] Block some_rows(std::size_t first, std::size_t count) const {
    return {{values, row(first)}, count, columns, stride};
  }

  /// `first` is a multiple of block_lanes.
  [[nodiscard]] Block some_columns(std::size_t first, std::size_t count) const {
    return {{values, values.get() + first}, rows, count, stride};
  }

  std::shared_ptr<float> values;
  std::size_t rows = 0, columns = 0, stride = 0;
};

}  // namespace metavox
