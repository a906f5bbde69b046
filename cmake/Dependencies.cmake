# The library needs nothing but a compiler. What the tools and tests need comes from the system
# when it is there, and otherwise from the release that is pinned here by its commit.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

function(hurray_pin package repository commit)
  set(hurray_archive_${package} https://github.com/${repository}/archive/${commit}.tar.gz PARENT_SCOPE)
endfunction()

hurray_pin(asio chriskohlhoff/asio 231cb29bab30f82712fcd54faaea42424cc6e710)  # 1.36.0
hurray_pin(benchmark google/benchmark eddb0241389718a23a42db6af5f0164b6e0139af)  # 1.9.4
hurray_pin(CLI11 CLIUtils/CLI11 6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9)  # 2.4.2
hurray_pin(fmt fmtlib/fmt 407c905e45ad75fc29bf0f9bb7c5c2fd3475976f)  # 12.1.0
hurray_pin(GTest google/googletest b514bdc898e2951020cbdca1304b75f5950d1f59)  # 1.15.2
hurray_pin(hwy google/highway 58746ca5b9f9444a2a3549704602ecc6239f8f41)  # 1.0.3
hurray_pin(nlohmann_json nlohmann/json 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03)  # 3.11.3
hurray_pin(rapidcheck emil-e/rapidcheck ff6af6fc683159deb51c543b065eba14dfcf329b)

# hurray_dependency(<package name> [find_package arguments...])
macro(hurray_dependency package)
  FetchContent_Declare(${package} URL ${hurray_archive_${package}} TLS_VERIFY ON
                       FIND_PACKAGE_ARGS ${ARGN})
  FetchContent_MakeAvailable(${package})
endmacro()

if(HURRAY_BUILD_TOOLS OR HURRAY_BUILD_TESTS)
  set(FMT_INSTALL OFF)
  hurray_dependency(nlohmann_json 3.11)
  hurray_dependency(CLI11 2.1)
  # Used header-only, since a wheel cannot rely on libfmt.so.
  hurray_dependency(fmt 9)
endif()

if(HURRAY_BUILD_TESTS OR HURRAY_NATIVE_RUNNER)
  set(INSTALL_GTEST OFF)
  hurray_dependency(GTest 1.12)
  include(cmake/Testing.cmake)
endif()
