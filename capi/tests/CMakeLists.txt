find_package(Threads REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(hurray_add_c_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    C_STANDARD 99 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

hurray_add_c_test(capi_standard_test SOURCES standard_test.c
                  LIBRARIES hurray::shared Threads::Threads)
hurray_add_test(capi_tests SOURCES access_test.cpp io_test.cpp ownership_test.cpp tags_test.cpp tensor_test.cpp
                LIBRARIES hurray::shared Threads::Threads)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  hurray_add_test(capi_device_test SOURCES device_test.cpp
                  LIBRARIES hurray::shared OpenCL::OpenCL Threads::Threads)
  # The driver keeps memory that is not ours to free.
  set_tests_properties(capi_device_test PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests"
    ENVIRONMENT "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl;ASAN_OPTIONS=detect_leaks=0")
endif()

# Whatever the build type, one test needs a debug build's handles, and the one that counts
# allocations a release build's. Each has its own handle.cpp, in place of the archive's.
hurray_add_c_test(capi_debug_test SOURCES debug_test.c ../src/handle.cpp
                  LIBRARIES hurray::static hurray::reference)
target_compile_options(capi_debug_test PRIVATE -UNDEBUG)
hurray_add_test(capi_boundary_test SOURCES boundary_test.cpp ../src/handle.cpp
                LIBRARIES hurray::static Threads::Threads)
target_compile_definitions(capi_boundary_test
  PRIVATE NDEBUG HURRAY_PROJECT_VERSION="${PROJECT_VERSION}")

foreach(header hurray hurray_ext)
  set(flags -pedantic-errors -Wall -Wextra -Werror -fsyntax-only ../include/${header}.h)
  add_test(NAME capi_${header}_h_as_c99 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CMAKE_C_COMPILER} -x c -std=c99 -Wstrict-prototypes ${flags})
  add_test(NAME capi_${header}_h_as_cpp11 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${CMAKE_CXX_COMPILER} -x c++ -std=c++11 ${flags})
endforeach()

add_test(NAME capi_abi WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/..
         COMMAND Python3::Interpreter abi/check_abi.py include/hurray_ext.h --cc ${CMAKE_C_COMPILER}
                 --baseline abi/baseline.txt --library $<TARGET_FILE:hurray_shared>
                 --used-in tests/boundary_test.cpp tests/device_test.cpp)

add_test(NAME capi_conformance
         COMMAND hurray-conformance run --library $<TARGET_FILE:hurray_shared> --features all)
