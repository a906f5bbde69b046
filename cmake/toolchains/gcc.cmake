# Cross-compiles with HURRAY_TARGET-gcc and HURRAY_TARGET-g++, as Debian names them.
include(${CMAKE_CURRENT_LIST_DIR}/target.cmake)

# Of Debian's two builds of MinGW-w64, only the posix one has std::thread.
find_program(CMAKE_C_COMPILER NAMES ${HURRAY_TARGET}-gcc-posix ${HURRAY_TARGET}-gcc REQUIRED)
find_program(CMAKE_CXX_COMPILER NAMES ${HURRAY_TARGET}-g++-posix ${HURRAY_TARGET}-g++ REQUIRED)
# For 32-bit Arm, it would note a change of calling convention in GCC 7.
string(APPEND CMAKE_CXX_FLAGS_INIT " -Wno-psabi")

if(CMAKE_SYSTEM_NAME STREQUAL Windows)
  # Nothing then needs one of MinGW's DLLs beside it.
  foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT -static)
  endforeach()
endif()
