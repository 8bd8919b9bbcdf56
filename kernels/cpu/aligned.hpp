#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>

namespace metavox {

template <class T>
using Aligned = hwy::AlignedFreeUniquePtr<T[]>;

/// Zeros, aligned for any vector.
template <class T>
Aligned<T> aligned_zeros(std::size_t count) {
  Aligned<T> values = hwy::AllocateAligned<T>(std::max<std::size_t>(count, 1));
  if (!values) throw std::bad_alloc();
  std::fill_n(values.get(), count, T{});
  return values;
}

}  // namespace metavox
