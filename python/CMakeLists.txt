find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# In a domain of its own, so that its translator of exceptions sees no other package's.
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NB_DOMAIN metavox module.cpp)
get_target_property(nanobind_library _native LINK_LIBRARIES)
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(_native PRIVATE metavox_library fmt::fmt)

# The stubs of the commands are written from the registry, by the module that has just been built.
set(stubs ${CMAKE_CURRENT_BINARY_DIR}/__init__.pyi)
file(GLOB package CONFIGURE_DEPENDS metavox/*.py)
add_custom_command(OUTPUT ${stubs} DEPENDS _native metavox_library write_stubs.py ${package} VERBATIM
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py $<TARGET_FILE_DIR:_native> ${stubs})
add_custom_target(python_stubs ALL DEPENDS ${stubs})

# The program, the library and its modules all lie in the package, and find each other there.
if(SKBUILD)
  foreach(target _native metavox metavox_library metavox-cairo metavox-cuda metavox-mpi)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target} RUNTIME DESTINATION metavox LIBRARY DESTINATION metavox)
    endif()
  endforeach()
  install(FILES ${stubs} DESTINATION metavox)
endif()
