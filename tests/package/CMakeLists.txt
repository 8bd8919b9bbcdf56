# Another project, which finds an installed metavox.
cmake_minimum_required(VERSION 4.4)
project(user CXX)
find_package(metavox 0.4 CONFIG REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE metavox::library)
add_custom_target(check COMMAND user COMMAND metavox::metavox devices)
