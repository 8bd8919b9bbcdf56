#pragma once

#include <stdexcept>

namespace metavox::cuda {

struct MissingLibrary : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Library { cublas, cusolver };

/// A library is loaded on first use: each takes a tenth of a second and 200 MB.
void* library_function(Library library, const char* name);

}  // namespace metavox::cuda
