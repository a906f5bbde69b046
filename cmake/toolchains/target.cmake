# What the toolchain files share. HURRAY_TARGET is the compiler's name for the target, such as
# x86_64-w64-mingw32 or aarch64-macos.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HURRAY_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${HURRAY_TARGET}")
if(HURRAY_TARGET MATCHES "mingw|windows")
  set(CMAKE_SYSTEM_NAME Windows)
elseif(HURRAY_TARGET MATCHES "macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_VERSION 22)  # macOS 13
elseif(HURRAY_TARGET MATCHES "linux")
  set(CMAKE_SYSTEM_NAME Linux)
else()
  message(FATAL_ERROR "HURRAY_TARGET is '${HURRAY_TARGET}', expected one for Linux, macOS or Windows")
endif()

# Our dependencies are all headers, so this machine's copies serve any target. They come last, after
# the target's C library. None of this machine's binary libraries may be found.
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include")
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /usr)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_BINARY_DIR}/no-libraries)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
# Debian keeps fmt's package with this machine's libraries.
find_path(fmt_DIR fmt-config.cmake
          PATH_SUFFIXES lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake/fmt)
# GoogleTest is no header alone, so it is compiled: from Debian's sources, or else from a download.
if(EXISTS /usr/src/googletest)
  set(FETCHCONTENT_SOURCE_DIR_GTEST /usr/src/googletest CACHE PATH "GoogleTest's sources")
endif()
set(BUILD_GMOCK OFF CACHE BOOL "Builds GoogleMock")
