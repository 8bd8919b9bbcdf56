file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(metavox_host STATIC ${sources})
target_link_libraries(metavox_host PUBLIC metavox_kernels fmt::fmt PRIVATE Boost::headers liblbfgs libsvm qhull stemmer)
# GCC 16 guesses at the deleter of one shared_ptr as that of another, and then warns about its own guess.
set_source_files_properties(factor/foci_matrix.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
