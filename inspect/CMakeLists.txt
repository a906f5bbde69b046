# Rows and the table, which the conformance runner also shows.
add_library(hurray_annotate STATIC src/annotate.cpp)
target_include_directories(hurray_annotate PUBLIC include)
target_link_libraries(hurray_annotate PUBLIC hurray::reference)

add_executable(hurray-inspect
  src/compare.cpp
  src/contents.cpp
  src/diff.cpp
  src/hex_dump.cpp
  src/hex_text.cpp
  src/input.cpp
  src/json.cpp
  src/list.cpp
  src/main.cpp
  src/metadata.cpp
  src/options.cpp
  src/output.cpp
  src/table.cpp
  src/values.cpp
  src/verdict.cpp)
target_link_libraries(hurray-inspect
  PRIVATE hurray_annotate CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
install(TARGETS hurray-inspect RUNTIME DESTINATION bin)

if(HURRAY_BUILD_TESTS)
  hurray_add_test(inspect_tests
    SOURCES tests/commands_test.cpp tests/corpus_test.cpp tests/harness.cpp tests/table_test.cpp
    LIBRARIES hurray_annotate)
  target_compile_definitions(inspect_tests PRIVATE HURRAY_INSPECT="$<TARGET_FILE:hurray-inspect>")
  add_dependencies(inspect_tests hurray-inspect)
endif()
