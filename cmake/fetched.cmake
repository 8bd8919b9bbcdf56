# The libraries that a conda environment lacks, built from their makers' sources.
# FETCHCONTENT_SOURCE_DIR_<NAME> names a copy on a machine without a network.
include(FetchContent)

# Their own CMake files are not wanted, so SOURCE_SUBDIR names none.
macro(fetch name repository tag)
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} SOURCE_SUBDIR none ${ARGN})
  FetchContent_MakeAvailable(${name})
endmacro()

fetch(random123 DEShawResearch/random123 v1.14.0)
add_library(random123 INTERFACE)
target_include_directories(random123 SYSTEM INTERFACE ${random123_SOURCE_DIR}/include)

fetch(three mrdoob/three.js r111 GIT_SHALLOW ON)
set(THREE_DIR ${three_SOURCE_DIR})

# Shared, as the LGPL asks.
fetch(libcsv rgamble/libcsv b1d5212831842ee5869d99bc208a21837e4037d5)
add_library(libcsv SHARED ${libcsv_SOURCE_DIR}/libcsv.c)
target_include_directories(libcsv SYSTEM PUBLIC ${libcsv_SOURCE_DIR})
set_target_properties(libcsv PROPERTIES OUTPUT_NAME metavox-csv C_VISIBILITY_PRESET default)
include(GNUInstallDirs)
install(TARGETS libcsv EXPORT metavoxTargets)

fetch(nifti NIFTI-Imaging/nifti_clib v3.0.1)
add_library(nifti STATIC ${nifti_SOURCE_DIR}/nifti2/nifti2_io.c ${nifti_SOURCE_DIR}/znzlib/znzlib.c)
target_include_directories(nifti SYSTEM PUBLIC ${nifti_SOURCE_DIR}/nifti2 ${nifti_SOURCE_DIR}/znzlib)
target_compile_definitions(nifti PUBLIC HAVE_ZLIB)
target_link_libraries(nifti PUBLIC ZLIB::ZLIB)

fetch(libsvm cjlin1/libsvm v324)
add_library(libsvm STATIC ${libsvm_SOURCE_DIR}/svm.cpp)
target_include_directories(libsvm SYSTEM PUBLIC ${libsvm_SOURCE_DIR})
target_compile_options(libsvm PRIVATE -w)

# Its makefile first builds the compiler that writes the stemmers.
fetch(snowball snowballstem/snowball v2.2.0)
set(stemmer_archive ${snowball_SOURCE_DIR}/libstemmer.a)
add_custom_command(OUTPUT ${stemmer_archive} WORKING_DIRECTORY ${snowball_SOURCE_DIR}
  COMMAND make --silent libstemmer.a CC=${CMAKE_C_COMPILER} AR=${CMAKE_AR} "CFLAGS=-O2 -fPIC" VERBATIM)
add_custom_target(stemmer_build DEPENDS ${stemmer_archive})
add_library(stemmer INTERFACE)
add_dependencies(stemmer stemmer_build)
target_include_directories(stemmer SYSTEM INTERFACE ${snowball_SOURCE_DIR}/include)
target_link_libraries(stemmer INTERFACE ${stemmer_archive})
