# The host links none of the reference library and no third-party one. This directory also
# configures alone, to cross-compile the host for the machine that a testee was built for.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.24)
  project(hurray-host CXX)
  include(../../cmake/Systems.cmake)
  add_subdirectory(../adapters/include adapter)
endif()

find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
hurray_keep_this_system(sources)
add_executable(hurray-host ${sources})
hurray_use_utf8(hurray-host)
target_compile_features(hurray-host PRIVATE cxx_std_20)
target_link_libraries(hurray-host PRIVATE hurray::adapter Threads::Threads ${CMAKE_DL_LIBS})
# We declare the standard ABI's opaque types ourselves, so their names differ from any library's.
target_compile_options(hurray-host PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
set_target_properties(hurray-host PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/hurray)
install(TARGETS hurray-host RUNTIME DESTINATION libexec/hurray)

if(HURRAY_BUILD_TESTS)
  add_subdirectory(tests)
endif()
