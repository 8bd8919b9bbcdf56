#pragma once

namespace metavox::cuda {

enum class Library { cublas, cusolver };

/// A library is loaded on first use: each takes a tenth of a second and 200 MB.
void* library_function(Library library, const char* name);

}  // namespace metavox::cuda
