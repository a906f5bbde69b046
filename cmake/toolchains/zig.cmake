# Cross-compiles with zig's clang, which brings each target's C library and links libc++ statically.
# `pip install ziglang` gives it as python-zig.
if(NOT HURRAY_TARGET)  # That of the released programs, which run on any Linux since 2013.
  set(HURRAY_TARGET ${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu.2.17)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/target.cmake)

if(CMAKE_SYSTEM_NAME STREQUAL Darwin)  # zig links no bundles, and dlopen takes a library as well.
  set(CMAKE_MODULE_LINKER_FLAGS_INIT -dynamiclib)
elseif(HURRAY_TARGET MATCHES "^${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu")
  # At exit, Python ends a daemon thread with the system's unwinder. A module that held zig's own
  # would crash there.
  find_file(HURRAY_PYTHON_UNWINDER libgcc_s.so.1 NO_CACHE
            PATHS /lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu /usr/lib64 /usr/lib)
endif()

if(CMAKE_CXX_COMPILER)
  return()
endif()
find_program(HURRAY_ZIG NAMES zig python-zig REQUIRED)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HURRAY_ZIG)
execute_process(COMMAND ${HURRAY_ZIG} version OUTPUT_VARIABLE zig_version COMMAND_ERROR_IS_FATAL ANY)

# CMake wants each tool as one file. With the version in it, ccache notices a new zig.
function(hurray_zig_tool variable tool arguments)
  set(script ${CMAKE_BINARY_DIR}/zig/zig-${tool})
  file(CONFIGURE OUTPUT ${script} @ONLY
       CONTENT "#!/bin/sh\n# ${zig_version}exec '${HURRAY_ZIG}' ${tool} ${arguments} \"$@\"\n")
  file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(${variable} ${script} CACHE FILEPATH "")
endfunction()

# Unasked, zig adds debugging information, and without optimisation a sanitizer.
set(zig_flags "-target ${HURRAY_TARGET} -g0 -fno-sanitize=undefined")
hurray_zig_tool(CMAKE_C_COMPILER cc "${zig_flags}")
hurray_zig_tool(CMAKE_CXX_COMPILER c++ "${zig_flags}")
hurray_zig_tool(CMAKE_AR ar "")
hurray_zig_tool(CMAKE_RANLIB ranlib "")
