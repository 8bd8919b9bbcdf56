#pragma once

#include <stdexcept>

namespace metavox::cuda {

struct MissingLibrary : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Library { cublas, cusolver };

/// A library is loaded on first use: each takes a tenth of a second and 200 MB.
void* library_function(Library library, const char* name);

template <class Function>
Function* find_in(Library library, const char* name) {
  return reinterpret_cast<Function*>(library_function(library, name));
}

}  // namespace metavox::cuda
