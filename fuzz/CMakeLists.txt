# One libFuzzer program for each *_fuzzer.cpp. Each is seeded from the vectors and from the inputs
# that once made it fail, which are kept in corpus/<name>/.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "HURRAY_BUILD_FUZZERS needs clang")
endif()

set(HURRAY_FUZZ_SECONDS 600 CACHE STRING "How long the fuzz target runs each fuzzer")
add_custom_target(fuzz)

# hurray_add_fuzzer(<name> <library> <directories of vectors/data...>)
function(hurray_add_fuzzer name library)
  set(program ${name}_fuzzer)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE ${library})
  target_compile_options(${program} PRIVATE -fsanitize=fuzzer)
  target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/vectors/data/ OUTPUT_VARIABLE seeds)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    list(APPEND seeds ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
  # libFuzzer writes what it finds into the first directory that it is given.
  set(found ${CMAKE_CURRENT_BINARY_DIR}/found/${name})
  set(unused ${CMAKE_CURRENT_BINARY_DIR}/empty/${name})
  file(MAKE_DIRECTORY ${found} ${unused})

  # Readers may reserve a declared size that they never touch, so only resident memory is capped.
  set(limits -max_len=65536 -timeout=20 -malloc_limit_mb=1000000)
  add_test(NAME ${name}_replay COMMAND ${program} ${limits} -runs=0 ${unused} ${seeds})
  add_custom_target(fuzz_${name} USES_TERMINAL
    COMMAND ${program} ${limits} -max_total_time=${HURRAY_FUZZ_SECONDS} ${found} ${seeds})
  add_dependencies(fuzz fuzz_${name})
endfunction()

hurray_add_fuzzer(descriptor hurray::reference descriptor)
hurray_add_fuzzer(tensor hurray::reference tensor stream)
hurray_add_fuzzer(stream hurray::reference stream)
hurray_add_fuzzer(file hurray::reference file)
hurray_add_fuzzer(capi hurray::static descriptor tensor stream file)

hurray_add_fuzzer(client hurray::net)
hurray_add_fuzzer(server hurray::net)
