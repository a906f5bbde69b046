# This machine's runner grades a cross build, which runs under CMAKE_CROSSCOMPILING_EMULATOR. The
# tests of reference/tests that need no POSIX run there too.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
set(host "${emulator} '$<TARGET_FILE:hurray-host>'")
set(run ${HURRAY_NATIVE_RUNNER} run --timeout 120 --start-timeout 120)

add_test(NAME reference_conforms COMMAND ${run} --as-reference --json reference.json
         --command "${host} --adapter '$<TARGET_FILE:hurray_reference_adapter>'")
add_test(NAME libhurray_conforms COMMAND ${run} --features all --json libhurray.json
         --command "${host} --library '$<TARGET_FILE:hurray_shared>'")
set_tests_properties(reference_conforms libhurray_conforms PROPERTIES TIMEOUT 7200)

if(TARGET hurray-inspect)
  add_library(hurray_starter_c MODULE ../adapters/starters/c/adapter.c ../adapters/starters/c/reader.c)
  target_link_libraries(hurray_starter_c PRIVATE hurray::adapter)

  add_test(NAME programs
           COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_programs.py
                   ${HURRAY_NATIVE_RUNNER} ${emulator} $<TARGET_FILE:hurray-inspect>
                   $<TARGET_FILE:hurray-host> $<TARGET_FILE:hurray_reference_adapter>
                   $<TARGET_FILE:hurray_starter_c>)
endif()

if(WIN32)
  add_test(NAME nothing_that_msvc_lacks
           COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_msvc.py)
endif()
