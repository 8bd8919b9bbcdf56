file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(metavox_host STATIC ${sources})
target_link_libraries(metavox_host PUBLIC metavox_kernels fmt::fmt PRIVATE Boost::headers liblbfgs libsvm qhull stemmer)
