add_library(hurray_coverage STATIC
  src/coverage.cpp
  src/json_report.cpp
  src/markdown_report.cpp
  src/registry.cpp
  src/spec_check.cpp
  src/status.cpp
  src/text.cpp
  src/tree_check.cpp)
target_include_directories(hurray_coverage PUBLIC include)
target_compile_features(hurray_coverage PUBLIC cxx_std_20)
target_link_libraries(hurray_coverage PRIVATE hurray::reference nlohmann_json::nlohmann_json)

if(HURRAY_BUILD_TESTS)
  hurray_add_test(coverage_test
    SOURCES tests/coverage_test.cpp
    LIBRARIES hurray_coverage nlohmann_json::nlohmann_json)
  target_compile_definitions(coverage_test
    PRIVATE HURRAY_CLAUSES_DIR="${PROJECT_SOURCE_DIR}/conformance/clauses")
endif()
