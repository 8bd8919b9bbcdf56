#include <cublas_v2.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "kernels/cuda/libraries.cuh"

namespace metavox::cuda {

void* library_function(Library library, const char* name) {
  const std::string stem = library == Library::cublas ? "cublas" : "cusolver";
  const std::string file =
      "lib" + stem + ".so." + std::to_string(library == Library::cublas ? CUBLAS_VER_MAJOR : CUSOLVER_VER_MAJOR);
  // A library that is loaded already is found at once, and none is ever closed. NVIDIA's wheels for CUDA 13 and 12 come
  // first, as seen from the Python package, so that PyTorch gets the copy that it came with.
  void* handle = nullptr;
  for (const std::string& folder : {std::string("$ORIGIN/../nvidia/cu13/lib/"), "$ORIGIN/../nvidia/" + stem + "/lib/",
                                    std::string(), std::string("/usr/local/cuda/lib64/")}) {
    if (handle == nullptr) handle = dlopen((folder + file).c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (handle == nullptr) {
    throw MissingLibrary(file +
                         " could not be loaded; put the CUDA Toolkit's libraries on LD_LIBRARY_PATH, or in Python "
                         "install metavox[cuda]");
  }
  void* function = dlsym(handle, name);
  if (function == nullptr) throw std::runtime_error(file + " has no function " + name);
  return function;
}

}  // namespace metavox::cuda

/// The file in which the module finds cuBLAS (0) or cuSOLVER (1), or null. It needs no GPU, so an install can be
/// checked.
extern "C" __attribute__((visibility("default"))) const char* metavox_cuda_library_file(int library) {
  using namespace metavox::cuda;
  try {
    Dl_info found{};
    dladdr(library_function(static_cast<Library>(library), library == 0 ? "cublasCreate_v2" : "cusolverDnCreate"),
           &found);
    return found.dli_fname;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}
