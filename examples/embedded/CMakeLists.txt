# Builds hurray as a part of a project, from the checkout that HURRAY_SOURCE names.
cmake_minimum_required(VERSION 3.24)
project(hurray_embedded_example LANGUAGES C CXX)

set(HURRAY_SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/../.. CACHE PATH "A checkout of hurray")
option(USE_FETCHCONTENT "Go through FetchContent" OFF)

if(USE_FETCHCONTENT)
  include(FetchContent)
  FetchContent_Declare(hurray SOURCE_DIR ${HURRAY_SOURCE})  # Or GIT_REPOSITORY and GIT_TAG.
  FetchContent_MakeAvailable(hurray)
else()
  add_subdirectory(${HURRAY_SOURCE} hurray)
endif()
enable_testing()

add_executable(save_and_load ../c/save_and_load.c)
target_link_libraries(save_and_load PRIVATE hurray::static)
add_test(NAME c COMMAND save_and_load example.hrry)

add_executable(quantize_and_stream ../cpp/quantize_and_stream.cpp)
target_link_libraries(quantize_and_stream PRIVATE hurray::reference)
add_test(NAME cpp COMMAND quantize_and_stream)

if(HURRAY_BUILD_TOOLS)
  hurray_add_conformance_test(conformance LIBRARY hurray::shared)
endif()
