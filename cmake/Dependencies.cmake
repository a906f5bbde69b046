# The library needs nothing but a compiler. What the tools and tests need comes from the system
# when it is there, and otherwise from a pinned release.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# hurray_dependency(<package name> <archive URL> [find_package arguments...])
macro(hurray_dependency package url)
  FetchContent_Declare(${package} URL ${url} FIND_PACKAGE_ARGS ${ARGN})
  FetchContent_MakeAvailable(${package})
endmacro()

if(HURRAY_BUILD_TOOLS OR HURRAY_BUILD_TESTS)
  set(FMT_INSTALL OFF)
  hurray_dependency(nlohmann_json
    https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz 3.11)
  hurray_dependency(CLI11 https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz 2.1)
  # Used header-only, since a wheel cannot rely on libfmt.so.
  hurray_dependency(fmt https://github.com/fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz 9)
endif()

if(HURRAY_BUILD_TESTS)
  set(INSTALL_GTEST OFF)
  hurray_dependency(GTest
    https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz 1.12)
  include(cmake/Testing.cmake)
endif()
