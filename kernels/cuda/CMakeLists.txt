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
enable_language(CUDA)
# CMake before 3.25.2 does not know that nvcc speaks C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

add_library(metavox-cuda MODULE module.cu library_loader.cu)
set_target_properties(metavox-cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static)
target_link_libraries(metavox-cuda PRIVATE metavox_kernels)
target_link_options(metavox-cuda PRIVATE LINKER:--no-undefined)
target_compile_options(metavox-cuda PRIVATE --fmad=false --expt-relaxed-constexpr -lineinfo -Xcompiler=-Wall,-Wextra
  $<$<BOOL:${METAVOX_WERROR}>:--Werror=all-warnings>)
