#pragma once

#include <algorithm>
#include <array>
#include <bit>

namespace metavox {

/// A number from a file's bytes, which need not be aligned and may be in the other byte order.
template <class T>
T raw_value(const char* start, bool swapped) {
  std::array<char, sizeof(T)> bytes{};
  std::copy_n(start, sizeof(T), bytes.begin());
  if (swapped) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

}  // namespace metavox
