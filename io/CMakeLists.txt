file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/draw/cairo/")
add_library(metavox_io STATIC ${sources})
target_link_libraries(metavox_io
  PUBLIC metavox_host nlohmann_json::nlohmann_json HDF5::HDF5
  PRIVATE libcsv nifti pugixml::pugixml PkgConfig::zip ICU::uc ICU::i18n OpenSSL::Crypto PkgConfig::isal ZLIB::ZLIB)

file(GLOB embedded ${PROJECT_SOURCE_DIR}/data/*.gz ${PROJECT_SOURCE_DIR}/data/*.txt web/*.js web/*.css)
set_source_files_properties(inputs/built_in.cpp figures/anatomy.cpp web/assets.cpp PROPERTIES
  COMPILE_DEFINITIONS "METAVOX_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";METAVOX_THREE_DIR=\"${THREE_DIR}\""
  OBJECT_DEPENDS "${embedded}")

add_library(metavox-cairo MODULE draw/cairo/module.cpp)
target_link_libraries(metavox-cairo PRIVATE PkgConfig::pangocairo)
add_dependencies(metavox_io metavox-cairo)
