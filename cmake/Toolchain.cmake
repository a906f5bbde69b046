# Compiler settings for every target of this project. They are set on the directory, so none of
# them reaches a project that uses add_subdirectory.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  find_program(HURRAY_CCACHE ccache)
  if(HURRAY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER ${HURRAY_CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${HURRAY_CCACHE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Dequantization is defined with no fused multiply-add (ruling dequant-arithmetic).
if(MSVC)
  # Its default, /fp:precise, fuses none from Visual Studio 2022 on. The sources are in UTF-8.
  add_compile_options(/W3 /utf-8 /bigobj $<$<CXX_COMPILER_ID:MSVC>:/Zc:preprocessor>)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ spills AVX registers to a stack that Windows aligns only to 16 bytes (GCC's bug 54412).
  # A unit may also have more sections than the ordinary object format can number.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move,-mbig-obj>)
endif()
# Or g++ would inline no function with external linkage, in position-independent code.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND NOT WIN32)
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # It warns of a deprecated call inside libstdc++ 12's own std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(HURRAY_WARNINGS_AS_ERRORS)
  add_compile_options($<IF:$<BOOL:${MSVC}>,/WX,-Werror>)
endif()

if(HURRAY_SANITIZE)
  add_compile_options(-fsanitize=${HURRAY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # The vptr check needs the C++ half of the runtime, which a C program that links us lacks.
  add_compile_options(-fno-sanitize=vptr)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${HURRAY_SANITIZE})
endif()
