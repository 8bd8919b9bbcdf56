file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp)
add_library(metavox_kernels STATIC ${sources})
target_link_libraries(metavox_kernels PUBLIC hwy::hwy random123 Threads::Threads ${CMAKE_DL_LIBS} Eigen3::Eigen)
# Eigen gets small matrices only, and its vector paths round differently from one CPU family to the next.
target_compile_definitions(metavox_kernels PUBLIC EIGEN_DONT_VECTORIZE)
# The kernels keep arrays of vectors, which needs a width known when compiling; SVE machines use NEON.
target_compile_definitions(metavox_kernels PUBLIC HWY_WANT_AVX3_DL
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

if(METAVOX_CUDA)
  add_subdirectory(cuda)
endif()
