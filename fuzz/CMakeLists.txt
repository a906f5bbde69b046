# hurray-fuzz, the libFuzzer targets (docs/fuzzing.md).
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "HURRAY_BUILD_FUZZERS needs clang")
endif()
if(NOT HURRAY_BUILD_TOOLS)
  message(FATAL_ERROR "HURRAY_BUILD_FUZZERS needs HURRAY_BUILD_TOOLS, whose parsers it fuzzes")
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(HURRAY_FUZZ_SECONDS 600 CACHE STRING "How long the fuzz target runs each fuzzer")
set(HURRAY_FUZZ_FOUND ${CMAKE_CURRENT_BINARY_DIR}/found CACHE PATH "Where runs keep new inputs")
# Counting edges costs the other tests little. Tracing comparisons too would make them slow.
set(HURRAY_FUZZ_GUIDANCE -fsanitize-coverage=inline-8bit-counters,pc-table
    CACHE STRING "The instrumentation that guides the fuzzer")
set(vectors ${PROJECT_SOURCE_DIR}/vectors/data)
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)

file(GLOB manifests ${vectors}/*.json)
add_custom_command(OUTPUT seeds.stamp DEPENDS seeds.py ${manifests}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${vectors} ${seeds}
  COMMAND ${CMAKE_COMMAND} -E touch seeds.stamp)

# The reply parser without the rest of the runner, which takes minutes to compile.
set(runner ${PROJECT_SOURCE_DIR}/conformance/runner/src)
add_library(hurray_reply_parser STATIC ${runner}/testee/protocol.cpp ${runner}/support/text.cpp)
target_include_directories(hurray_reply_parser PUBLIC ${runner})
target_link_libraries(hurray_reply_parser PRIVATE hurray::reference fmt::fmt-header-only)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp src/targets/*.cpp)
add_executable(hurray-fuzz ${sources} seeds.stamp)
target_include_directories(hurray-fuzz PRIVATE src)
target_compile_definitions(hurray-fuzz
  PRIVATE HURRAY_NETWORK_FIXTURE="${vectors}/network/fixture.hrry")
target_link_options(hurray-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(hurray-fuzz PRIVATE hurray_capi_objects hurray::device hurray::net
                      hurray_inspect_commands hurray_reply_parser nlohmann_json::nlohmann_json)

# Only the code under test guides the fuzzer.
foreach(library reference net capi_objects annotate inspect_commands reply_parser)
  target_compile_options(hurray_${library} PRIVATE ${HURRAY_FUZZ_GUIDANCE})
endforeach()

foreach(goal fuzz fuzz_replay fuzz_trace)
  add_custom_target(${goal})
endforeach()

# hurray_add_fuzzer(<name> <the runs of its test, seeds included> <kinds of seed from seeds.py...>)
function(hurray_add_fuzzer name runs)
  list(TRANSFORM ARGN PREPEND ${seeds}/ OUTPUT_VARIABLE inputs)
  set(corpus ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  set(found ${HURRAY_FUZZ_FOUND}/${name})
  file(MAKE_DIRECTORY ${corpus} ${found})
  # Readers may reserve a declared size that they never touch, so only resident memory is capped.
  # The entropic schedule's bookkeeping takes a third of the time with this many seeds.
  set(run $<TARGET_FILE:hurray-fuzz> --target=${name} -max_len=20000 -timeout=60 -entropic=0
      -malloc_limit_mb=1000000 -artifact_prefix=${CMAKE_CURRENT_BINARY_DIR}/${name}-)

  # libFuzzer adds to the first directory that it is given, and a test must start the same each time.
  add_test(NAME ${name}_fuzz
    COMMAND sh -c [[rm -rf "$0" && mkdir -p "$0" && exec "$@"]] scratch/${name}
            ${run} -seed=1 -runs=${runs} -reload=0 -verbosity=0 scratch/${name} ${inputs} ${corpus})
  add_custom_target(fuzz_${name} USES_TERMINAL
    COMMAND ${run} -max_total_time=${HURRAY_FUZZ_SECONDS} -print_final_stats=1
            ${found} ${inputs} ${corpus})
  add_custom_target(fuzz_replay_${name} COMMAND ${run} -runs=0 -verbosity=0 ${corpus} ${inputs})
  # For merge.py: which input is the smallest to reach each edge.
  set(trace traces/${name})
  add_custom_target(fuzz_trace_${name}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${trace}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${trace}/a ${trace}/b
    COMMAND ${run} -merge=1 -merge_control_file=${trace}/known ${trace}/a ${inputs} ${corpus} 2> ${trace}/log
    COMMAND ${run} -merge=1 -merge_control_file=${trace}/found ${trace}/b ${found} 2> ${trace}/log)
  foreach(goal fuzz fuzz_replay fuzz_trace)
    add_dependencies(${goal}_${name} hurray-fuzz)
    add_dependencies(${goal} ${goal}_${name})
  endforeach()
endfunction()

hurray_add_fuzzer(descriptor 6000 descriptors)
hurray_add_fuzzer(quantization 1500 tensors)
hurray_add_fuzzer(tensor 1500 tensors streams)
hurray_add_fuzzer(stream 2000 streams tensors)
hurray_add_fuzzer(file 1000 files)
hurray_add_fuzzer(client 1200 to-client)
hurray_add_fuzzer(server 1000 to-server)
hurray_add_fuzzer(capi 3500 descriptors tensors streams files)
hurray_add_fuzzer(inspect 3500 descriptors tensors streams files to-client dumps)
hurray_add_fuzzer(reply 2000 replies)
