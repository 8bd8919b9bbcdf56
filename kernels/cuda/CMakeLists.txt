find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
endif()
if(NOT nvcc_version MATCHES "release (1[2-9]|[2-9][0-9])")
  message(STATUS "No CUDA Toolkit 12 or newer: building without the CUDA module")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # 90 without a suffix adds the PTX from which newer GPUs compile their own code.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 86-real 89-real 90 CACHE STRING "GPU architectures")
endif()
# nvcc 13.0 knows neither GCC 16 nor C++23. So an older GCC compiles the module's host code, and every header that it
# includes keeps to C++20.
if(NOT DEFINED ENV{CUDAHOSTCXX})
  find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12)
endif()
if(NOT CMAKE_CUDA_HOST_COMPILER)
  unset(CMAKE_CUDA_HOST_COMPILER CACHE)
  if(NOT DEFINED ENV{CUDAHOSTCXX})
    message(FATAL_ERROR "nvcc needs a GCC from 12 to 15, and there is no g++-12 ... g++-15. Name one in CUDAHOSTCXX, "
      "or build without the CUDA module: -DMETAVOX_CUDA=OFF")
  endif()
endif()
enable_language(CUDA)
# The module is linked as the rest is, with the newer compiler's C++ library.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES EXCLUDE REGEX "stdc\\+\\+")

add_library(metavox-cuda MODULE module.cu library_loader.cu)
set_target_properties(metavox-cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static
  LINKER_LANGUAGE CXX)
target_link_libraries(metavox-cuda PRIVATE metavox_kernels)
target_link_options(metavox-cuda PRIVATE LINKER:--no-undefined)
target_compile_options(metavox-cuda PRIVATE --fmad=false --expt-relaxed-constexpr -lineinfo -Xcompiler=-Wall,-Wextra
  $<$<BOOL:${METAVOX_WERROR}>:--Werror=all-warnings>)
