#include <cublas_v2.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "kernels/cuda/libraries.cuh"

namespace metavox::cuda {

void* library_function(Library library, const char* name) {
  const std::string file = library == Library::cublas ? "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)
                                                      : "libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR);
  // A library that is loaded already is found at once, and none is ever closed.
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const std::string reason = handle == nullptr ? dlerror() : "";
  if (handle == nullptr) handle = dlopen(("/usr/local/cuda/lib64/" + file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw MissingLibrary(reason + "; put the CUDA Toolkit's libraries on LD_LIBRARY_PATH");
  void* function = dlsym(handle, name);
  if (function == nullptr) throw std::runtime_error(file + " has no function " + name);
  return function;
}

}  // namespace metavox::cuda
