# Gives metavox::metavox, the program, and metavox::library, which has <metavox/command_line.hpp>.
include("${CMAKE_CURRENT_LIST_DIR}/metavoxTargets.cmake")
