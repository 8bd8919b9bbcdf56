#pragma once

#include <functional>
#include <span>

namespace metavox {

/// A map over a mask, computed as it is read: at 0.25 mm each stored map would take half a gigabyte.
struct Volume {
  enum class Meaning { statistic, p, z, log10_p, label };

  /// From a function of a voxel's number.
  template <class Value>
  static Volume of(Meaning meaning, Value value) {
    return {meaning, [value = std::move(value)](std::size_t first, std::span<float> values) {
              for (float& out : values) out = static_cast<float>(value(first++));
            }};
  }

  /// The value outside the mask.
  [[nodiscard]] float background() const { return meaning == Meaning::p ? 1 : 0; }

  Meaning meaning;
  /// Gives the values of voxels first, first + 1, ... May be called from several threads.
  std::function<void(std::size_t first, std::span<float> values)> read;
};

}  // namespace metavox
