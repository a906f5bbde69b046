# Rows and the table, which the conformance runner also shows.
add_library(hurray_annotate STATIC src/annotate.cpp)
target_include_directories(hurray_annotate PUBLIC include)
target_link_libraries(hurray_annotate PUBLIC hurray::reference)

# All but the command line and the writing to standard output, so that a fuzzer can link it.
add_library(hurray_inspect_commands STATIC
  src/compare.cpp
  src/contents.cpp
  src/diff.cpp
  src/hex_dump.cpp
  src/hex_text.cpp
  src/input.cpp
  src/json.cpp
  src/list.cpp
  src/metadata.cpp
  src/table.cpp
  src/values.cpp
  src/verdict.cpp)
target_include_directories(hurray_inspect_commands PUBLIC src)
target_link_libraries(hurray_inspect_commands
  PUBLIC hurray_annotate PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)

add_executable(hurray-inspect src/main.cpp src/options.cpp src/output.cpp)
target_link_libraries(hurray-inspect PRIVATE hurray_inspect_commands CLI11::CLI11)
install(TARGETS hurray-inspect RUNTIME DESTINATION bin)

if(HURRAY_BUILD_TESTS)
  hurray_add_test(inspect_tests
    SOURCES tests/commands_test.cpp tests/corpus_test.cpp tests/harness.cpp tests/table_test.cpp
    LIBRARIES hurray_annotate)
  target_compile_definitions(inspect_tests PRIVATE HURRAY_INSPECT="$<TARGET_FILE:hurray-inspect>")
  add_dependencies(inspect_tests hurray-inspect)
endif()
