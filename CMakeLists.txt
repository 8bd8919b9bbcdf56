cmake_minimum_required(VERSION 3.22)
project(metavox VERSION 0.3.0 LANGUAGES C CXX)

option(METAVOX_CUDA "Build the CUDA module if the CUDA Toolkit is present" ON)
option(METAVOX_MPI "Build the MPI module if MPI is present" ON)
option(METAVOX_FETCH "Download and build Random123, libcsv, nifti_clib, Snowball and three.js" OFF)
option(METAVOX_TESTS "Build the tests and benchmarks" ON)
option(METAVOX_WERROR "Treat warnings as errors" OFF)
set(METAVOX_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(kernels)
add_subdirectory(host)
add_subdirectory(io)
add_subdirectory(cli)
include(cmake/install.cmake)

if(METAVOX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
