find_package(GTest CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# The CUDA back end's own source, compiled as C++ against the emulator's cuda_runtime.h.
set(cuda_source ${PROJECT_SOURCE_DIR}/kernels/cuda/module.cu)
set_source_files_properties(${cuda_source} PROPERTIES LANGUAGE CXX)
add_library(metavox_test_kernels STATIC emulator/libraries.cpp emulator/runtime.cpp emulator/scheduler.cpp support/scatter_cases.cpp ${cuda_source})
target_include_directories(metavox_test_kernels PUBLIC emulator)
target_compile_options(metavox_test_kernels PRIVATE -Wno-unknown-pragmas)
target_link_libraries(metavox_test_kernels PUBLIC metavox_kernels GTest::gmock_main PRIVATE Boost::context)

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp emulator/*_test.cpp)
add_executable(kernel_tests ${sources})
target_link_libraries(kernel_tests PRIVATE metavox_test_kernels)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS host/*.cpp io/*.cpp cli/*.cpp)
add_executable(product_tests ${sources} support/fixtures.cpp)
target_link_libraries(product_tests PRIVATE metavox_commands metavox_test_kernels nifti PkgConfig::zip)

target_compile_definitions(product_tests PRIVATE METAVOX_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  METAVOX_PROGRAM="$<TARGET_FILE:metavox>")
add_dependencies(product_tests metavox)

# Tests spend their time in the code under test, and compile twice as fast at this level.
foreach(tests kernel_tests product_tests)
  target_compile_options(${tests} PRIVATE -O1)
  add_test(NAME ${tests} COMMAND ${tests} --gtest_brief=1)
endforeach()

# Installs metavox, and builds another project against it.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME package COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/package
  ${CMAKE_CURRENT_BINARY_DIR}/package --build-generator ${CMAKE_GENERATOR} --build-target check
  --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(package PROPERTIES FIXTURES_REQUIRED installed)

add_subdirectory(fuzz)

file(GLOB sources CONFIGURE_DEPENDS calibration/*.cpp)
add_executable(calibrate ${sources})
target_link_libraries(calibrate PRIVATE metavox_io)
