#pragma once

#include <cstddef>

namespace metavox {

/// A caller's matrix of floats or doubles, without gaps. It is read where it lies.
struct ArrayView {
  const void* values;
  std::size_t rows, columns;
  bool is_double, is_by_column;
};

}  // namespace metavox
