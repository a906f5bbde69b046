cmake_minimum_required(VERSION 3.24)

file(STRINGS reference/include/hurray/core/version.hpp version_line REGEX " kVersion = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(hurray VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Reference implementation and conformance suite for the Hurray tensor format")

set(top_level_posix ${PROJECT_IS_TOP_LEVEL})
if(WIN32)
  set(top_level_posix OFF)
endif()

option(HURRAY_BUILD_TOOLS "Build hurray-inspect and hurray-conformance" ${PROJECT_IS_TOP_LEVEL})
option(HURRAY_BUILD_HOST "Without the tools, still build hurray-host and the reference adapter" OFF)
option(HURRAY_BUILD_TESTS "Build the tests (they need the tools, and POSIX)" ${top_level_posix})
option(HURRAY_BUILD_DEVICE_CHECKS "Without the tests, still build the device checks" OFF)
option(HURRAY_INSTALL "Add the install rules of the libraries" ${PROJECT_IS_TOP_LEVEL})
option(HURRAY_INSTALL_LICENCES "Install the licences of the third-party code that is compiled in" OFF)
option(HURRAY_BUILD_PYTHON "Build the Python package for Python_EXECUTABLE (needs pybind11)" OFF)
option(HURRAY_BUILD_FUZZERS "Build the libFuzzer targets (clang only)" OFF)
option(HURRAY_HIGHWAY "Build the SIMD fast paths, with Highway's headers" ON)
option(HURRAY_DOWNLOAD_HIGHWAY "Download Highway if it is not found" ${PROJECT_IS_TOP_LEVEL})
option(HURRAY_UNITY_BUILD "Compile each directory as one unit: quicker from cold, slower to edit" OFF)
option(HURRAY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(HURRAY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(HURRAY_NATIVE_RUNNER "" CACHE FILEPATH
    "A hurray-conformance for this machine. With it, CTest checks a cross build under its emulator")

include(cmake/Toolchain.cmake)
include(cmake/Systems.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(reference)
add_subdirectory(capi)
add_subdirectory(conformance/adapters/include)

if(HURRAY_BUILD_TOOLS OR HURRAY_BUILD_HOST)
  add_subdirectory(conformance/adapters/reference)
  add_subdirectory(conformance/host)
endif()

if(HURRAY_BUILD_TOOLS)
  add_subdirectory(inspect)
  add_subdirectory(conformance/adapters/starters)
endif()

# The runner needs POSIX. It grades a Windows program from WSL (docs/installing.md).
if(HURRAY_BUILD_TOOLS AND NOT WIN32)
  add_subdirectory(conformance/coverage)
  add_subdirectory(conformance/runner)
  add_subdirectory(conformance/adapters/network)
endif()

if(HURRAY_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()

include(cmake/Install.cmake)
if(HURRAY_BUILD_TESTS)
  add_subdirectory(examples/checks)
  add_subdirectory(conformance/proof)
  add_subdirectory(bench)
elseif(HURRAY_NATIVE_RUNNER)
  add_subdirectory(conformance/cross)
endif()

if(HURRAY_UNITY_BUILD)
  include(cmake/UnityBuild.cmake)
endif()

if(HURRAY_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(HURRAY_INSTALL_LICENCES)
  include(cmake/Licences.cmake)
endif()
