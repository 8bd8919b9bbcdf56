if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "metavox needs GCC 16 or later, not ${CMAKE_CXX_COMPILER_VERSION}; see docs/install.md")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Programs, the library and the CUDA module lie side by side and find each other there.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH "$ORIGIN")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, a clone and pip's own copy of it share what they compile.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

include_directories(${PROJECT_SOURCE_DIR})

# Fusing a multiply with an add changes the last bit, and nulls must have the same bits everywhere.
# Nothing reads errno after a maths function. To set it, GCC 16 would call pow even for a square.
set(cxx_flags -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow)
if(METAVOX_WERROR)
  list(APPEND cxx_flags -Werror)
endif()
if(METAVOX_SANITIZE)
  list(APPEND cxx_flags -fsanitize=${METAVOX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
       -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${METAVOX_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>")
